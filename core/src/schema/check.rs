//! Validation of a schema: size limits, and distinct names, classes and categories.

use std::collections::HashSet;

use hedgerow_support::limits;

use super::{Categories, Schema};
use crate::{Error, Result};

impl Schema {
    /// Checks everything, for a schema that was read from a file.
    pub(crate) fn check(&self) -> Result<()> {
        limits::check("columns", self.n_features, limits::MAX_FEATURES)?;
        self.check_names()?;
        self.check_classes()?;
        self.check_origins()?;
        self.check_date_parts()?;
        let n_counted = self.n_features + self.left_out.len();
        if let Some((position, name)) = self.left_out.range(n_counted..).next() {
            return Err(Error::data(format!(
                "{name:?} cannot be column {position} of {n_counted}"
            )));
        }
        self.categorical.keys().try_for_each(|&feature_idx| self.check_categories(feature_idx))
    }

    pub(crate) fn check_names(&self) -> Result<()> {
        match &self.names {
            Some(names) if names.len() != self.n_features => Err(Error::data(format!(
                "got {} feature names for {} columns",
                names.len(),
                self.n_features
            ))),
            Some(names) => check_distinct(names, "columns"),
            None => Ok(()),
        }
    }

    pub(crate) fn check_classes(&self) -> Result<()> {
        let classes = self.classes().unwrap_or_default();
        limits::check("classes", classes.len(), limits::MAX_OUTPUTS)?;
        check_distinct(classes, "classes")
    }

    pub(crate) fn check_categories(&self, feature_idx: usize) -> Result<()> {
        if feature_idx >= self.n_features {
            return Err(Error::data(format!(
                "column {feature_idx} cannot be categorical: there are {} columns",
                self.n_features
            )));
        }
        if self.origin(feature_idx) != 0 {
            let feature = self.describe_feature(feature_idx);
            return Err(Error::data(format!(
                "{feature} has values too large to be category codes"
            )));
        }
        if let Some(Categories::Named(names)) = self.categories(feature_idx) {
            let what = format!("categories of {}", self.describe_feature(feature_idx));
            limits::check(&what, names.len(), limits::MAX_CATEGORIES)?;
            check_distinct(names, &what)?;
        }
        Ok(())
    }
}

fn check_distinct(names: &[String], what: &str) -> Result<()> {
    let mut seen = HashSet::new();
    match names.iter().find(|name| !seen.insert(*name)) {
        Some(name) => Err(Error::data(format!("two {what} are named {name:?}; rename one"))),
        None => Ok(()),
    }
}

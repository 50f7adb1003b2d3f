//! Dumps a model as text, JSON or Graphviz, in XGBoost's layouts, for people to read.
//!
//! A dump cannot be loaded: it leaves out the intercept, the objective and dropout's weights.
//!
//! ```no_run
//! use hedgerow_core::Model;
//! use hedgerow_interop::dump::{Dump, FeatureMap, Format};
//!
//! let model = Model::load("penguins.hedgerow")?;
//! let graphs: Vec<String> = Dump::new(&model).format(Format::Dot).to_strings()?;
//!
//! let map = FeatureMap::read("featmap.txt")?;
//! Dump::new(&model).feature_map(&map).statistics(true).write(&mut std::io::stdout())?;
//! # Ok::<(), hedgerow_core::Error>(())
//! ```

mod dot;
mod feature_map;
mod formatting;
mod json;
mod nodes;
mod text;

use std::io::Write;
use std::ops::Range;

use hedgerow_core::params::ParamValue;
use hedgerow_core::plugin::Structure;
use hedgerow_core::{Error, Model, Result};

pub use feature_map::FeatureMap;
use nodes::NodeOptions;

/// The format of a dump.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
#[non_exhaustive]
pub enum Format {
    /// A line for each node, indented by its depth.
    #[default]
    Text,
    /// An object for each node, which holds its children.
    Json,
    /// A Graphviz graph for each tree.
    Dot,
}

/// How to dump a model. The default is every tree as text, with the model's own feature names.
#[derive(Clone, Debug)]
#[must_use]
pub struct Dump<'a> {
    model: &'a Model,
    format: Format,
    nodes: NodeOptions<'a>,
    trees: Option<Range<usize>>,
}

impl<'a> Dump<'a> {
    /// The default dump of `model`.
    pub fn new(model: &'a Model) -> Self {
        Self { model, format: Format::default(), nodes: NodeOptions::default(), trees: None }
    }

    /// Sets the format.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Sets whether to show each split's gain and each node's cover.
    pub fn statistics(self, has_statistics: bool) -> Self {
        Self { nodes: NodeOptions { has_statistics, ..self.nodes }, ..self }
    }

    /// Sets whether to show categories by name, where the model knows one, and not by code.
    pub fn category_names(self, has_category_names: bool) -> Self {
        Self { nodes: NodeOptions { has_category_names, ..self.nodes }, ..self }
    }

    /// Takes feature names and types from `map`, for the features that it lists.
    pub fn feature_map(self, map: &'a FeatureMap) -> Self {
        Self { nodes: NodeOptions { feature_map: Some(map), ..self.nodes }, ..self }
    }

    /// Dumps only the trees at these positions.
    pub fn trees(self, trees: Range<usize>) -> Self {
        Self { trees: Some(trees), ..self }
    }

    /// A string for each tree, or one for a linear model, as XGBoost's `get_dump` gives.
    pub fn to_strings(&self) -> Result<Vec<String>> {
        let mut strings = Vec::new();
        self.for_each_string(|_, string| {
            strings.push(string);
            Ok(())
        })?;
        Ok(strings)
    }

    /// Writes the strings as one document, as XGBoost's `dump_model` does, a tree at a time.
    pub fn write(&self, out: &mut dyn Write) -> Result<()> {
        let mut is_empty = true;
        self.for_each_string(|idx, string| {
            match self.format {
                Format::Text => write!(out, "booster[{idx}]:\n{string}")?,
                Format::Json => write!(out, "{}\n{string}", if is_empty { '[' } else { ',' })?,
                Format::Dot => writeln!(out, "{string}")?,
            }
            is_empty = false;
            Ok(())
        })?;
        if self.format == Format::Json {
            writeln!(out, "{}]", if is_empty { '[' } else { '\n' })?;
        }
        Ok(())
    }

    fn for_each_string(&self, mut take: impl FnMut(usize, String) -> Result<()>) -> Result<()> {
        let name = self.model.booster().name();
        let trees = match self.model.booster().structure() {
            Structure::Trees(trees) => trees,
            Structure::Linear(coefficients) => {
                let coefficients = &coefficients.to_dense(self.model.schema().n_features())?;
                let string = match (self.format, &self.trees) {
                    (Format::Text, None) => text::linear(coefficients, self.model.schema()),
                    (Format::Json, None) => json::linear(coefficients, self.model.schema()),
                    _ => {
                        return Err(Error::model(format!(
                            "a {name} model has no trees; dump all of it, as text or json"
                        )));
                    }
                };
                return take(0, string);
            }
            _ => return Err(Error::model(format!("a {name} model cannot be dumped"))),
        };
        let chosen = self.trees.clone().unwrap_or(0..trees.len());
        let trees = trees.get(chosen.clone()).ok_or_else(|| {
            let asked = match chosen.len() {
                1 => format!("tree {}", chosen.start),
                _ => format!("trees {chosen:?}"),
            };
            Error::model(format!("asked for {asked}, but the model has {}, from 0", trees.len()))
        })?;
        // Check every tree first, so that an unsuitable map leaves no half-written document.
        if let Some(map) = self.nodes.feature_map {
            trees.iter().try_for_each(|placed| map.check(placed.tree))?;
        }
        let render = match self.format {
            Format::Text => text::tree,
            Format::Json => json::tree,
            Format::Dot => dot::tree,
        };
        let schema = self.model.schema().clone().with_date_parts_as_columns();
        for (idx, placed) in chosen.zip(trees) {
            let mut string = String::new();
            render(&nodes::describe(placed.tree, &schema, &self.nodes), &mut string)
                .map_err(Error::other)?;
            take(idx, string)?;
        }
        Ok(())
    }
}

//! Any dataset, seen as the features of one model.
//!
//! Columns are matched by name and categories by their text, once. A predictor then reads blocks
//! of rows holding only the features that it uses, whatever form the data has.

mod selection;
mod strays;

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::fmt::Display;
use std::sync::Arc;

pub use selection::{RowReader, Selection};
pub(crate) use strays::Strays;

use super::dataset::codes_by_name;
use super::{Categories, ColumnShare, Dataset, Features, Schema, Store, Targets};
use crate::plugin::Row;
use crate::{Error, Result, Warnings};

/// A dataset's features in a model's order and with the model's category codes.
#[derive(Clone, Debug)]
pub struct AlignedFeatures<'a> {
    features: Arc<Features<'a>>,
    /// Kept for the rows' names.
    targets: Targets,
    /// The data's column for each of the model's features, unless they are in the same order.
    sources: Option<Vec<usize>>,
    /// For a feature of the model, its code for each of the data's; NaN if it has none.
    recodings: BTreeMap<usize, Vec<f32>>,
    absent: Absent,
    share: Option<ColumnShare>,
}

/// What the values are that sparse data leaves out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Absent {
    Missing,
    /// Zeros, because the model takes them for that.
    Zeros,
    /// Zeros, and the data stores all but whole columns of them.
    ZeroColumns,
}

impl<'a> AlignedFeatures<'a> {
    /// Matches `data` to the schema of a model, and warns of categories that the model lacks.
    pub fn new(data: &Dataset<'a>, model: &Schema, warnings: &Warnings) -> Result<Self> {
        let mut strays = Strays::default();
        let aligned = Self::counting(data, model, warnings, &mut strays)?;
        strays.warn(model, warnings);
        Ok(aligned)
    }

    /// As `new`, but what the model does not know is added to `strays`, to be warned of later.
    pub(crate) fn counting(
        data: &Dataset<'a>,
        model: &Schema,
        warnings: &Warnings,
        strays: &mut Strays,
    ) -> Result<Self> {
        let mut aligned = Self::as_is(data);
        aligned.sources = match_columns(data, model)?;
        if model.absent_is_zero() && data.features.is_sparse() && aligned.absent == Absent::Missing
        {
            aligned.absent = Absent::Zeros;
        }
        let own = data.schema();
        let mut features: Vec<usize> = model.categorical.keys().copied().collect();
        if !own.categorical.is_empty() {
            let is_categorical = |&idx: &usize| own.categories(aligned.source(idx)).is_some();
            features.extend((0..model.n_features()).filter(is_categorical));
            features.sort_unstable();
            features.dedup();
        }
        for feature_idx in features {
            let given = own.categories(aligned.source(feature_idx));
            if given.is_none()
                && model.categories(feature_idx).is_some_and(could_be_mistaken_for_codes)
            {
                warnings.warn(format!(
                    "{} is numeric here, so its values are read as category codes 0, 1, 2 and so on, not as the \
                     categories of those names; make it categorical, as in training",
                    model.describe_feature(feature_idx)
                ));
            }
            let recoding = recoding(given, model.categories(feature_idx)).map_err(|problem| {
                Error::data(format!("{} {problem}", model.describe_feature(feature_idx)))
            })?;
            aligned.recodings.extend(recoding.map(|recoding| (feature_idx, recoding)));
        }
        strays.count(&aligned, own);
        Ok(aligned)
    }

    /// The features of the data that a model is being trained on, which need no matching.
    pub fn as_is(data: &Dataset<'a>) -> Self {
        let (features, targets) = (Arc::clone(&data.features), data.targets.clone());
        let has_zeros = data.schema().absent_is_zero() && features.is_sparse();
        let absent = if has_zeros { Absent::ZeroColumns } else { Absent::Missing };
        let share = data.context.column_share().cloned();
        Self { features, targets, sources: None, recodings: BTreeMap::new(), absent, share }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.features.dim().0
    }

    /// This worker's columns, if other workers hold the rest.
    pub fn column_share(&self) -> Option<&ColumnShare> {
        self.share.as_ref()
    }

    /// Whether a feature of the model is here, and not with another worker.
    pub fn holds(&self, feature_idx: u32) -> bool {
        let source = self.source(feature_idx as usize);
        self.share.as_ref().is_none_or(|share| share.features().contains(&source))
    }

    /// Prepares to read these features of the model, which must be distinct and
    /// [here](Self::holds).
    pub fn select(&self, features: &[u32]) -> Selection<'_> {
        let features = || features.iter().map(|&feature_idx| feature_idx as usize);
        let sources = features().map(|feature_idx| self.stored(feature_idx)).collect();
        let recoded = |(slot, idx)| Some((slot, self.recodings.get(&idx)?.as_slice()));
        let recodings = features().enumerate().filter_map(recoded).collect();
        let absent = if self.absent == Absent::Missing { f32::NAN } else { 0.0 };
        Selection::new(&self.features.store, sources, recodings, absent)
    }

    /// Fails if a page of the data could not be read from disk. A [`Selection`] gives missing
    /// values for such a page, so whatever was worked out from them is to be dropped.
    pub fn check_reads(&self) -> Result<()> {
        self.features.check_reads()
    }

    /// Whether the data lists each row's values, so that reading it costs what it stores.
    pub fn is_sparse(&self) -> bool {
        selection::is_sparse(&self.features.store)
    }

    /// Every feature of each row in turn, if the data already lies in memory just so.
    pub fn as_rows(&self) -> Option<&[f32]> {
        match &self.features.store {
            Store::Dense(values) if self.needs_no_matching() => values.as_slice(),
            _ => None,
        }
    }

    /// An error about one row, which names its file and line where those are known.
    pub fn row_error(&self, row: usize, problem: impl Display) -> Error {
        self.targets.row_error(row, problem)
    }

    /// Calls `visit` with a whole row, unless it is of a form that only a selection can read.
    pub(crate) fn with_row<T>(&self, row: usize, visit: impl FnOnce(Row<'_>) -> T) -> Option<T> {
        match &self.features.store {
            _ if self.share.is_some() => None,
            Store::Dense(values) => {
                let given = values.row(row);
                let mut values: Cow<[f32]> = match &self.sources {
                    Some(sources) => sources.iter().map(|&source| given[source]).collect(),
                    None => given.to_slice().map_or_else(|| given.to_vec().into(), Cow::from),
                };
                for (&feature_idx, recoding) in &self.recodings {
                    values.to_mut()[feature_idx] = recode(values[feature_idx], recoding);
                }
                Some(visit(Row::Dense(&values)))
            }
            Store::Sparse(matrix) if self.needs_no_matching() => {
                let (indices, values) = matrix.row(row);
                indices.is_sorted().then(|| visit(Row::Sparse { indices, values }))
            }
            _ => None,
        }
    }

    /// Whether matching changed nothing: the data's columns and codes are the model's own.
    pub(crate) fn is_as_is(&self) -> bool {
        let keeps_codes = |codes: &Vec<f32>| (0..).zip(codes).all(|(own, &new)| own as f32 == new);
        self.sources.is_none() && self.recodings.values().all(keeps_codes)
    }

    /// Whether the model reads what this data leaves out as zeros, which training would not.
    pub(crate) fn fills_zeros(&self) -> bool {
        self.absent == Absent::Zeros
    }

    fn source(&self, feature_idx: usize) -> usize {
        self.sources.as_ref().map_or(feature_idx, |sources| sources[feature_idx])
    }

    /// Where the store has a feature of the model that is here.
    fn stored(&self, feature_idx: usize) -> usize {
        self.source(feature_idx) - self.share.as_ref().map_or(0, |share| share.features().start)
    }

    fn needs_no_matching(&self) -> bool {
        self.share.is_none()
            && self.sources.is_none()
            && self.recodings.is_empty()
            && self.absent == Absent::Missing
    }
}

impl Schema {
    /// Whether a row can be scored as it is: it leaves out no zeros, and each of its codes for a
    /// named category stands for one or is missing.
    pub(crate) fn takes_as_is(&self, row: Row<'_>) -> bool {
        if self.absent_is_zero() && matches!(row, Row::Sparse { .. }) {
            return false;
        }
        self.categorical.iter().all(|(&feature_idx, categories)| {
            let Categories::Named(names) = categories else { return true };
            let code = row.value(feature_idx as u32);
            code.is_nan() || position(code).is_some_and(|position| position < names.len())
        })
    }
}

fn match_columns(data: &Dataset<'_>, model: &Schema) -> Result<Option<Vec<usize>>> {
    let (n_given, n_needed) = (data.n_features(), model.n_features());
    match (data.schema().feature_names(), model.feature_names()) {
        (Some(given), Some(needed)) if given != needed => {
            let positions: HashMap<&String, usize> = given.iter().zip(0..).collect();
            let position =
                |name: &String| positions.get(name).copied().ok_or_else(|| lacks(name, given));
            needed.iter().map(position).collect::<Result<_>>().map(Some)
        }
        // A worker's share that is too short or too long would shift those after it.
        _ if n_given != n_needed && data.context.column_share().is_some() => Err(Error::data(
            format!("the workers have {n_given} columns in all; the model needs {n_needed}"),
        )),
        _ if n_given == n_needed || data.features.is_sparse() => Ok(None),
        // It was sparse until its zeros were stored.
        _ if n_given > n_needed && data.schema().absent_is_zero() => {
            Ok(Some((0..n_needed).collect()))
        }
        _ => {
            Err(Error::data(format!("the data has {n_given} columns; the model needs {n_needed}")))
        }
    }
}

fn lacks(name: &str, given: &[String]) -> Error {
    let closest = crate::closest_name(name, given.iter().map(String::as_str));
    let hint = closest.map(|closest| format!("; the closest is {closest:?}")).unwrap_or_default();
    Error::data(format!("the model needs the column {name:?}, which the data lacks{hint}"))
}

/// The model's code for each of the data's, where one feature's codes need translating or checking.
fn recoding(
    given: Option<&Categories>,
    model: Option<&Categories>,
) -> Result<Option<Vec<f32>>, &'static str> {
    match (given, model) {
        (Some(_), None) => Err("is categorical here, but was numeric in training"),
        (Some(Categories::Named(given)), Some(Categories::Named(known))) if given != known => {
            let codes = codes_by_name(known.iter().map(String::as_str));
            let code = |name: &String| codes.get(name.as_str()).copied().unwrap_or(f32::NAN);
            Ok(Some(given.iter().map(code).collect()))
        }
        (_, Some(Categories::Named(known))) => {
            Ok(Some((0..known.len()).map(|code| code as f32).collect()))
        }
        _ => Ok(None),
    }
}

/// Whether the categories are named by numbers that are not their own codes.
fn could_be_mistaken_for_codes(categories: &Categories) -> bool {
    let Categories::Named(names) = categories else { return false };
    (0..)
        .zip(names)
        .any(|(code, name)| name.parse::<f64>().is_ok_and(|number| number != f64::from(code)))
}

#[inline]
fn recode(code: f32, recoding: &[f32]) -> f32 {
    position(code).and_then(|position| recoding.get(position)).copied().unwrap_or(f32::NAN)
}

/// The place in a list of categories that a code stands for, if it is a whole number from 0.
#[inline]
fn position(code: f32) -> Option<usize> {
    let whole = code as u32;
    (whole as f32 == code).then_some(whole as usize)
}

//! A view of any dataset as the features of one model.
//!
//! Columns are matched by name and categories by their text, once. A predictor then reads blocks
//! of rows holding only the features that it uses, whatever form the data has.

mod columns;
mod copy;
mod mismatches;
mod page_reader;
mod recoding;
mod selection;
mod stored;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hedgerow_support::threads::blocks;

pub(super) use columns::{find_columns, match_columns};
pub(crate) use mismatches::SchemaMismatches;
pub use selection::{RowReader, Selection};

use super::dataset::Dataset;
use super::features::{Features, Store};
use super::row::Row;
use crate::collective::ColumnShare;
use crate::matrix::Matrix;
use crate::schema::{Categories, Schema};
use crate::targets::Targets;
use crate::{Error, Result, Warnings};
use recoding::{Recoding, marker_to_nan, position};

/// Rows that are read at a time.
const BLOCK_ROWS: usize = 4096;

/// A dataset's features in a model's order and with the model's category codes.
#[derive(Clone, Debug)]
pub struct AlignedFeatures<'a> {
    features: Arc<Features<'a>>,
    /// Used only to name rows in errors.
    targets: Targets,
    /// The data's column for each of the model's features, unless they are in the same order.
    sources: Option<Vec<usize>>,
    /// The data's column for each feature that is a part of a date.
    date_sources: BTreeMap<usize, usize>,
    /// For each feature that has named categories or an origin, or is a part of a date, how the
    /// data's values become the model's.
    recodings: BTreeMap<usize, Recoding>,
    /// The missing-value markers, which apply to the features that have no recoding.
    markers: Vec<f32>,
    absent: Absent,
    share: Option<ColumnShare>,
    is_cancelled: Option<Arc<AtomicBool>>,
}

/// What an entry that sparse data leaves out is read as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Absent {
    Missing,
    /// Zero, because the model reads absent entries that way.
    Zeros,
    /// Zero, and the data already stores its zeros except in columns that are wholly empty.
    ZeroColumns,
}

impl<'a> AlignedFeatures<'a> {
    /// Matches `data` to the schema of a model, and warns of categories that the model lacks.
    pub fn new(data: &Dataset<'a>, model: &Schema, warnings: &Warnings) -> Result<Self> {
        let mut mismatches = SchemaMismatches::default();
        let aligned = Self::with_mismatches(data, model, &mut mismatches)?;
        mismatches.warn(model, warnings);
        Ok(aligned)
    }

    /// As `new`, but adds unseen categories and extra columns to `mismatches` instead of warning.
    pub(crate) fn with_mismatches(
        data: &Dataset<'a>,
        model: &Schema,
        mismatches: &mut SchemaMismatches,
    ) -> Result<Self> {
        let mut aligned = Self::unmatched(data);
        aligned.sources = match_columns(data, model)?;
        if model.absent_is_zero() && data.features.is_sparse() && aligned.absent == Absent::Missing
        {
            aligned.absent = Absent::Zeros;
        }
        aligned.markers = model.markers(data.is_sparse());
        let own = data.schema();
        let mut features: Vec<usize> = model.categorical.keys().copied().collect();
        features.extend(model.origins.keys());
        if !own.categorical.is_empty() || !own.origins.is_empty() {
            let is_recoded = |&idx: &usize| {
                own.categories(aligned.source(idx)).is_some()
                    || own.origin(aligned.source(idx)) != 0
            };
            features.extend((0..model.n_features()).filter(is_recoded));
            features.sort_unstable();
            features.dedup();
        }
        for feature_idx in features {
            let recoding =
                Recoding::between((own, aligned.source(feature_idx)), (model, feature_idx))?;
            aligned.recodings.extend(recoding.map(|recoding| (feature_idx, recoding)));
        }
        aligned.count_mismatches(own, model, mismatches);
        let lacks_values = data.prebinned_max_bin().is_some() || aligned.share.is_some();
        if let Some(part) = model.date_parts().first().filter(|_| lacks_values) {
            return Err(Error::data(format!(
                "the model needs the {} of {}, so the data can be neither binned nor split by column",
                part.field,
                model.describe_feature(part.feature_idx)
            )));
        }
        Ok(aligned.with_date_parts_of(model))
    }

    /// The features of the data that a model is being trained on, which need no matching.
    pub fn as_is(data: &Dataset<'a>) -> Self {
        Self::unmatched(data).with_date_parts_of(data.schema())
    }

    fn with_date_parts_of(mut self, model: &Schema) -> Self {
        for (feature_idx, &part) in (model.n_features()..).zip(model.date_parts()) {
            let unmoved = || Recoding::Shift { by: 0.0, markers: self.markers.clone() };
            let dates = self.recodings.get(&part.feature_idx).cloned().unwrap_or_else(unmoved);
            let recoding = Recoding::Part(Box::new(dates), model.origin(part.feature_idx), part);
            self.recodings.insert(feature_idx, recoding);
            self.date_sources.insert(feature_idx, self.source(part.feature_idx));
        }
        self
    }

    fn unmatched(data: &Dataset<'a>) -> Self {
        let (features, targets) = (Arc::clone(&data.features), data.targets.clone());
        let has_zeros = data.schema().absent_is_zero() && features.is_sparse();
        let absent = if has_zeros { Absent::ZeroColumns } else { Absent::Missing };
        let share = data.context.column_share().cloned();
        Self {
            features,
            targets,
            sources: None,
            date_sources: BTreeMap::new(),
            recodings: BTreeMap::new(),
            markers: Vec::new(),
            absent,
            share,
            is_cancelled: None,
        }
    }

    pub(crate) fn cancel_on(self, flag: Option<Arc<AtomicBool>>) -> Self {
        Self { is_cancelled: flag, ..self }
    }

    /// Whether the caller has [cancelled](crate::PredictOptions::cancel_on) the prediction. A
    /// booster may then skip its remaining rows, since the result is discarded.
    #[inline]
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// The data's features in their own order, with the missing-value markers of `marking`, and
    /// less these `origins`.
    pub(super) fn with_markers(
        data: &Dataset<'a>,
        marking: &Schema,
        origins: &BTreeMap<usize, i64>,
    ) -> Self {
        let own = data.schema();
        let codes = |(idx, _)| Some((idx, Recoding::Codes(own.levels(idx)?.names.len())));
        let shift = |&idx: &usize| {
            let origins = [own.origin(idx), origins.get(&idx).copied().unwrap_or(0)];
            Some((idx, Recoding::shift(origins, marking)?))
        };
        let shifts = own.origins.keys().chain(origins.keys()).filter_map(shift);
        let recodings = shifts.chain(own.categorical_features().filter_map(codes)).collect();
        Self { recodings, markers: marking.missing_numbers(), ..Self::unmatched(data) }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.features.dim().0
    }

    /// This worker's columns, if other workers hold the rest.
    pub fn column_share(&self) -> Option<&ColumnShare> {
        self.share.as_ref()
    }

    /// Whether this worker holds a feature of the model.
    pub fn holds(&self, feature_idx: u32) -> bool {
        let source = self.source(feature_idx as usize);
        self.share.as_ref().is_none_or(|share| share.features().contains(&source))
    }

    /// Prepares to read these features of the model, which must be distinct and [held](Self::holds)
    /// by this worker.
    pub fn select(&self, features: &[u32]) -> Selection<'_> {
        self.select_in(&self.features.store, features)
    }

    /// Every row's value of one feature of the model.
    pub fn column(&self, feature_idx: usize) -> Result<Vec<f32>> {
        let (selection, mut values) =
            (self.select(&[feature_idx as u32]), vec![0.0; self.n_rows()]);
        for rows in blocks(values.len(), BLOCK_ROWS) {
            selection.read_column(0, rows.start, &mut values[rows]);
        }
        self.check_reads().map(|()| values)
    }

    /// As `select`, from a `store` that holds the data's rows or a page of them.
    fn select_in<'s>(&'s self, store: &'s Store<'s>, features: &[u32]) -> Selection<'s> {
        let features = || features.iter().map(|&feature_idx| feature_idx as usize);
        let sources = features().map(|feature_idx| self.stored(feature_idx)).collect();
        let recoded = |(slot, idx)| Some((slot, self.recodings.get(&idx)?));
        let recodings = features().enumerate().filter_map(recoded).collect();
        let absent = if self.absent == Absent::Missing { f32::NAN } else { 0.0 };
        Selection::new(store, sources, recodings, &self.markers, absent)
    }

    /// Fails if a page of the data could not be read from disk. A [`Selection`] gives missing
    /// values for such a page, so anything computed from them must be discarded. It also fails if
    /// the prediction [is cancelled](Self::is_cancelled).
    pub fn check_reads(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::other("the prediction was cancelled"));
        }
        self.features.check_reads()
    }

    /// Whether the data is stored as sparse rows, so that reading costs time only for stored
    /// values.
    pub fn is_sparse(&self) -> bool {
        selection::is_sparse(&self.features.store)
    }

    /// The values as one row-major slice, if the data is stored that way and needs no matching.
    pub fn as_rows(&self) -> Option<&[f32]> {
        match &self.features.store {
            Store::Memory(Matrix::Dense(values)) if self.needs_no_matching() => values.as_slice(),
            _ => None,
        }
    }

    /// An error about one row, which names its file and line where those are known.
    pub fn row_error(&self, row: usize, problem: impl Display) -> Error {
        self.targets.row_error(row, problem)
    }

    /// Calls `visit` with one row. Returns `None` if the data can be read only through a
    /// [`Selection`].
    pub(crate) fn with_row<T>(&self, row: usize, visit: impl FnOnce(Row<'_>) -> T) -> Option<T> {
        match &self.features.store {
            _ if self.share.is_some() => None,
            Store::Memory(Matrix::Dense(values)) => {
                let given = values.row(row);
                let mut values: Cow<[f32]> = match &self.sources {
                    Some(sources) => sources.iter().map(|&source| given[source]).collect(),
                    None => given.to_slice().map_or_else(|| given.to_vec().into(), Cow::from),
                };
                if values.iter().any(|value| self.markers.contains(value)) {
                    let unmark = |value: &mut f32| *value = marker_to_nan(*value, &self.markers);
                    values.to_mut().iter_mut().for_each(unmark);
                }
                if let Some((&last, _)) = self.date_sources.last_key_value() {
                    values.to_mut().resize(last + 1, f32::NAN);
                }
                for (&feature_idx, recoding) in &self.recodings {
                    values.to_mut()[feature_idx] = recoding.apply(given[self.source(feature_idx)]);
                }
                Some(visit(Row::Dense(&values)))
            }
            Store::Memory(Matrix::Sparse(matrix)) if self.needs_no_matching() => {
                let (indices, values) = matrix.row(row);
                indices.is_sorted().then(|| visit(Row::Sparse { indices, values }))
            }
            _ => None,
        }
    }

    /// Whether matching changed nothing: the data's columns and codes are the model's own.
    pub(super) fn is_identity(&self) -> bool {
        self.sources.is_none() && self.recodings.values().all(Recoding::keeps_codes)
    }

    /// Whether the model reads this data's absent entries as zeros, while training would read them
    /// as missing.
    pub(super) fn fills_zeros(&self) -> bool {
        self.absent == Absent::Zeros
    }

    /// Counts what the data holds that the `model` does not know. `own` is the data's schema.
    fn count_mismatches(&self, own: &Schema, model: &Schema, mismatches: &mut SchemaMismatches) {
        if self.sources.is_none() {
            mismatches.n_columns = mismatches.n_columns.max(own.n_features());
        }
        let is_short = self.sources.is_some() && own.n_features() < model.n_features();
        mismatches.has_short_rows |= is_short && own.feature_names().is_none();
        let is_held = |&(&feature_idx, _): &(&usize, _)| self.holds(feature_idx as u32);
        for (&feature_idx, recoding) in self.recodings.iter().filter(is_held) {
            let names = own.levels(self.source(feature_idx)).map(|levels| levels.names);
            match (names, recoding) {
                (_, Recoding::Shift { .. }) => {
                    let is_rounded = own.origin(self.source(feature_idx)) == 0;
                    mismatches.rounded.extend(is_rounded.then_some(feature_idx));
                    continue;
                }
                (Some(_), Recoding::Codes(_)) => continue,
                (_, Recoding::Table(codes)) if !codes.iter().any(|code| code.is_nan()) => continue,
                _ => {}
            }
            let name = |value: f32| names?.get(value as usize);
            let is_marker = |value: f32| match name(value) {
                Some(name) => model.is_marker(name),
                None => self.markers.contains(&value),
            };
            let show =
                |value: f32| name(value).map_or(value.to_string(), |name| format!("{name:?}"));
            let (store, stored) = (&self.features.store, self.stored(feature_idx));
            let codes = Selection::new(store, vec![stored], BTreeMap::new(), &[], f32::NAN);
            for rows in blocks(self.n_rows(), BLOCK_ROWS) {
                codes.for_each_value(rows, |_, _, code| {
                    if !code.is_nan() && recoding.apply(code).is_nan() && !is_marker(code) {
                        mismatches
                            .unseen
                            .entry(feature_idx)
                            .or_insert_with(|| (0, show(code)))
                            .0 += 1;
                    }
                });
            }
        }
    }

    fn source(&self, feature_idx: usize) -> usize {
        let own = || self.sources.as_ref().map_or(feature_idx, |sources| sources[feature_idx]);
        self.date_sources.get(&feature_idx).copied().unwrap_or_else(own)
    }

    /// The column of the local store that holds a feature of the model.
    fn stored(&self, feature_idx: usize) -> usize {
        self.source(feature_idx) - self.first_held()
    }

    /// The first of this worker's columns, among those of all workers.
    fn first_held(&self) -> usize {
        self.share.as_ref().map_or(0, |share| share.features().start)
    }

    fn needs_no_matching(&self) -> bool {
        self.share.is_none()
            && self.sources.is_none()
            && self.recodings.is_empty()
            && self.markers.is_empty()
            && self.absent == Absent::Missing
    }
}

impl Schema {
    /// Whether a row can be scored without conversion: the schema has no origins or parts of dates,
    /// and the row has no implicit zeros, no missing-value marker, and no unknown code for a named
    /// category. `markers` are the schema's [`missing_numbers`](Self::missing_numbers).
    pub(crate) fn takes_as_is(&self, row: Row<'_>, markers: &[f32]) -> bool {
        let (Row::Dense(values) | Row::Sparse { values, .. }) = row;
        let differs_in_zeros = match row {
            Row::Dense(_) => self.zero_is_absent && values.contains(&0.0),
            Row::Sparse { .. } => self.absent_is_zero(),
        };
        if differs_in_zeros
            || !self.origins.is_empty()
            || !self.date_parts.is_empty()
            || markers.iter().any(|marker| values.contains(marker))
        {
            return false;
        }
        self.categorical.iter().all(|(&feature_idx, categories)| {
            let Categories::Named(names) = categories else { return true };
            let code = row.value(feature_idx as u32);
            code.is_nan() || position(code).is_some_and(|position| position < names.len())
        })
    }
}

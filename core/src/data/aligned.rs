//! Any dataset, seen as the features of one model.
//!
//! Columns are matched by name and categories by their text, once. A predictor then reads blocks
//! of rows holding only the features that it uses, whatever form the data has.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use ndarray::{ArrayView2, s};

use super::dataset::codes_by_name;
use super::{Categories, Dataset, Features, Schema, Store};
use crate::bins::Layout;
use crate::threads::blocks;
use crate::{Error, Result, Warnings};

/// A dataset's features in a model's order and with the model's category codes.
#[derive(Clone, Debug)]
pub struct AlignedFeatures<'a> {
    features: Arc<Features<'a>>,
    /// The data's column for each of the model's features, unless they are in the same order.
    sources: Option<Vec<usize>>,
    /// For a feature of the model, its code for each of the data's; NaN if it has none.
    recodings: BTreeMap<usize, Vec<f32>>,
}

impl<'a> AlignedFeatures<'a> {
    /// Matches `data` to the schema of a model, and warns of categories that the model lacks.
    pub fn new(data: &Dataset<'a>, model: &Schema, warnings: &Warnings) -> Result<Self> {
        let mut aligned = Self::as_is(data);
        aligned.sources = match_columns(data, model, warnings)?;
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
        aligned.warn_of_unseen(own, model, warnings);
        Ok(aligned)
    }

    /// The features of the data that a model is being trained on, which need no matching.
    pub fn as_is(data: &Dataset<'a>) -> Self {
        Self { features: Arc::clone(&data.features), sources: None, recodings: BTreeMap::new() }
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.features.dim().0
    }

    /// Prepares to read these features of the model, which must be distinct.
    pub fn select(&self, features: &[u32]) -> Selection<'_> {
        let features = || features.iter().map(|&feature_idx| feature_idx as usize);
        let sources: Vec<usize> = features().map(|feature_idx| self.source(feature_idx)).collect();
        let mut slots = Vec::new();
        if self.features.is_sparse() {
            // Zeroed pages cost nothing until touched, however high the indices run.
            slots = vec![0; sources.iter().max().map_or(0, |last| last + 1)];
            (1..).zip(&sources).for_each(|(slot, &source)| slots[source] = slot);
        }
        let recoded = |(slot, idx)| Some((slot, self.recodings.get(&idx)?.as_slice()));
        let recodings = features().enumerate().filter_map(recoded).collect();
        Selection { store: &self.features.store, sources, slots, recodings }
    }

    /// Whether matching changed nothing: the data's columns and codes are the model's own.
    pub(crate) fn is_as_is(&self) -> bool {
        let keeps_codes = |codes: &Vec<f32>| (0..).zip(codes).all(|(own, &new)| own as f32 == new);
        self.sources.is_none() && self.recodings.values().all(keeps_codes)
    }

    fn source(&self, feature_idx: usize) -> usize {
        self.sources.as_ref().map_or(feature_idx, |sources| sources[feature_idx])
    }

    fn warn_of_unseen(&self, own: &Schema, model: &Schema, warnings: &Warnings) {
        let mut findings = Vec::new();
        for (&feature_idx, recoding) in &self.recodings {
            let names = match own.categories(self.source(feature_idx)) {
                Some(Categories::Named(_)) if !recoding.iter().any(|code| code.is_nan()) => {
                    continue;
                }
                Some(Categories::Named(names)) => names.as_slice(),
                _ => &[],
            };
            let selection = Selection { recodings: vec![], ..self.select(&[feature_idx as u32]) };
            let mut reader = selection.reader();
            let (mut count, mut example) = (0, None);
            for rows in blocks(self.n_rows(), 4096) {
                for &code in reader.read(rows) {
                    if !code.is_nan() && recode(code, recoding).is_nan() {
                        count += 1;
                        example.get_or_insert(code);
                    }
                }
            }
            if let Some(code) = example {
                let example =
                    names.get(code as usize).map_or(code.to_string(), |n| format!("{n:?}"));
                let column = model.describe_feature(feature_idx);
                findings.push(format!("{count} in {column} (such as {example})"));
            }
        }
        if !findings.is_empty() {
            let findings = findings.join(", ");
            warnings
                .warn(format!("categories unseen in training are scored as missing: {findings}"));
        }
    }
}

fn match_columns(
    data: &Dataset<'_>,
    model: &Schema,
    warnings: &Warnings,
) -> Result<Option<Vec<usize>>> {
    let (n_given, n_needed) = (data.n_features(), model.n_features());
    match (data.schema().feature_names(), model.feature_names()) {
        (Some(given), Some(needed)) if given != needed => {
            let positions: HashMap<&String, usize> = given.iter().zip(0..).collect();
            let position =
                |name: &String| positions.get(name).copied().ok_or_else(|| lacks(name, given));
            needed.iter().map(position).collect::<Result<_>>().map(Some)
        }
        _ if n_given == n_needed => Ok(None),
        _ if data.features.is_sparse() => {
            if n_given > n_needed {
                warnings.warn(format!(
                    "the data has {n_given} columns; the model knows the first {n_needed} and \
                     ignores the rest"
                ));
            }
            Ok(None)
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
        (Some(Categories::Named(given)), Some(Categories::Named(known))) => {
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

fn recode(code: f32, recoding: &[f32]) -> f32 {
    let idx = code as usize;
    recoding.get(idx).filter(|_| idx as f32 == code).copied().unwrap_or(f32::NAN)
}

/// Some features of some data, ready to be read by any number of threads.
#[derive(Debug)]
pub struct Selection<'a> {
    store: &'a Store<'a>,
    /// The data's column for each slot of a row.
    sources: Vec<usize>,
    /// For sparse data, one more than each column's slot, and 0 if it is not selected.
    slots: Vec<u32>,
    recodings: Vec<(usize, &'a [f32])>,
}

impl Selection<'_> {
    /// A reader with a buffer of its own, for one thread.
    pub fn reader(&self) -> RowReader<'_> {
        RowReader { selection: self, values: Vec::new(), written: Vec::new() }
    }
}

/// Reads blocks of rows of a [`Selection`].
#[derive(Debug)]
pub struct RowReader<'a> {
    selection: &'a Selection<'a>,
    values: Vec<f32>,
    /// The cells that the last sparse block set, so that only those need clearing.
    written: Vec<usize>,
}

impl RowReader<'_> {
    /// The selected features of each of `rows`, one row after another. NaN is a missing value.
    pub fn read(&mut self, rows: Range<usize>) -> &[f32] {
        let Selection { store, sources, recodings, .. } = self.selection;
        let width = sources.len();
        if width == 0 {
            return &[];
        }
        self.written.drain(..).for_each(|cell| self.values[cell] = f32::NAN);
        self.values.resize(rows.len() * width, f32::NAN);
        match store {
            Store::Dense(values) => self.read_dense(values.slice(s![rows, ..])),
            Store::Sparse(matrix) => {
                for (offset, row) in rows.enumerate() {
                    let (indices, values) = matrix.row(row);
                    indices.iter().zip(values).for_each(|(&idx, &x)| self.store(offset, idx, x));
                }
            }
            Store::Binned(bins) => match bins.layout() {
                Layout::Dense(dense) => {
                    for (slot, &source) in sources.iter().enumerate() {
                        let Some(column_idx) = bins.column_of_feature(source) else { continue };
                        let (column, codes) =
                            (&bins.columns()[column_idx], dense.column(column_idx));
                        let cells = self.values.iter_mut().skip(slot).step_by(width);
                        for (cell, row) in cells.zip(rows.clone()) {
                            *cell = column.lowest_value(codes.get(row));
                        }
                    }
                }
                Layout::Sparse(sparse) => {
                    for (offset, row) in rows.enumerate() {
                        for &cell in sparse.row(row) {
                            let (column, bin) = bins.locate(cell as usize);
                            self.store(offset, column.feature_idx(), column.lowest_value(bin));
                        }
                    }
                }
            },
        }
        for &(slot, recoding) in recodings {
            let cells = self.values.iter_mut().skip(slot).step_by(width);
            cells.for_each(|cell| *cell = recode(*cell, recoding));
        }
        &self.values
    }

    /// Calls `visit` with each of `rows` and the values that it has, each after its position in the
    /// selection and in that order. On sparse data the cost follows the stored values.
    pub fn for_each_row(
        &mut self,
        rows: Range<usize>,
        mut visit: impl FnMut(usize, &[(usize, f32)]),
    ) {
        let is_sparse = matches!(self.selection.store, Store::Sparse(_));
        let (width, mut entries) = (self.selection.sources.len(), Vec::new());
        for block in blocks(rows.len(), if is_sparse { 1 } else { 32 }) {
            let block = rows.start + block.start..rows.start + block.end;
            self.read(block.clone());
            self.written.sort_unstable();
            for (offset, row) in block.enumerate() {
                let values = &self.values[offset * width..][..width];
                entries.clear();
                match is_sparse {
                    true => entries.extend(self.written.iter().map(|&slot| (slot, values[slot]))),
                    false => entries.extend(values.iter().copied().enumerate()),
                }
                entries.retain(|(_, value)| !value.is_nan());
                visit(row, &entries);
            }
        }
    }

    fn read_dense(&mut self, block: ArrayView2<'_, f32>) {
        let sources = &self.selection.sources;
        if let Some(values) = block.as_slice() {
            let rows = self.values.chunks_exact_mut(sources.len());
            for (cells, row) in rows.zip(values.chunks_exact(block.ncols())) {
                cells.iter_mut().zip(sources).for_each(|(cell, &source)| *cell = row[source]);
            }
            return;
        }
        for (slot, &source) in sources.iter().enumerate() {
            let cells = self.values.iter_mut().skip(slot).step_by(sources.len());
            cells.zip(block.column(source)).for_each(|(cell, &value)| *cell = value);
        }
    }

    #[inline]
    fn store(&mut self, row_offset: usize, source: u32, value: f32) {
        if let Some(&slot @ 1..) = self.selection.slots.get(source as usize) {
            let cell = row_offset * self.selection.sources.len() + slot as usize - 1;
            self.values[cell] = value;
            self.written.push(cell);
        }
    }
}

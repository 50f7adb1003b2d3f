//! The provisional codes with which categories and classes are written to disk.
//!
//! Their final order is known only after the last batch. Until then each name has the code of its
//! first appearance, so one table for each feature recodes the rows of all the batches.

use std::collections::{BTreeMap, HashMap};

use crate::matrix::{Matrix, Recodings};
use crate::schema::{Categories, Schema};
use crate::{Error, Result};

/// Numbers names in order of first appearance.
#[derive(Debug, Default)]
pub(super) struct Interner(HashMap<String, usize>);

impl Interner {
    /// The code of each of `names`.
    pub(super) fn codes(&mut self, names: &[String]) -> Vec<f32> {
        let code = |name: &String| {
            let next = self.0.len();
            let known = self.0.get(name).copied();
            known.unwrap_or_else(|| *self.0.entry(name.clone()).or_insert(next)) as f32
        };
        names.iter().map(code).collect()
    }

    /// For each code, its name's position in `names`, which has them all.
    pub(super) fn positions_in(&self, names: &[String]) -> Vec<f32> {
        let mut positions = vec![f32::NAN; self.0.len()];
        for (position, name) in names.iter().enumerate() {
            if let Some(&code) = self.0.get(name) {
                positions[code] = position as f32;
            }
        }
        positions
    }
}

/// Bit flags for the kind of a feature's values in one batch.
const NUMBERS: u8 = 1;
const BARE_CODES: u8 = 2;
const NAMES: u8 = 4;

#[derive(Debug, Default)]
pub(super) struct FeatureCodes {
    interners: BTreeMap<usize, Interner>,
    /// For each feature, the kinds of value that it has had. A missing value is of no kind.
    kinds: Vec<u8>,
}

impl FeatureCodes {
    /// The recodings from a batch's codes to the codes on disk.
    pub(super) fn recodings_from(&mut self, batch: &Schema) -> Recodings {
        let recoding = |(feature_idx, categories): (usize, &Categories)| {
            let Categories::Named(names) = categories else { return None };
            Some((feature_idx, self.interners.entry(feature_idx).or_default().codes(names)))
        };
        batch.categorical_features().filter_map(recoding).collect()
    }

    pub(super) fn record_kinds(&mut self, page: &Matrix<'_>, batch: &Schema) {
        self.kinds.resize(self.kinds.len().max(batch.n_features()), 0);
        let mut note = |feature_idx: usize| {
            self.kinds[feature_idx] |= kind(batch.categories(feature_idx));
        };
        match page {
            Matrix::Dense(values) => (0..values.ncols())
                .filter(|&idx| values.column(idx).iter().any(|value| !value.is_nan()))
                .for_each(note),
            Matrix::Sparse(matrix) => (matrix.indices().iter().zip(matrix.values()))
                .filter(|(_, value)| !value.is_nan())
                .for_each(|(&idx, _)| note(idx as usize)),
        }
    }

    /// The recodings from the codes on disk to the codes of the whole `table`.
    pub(super) fn recodings_to(&self, table: &Schema) -> Result<Recodings> {
        let mut recodings = Vec::new();
        for (feature_idx, categories) in table.categorical_features() {
            if self.kinds.get(feature_idx).is_some_and(|kinds| kinds & !kind(Some(categories)) != 0)
            {
                return Err(Error::data(format!(
                    "{} has categories in some batches and plain numbers in others; give it one \
                     type in all",
                    table.describe_feature(feature_idx)
                )));
            }
            if let (Categories::Named(names), Some(interner)) =
                (categories, self.interners.get(&feature_idx))
            {
                recodings.push((feature_idx, interner.positions_in(names)));
            }
        }
        recodings.retain(|(_, codes)| (0..).zip(codes).any(|(old, &new)| old as f32 != new));
        Ok(recodings)
    }
}

fn kind(categories: Option<&Categories>) -> u8 {
    match categories {
        None => NUMBERS,
        Some(Categories::Codes) => BARE_CODES,
        Some(Categories::Named(_)) => NAMES,
    }
}

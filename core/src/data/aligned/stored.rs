//! Lists the features that are worth reading, so that work on sparse rows follows their stored
//! values and not their highest index.

use super::AlignedFeatures;
use crate::Result;
use crate::bins::Column;
use crate::data::features::Store;
use crate::matrix::Matrix;

impl AlignedFeatures<'_> {
    /// The model's features that this worker holds, out of `n_features`, ascending. Of sparse rows
    /// it leaves out those that no row stores, unless the columns are in another order.
    pub fn stored_features(&self, n_features: usize) -> Result<Vec<u32>> {
        if !self.is_sparse() || self.sources.is_some() {
            return Ok((0..n_features as u32).filter(|&idx| self.holds(idx)).collect());
        }
        let columns = match &self.features.store {
            Store::Binned(bins) => bins.columns().iter().map(Column::feature_idx).collect(),
            store => self.stored_columns(store)?,
        };
        let features = columns.into_iter().map(|column| self.first_held() as u32 + column);
        Ok(features.filter(|&idx| (idx as usize) < n_features).collect())
    }

    fn stored_columns(&self, store: &Store<'_>) -> Result<Vec<u32>> {
        let mut words = vec![0u64; self.features.dim().1.div_ceil(64)];
        let mut mark = |column: u32| words[column as usize / 64] |= 1 << (column % 64);
        store.raw()?.for_each_page(self.targets.budget(), |_, page| {
            match page {
                Matrix::Sparse(matrix) => matrix.indices().iter().copied().for_each(&mut mark),
                Matrix::Dense(values) => (0..values.ncols() as u32).for_each(&mut mark),
            }
            Ok(())
        })?;
        let set_bits = |(idx, word): (u32, u64)| {
            (0..64).filter(move |bit| word >> bit & 1 == 1).map(move |bit| idx * 64 + bit)
        };
        Ok((0..).zip(words).filter(|&(_, word)| word != 0).flat_map(set_bits).collect())
    }
}

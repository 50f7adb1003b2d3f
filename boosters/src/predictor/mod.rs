//! Trees compiled for prediction, in three forms.
//!
//! | Form | Suits | Its cost follows |
//! |---|---|---|
//! | [`TraversalPredictor`]: rows step from node to node | Any trees, and few rows or few trees | The trees' depths |
//! | [`BitmaskPredictor`]: 512 rows meet each node at once, as bits | Batches | The trees' sizes, and the features used |
//! | [`PackedPredictor`]: traversal with nodes of half the size | One row, on most numeric trees | The trees' depths |
//!
//! Every form adds a row's leaves to its margins in the order of the trees. So all give the same
//! bits as `Tree::leaf` and a running sum, and the choice among them affects only speed. Each can
//! score any run of its trees, so a range of rounds needs no compiling of its own.
//!
//! The traversal predictor has no `unsafe`, and is the only form used under `HEDGEROW_SIMD=scalar`
//! or a column split (`column_split`).

mod batch;
mod bitmask;
mod categories;
mod column_split;
mod nodes;
mod packed;
#[cfg(test)]
mod tests;
mod traversal;

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use hedgerow_core::Result;
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::plugin::Row;
use hedgerow_core::tree::Tree;
use hedgerow_support::simd;
use ndarray::ArrayViewMut2;

use batch::{PredictInput, Value};
use bitmask::BitmaskPredictor;
use packed::PackedPredictor;
use traversal::TraversalPredictor;

/// The approximate cost in cycles of building a bitmask predictor, for each node.
const BITMASK_CYCLES_PER_NODE: usize = 100;

/// Trees whose leaves hold values of type `T`.
#[derive(Debug)]
pub(crate) struct Predictor<T = f32> {
    traversal: TraversalPredictor<T>,
    /// Built when the first single row is scored.
    packed: OnceLock<Option<PackedPredictor<T>>>,
    /// Built once traversal has taken as long as building it would, so that a few rows never pay
    /// for it. `None` if a tree is too large for it.
    bitmask: OnceLock<Option<BitmaskPredictor<T>>>,
    cycles_walked: AtomicUsize,
}

impl Predictor {
    /// Compiles trees, each given with the first output that it adds to.
    pub(crate) fn new<'a>(trees: impl Iterator<Item = (&'a Tree, usize)> + Clone) -> Self {
        Self::mapped(trees, |_, value| value)
    }

    /// Compiles trees so that each adds its leaf's number to the output at its own position.
    pub(crate) fn of_leaves(trees: &[Tree]) -> Self {
        let mut traversal = TraversalPredictor::new(trees);
        for (tree_idx, tree) in trees.iter().enumerate() {
            traversal.push(tree, tree_idx..tree_idx + 1, |node, _| node as f32);
        }
        traversal.into()
    }
}

impl<T> From<TraversalPredictor<T>> for Predictor<T> {
    fn from(traversal: TraversalPredictor<T>) -> Self {
        Self {
            traversal,
            packed: OnceLock::new(),
            bitmask: OnceLock::new(),
            cycles_walked: AtomicUsize::new(0),
        }
    }
}

impl<T: Value> Predictor<T> {
    /// As `new`, with each value replaced by `map(its tree's position, value)`.
    pub(crate) fn mapped<'a>(
        trees: impl Iterator<Item = (&'a Tree, usize)> + Clone,
        map: impl Fn(usize, f32) -> T,
    ) -> Self {
        let mut traversal = TraversalPredictor::new(trees.clone().map(|(tree, _)| tree));
        for (position, (tree, output_idx)) in trees.enumerate() {
            let outputs = output_idx..output_idx + tree.width();
            traversal.push(tree, outputs, |node, offset| map(position, tree.value(node)[offset]));
        }
        traversal.into()
    }

    /// Adds every tree's output to a rows × outputs array.
    pub(crate) fn add_all(
        &self,
        features: &AlignedFeatures<'_>,
        margins: ArrayViewMut2<'_, T>,
    ) -> Result<()> {
        self.add_margins(features, 0..self.traversal.trees.len(), 0, margins)
    }

    /// Adds the output of some `trees` to an array of rows × the outputs from `first_output` on.
    pub(crate) fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        trees: Range<usize>,
        first_output: usize,
        margins: ArrayViewMut2<'_, T>,
    ) -> Result<()> {
        if trees.is_empty() || margins.is_empty() {
            return Ok(());
        }
        let input = PredictInput { features, trees, first_output };
        if let Some(share) = features.column_share() {
            return self.traversal.add_margins_across_workers(&input, share, margins);
        }
        let walking = self.traversal.cycles(&input);
        // The bitmask predictor gains by sharing its masks among trees, so one tree never uses it.
        let bitmask =
            if input.trees.len() > 1 { self.bitmask_if_worthwhile(walking) } else { None };
        match bitmask.filter(|bitmask| bitmask.cycles(&input) < walking) {
            Some(bitmask) => bitmask.add_margins(&input, margins),
            None => self.traversal.add_margins(&input, margins),
        }
        Ok(())
    }

    /// Adds the output of some `trees` for one row.
    #[inline]
    pub(crate) fn add_row_margins(&self, row: Row<'_>, trees: Range<usize>, margins: &mut [T]) {
        match self.packed() {
            Some(packed) => packed.add_row_margins(row, trees, margins),
            None => self.traversal.add_row_margins(row, trees, margins),
        }
    }

    /// Compiles what single rows need, so that scoring them allocates nothing.
    pub(crate) fn prepare_for_rows(&self) {
        self.packed();
    }

    fn packed(&self) -> Option<&PackedPredictor<T>> {
        let pack = || (!simd::is_scalar()).then(|| PackedPredictor::new(&self.traversal))?;
        self.packed.get_or_init(pack).as_ref()
    }

    fn bitmask_if_worthwhile(&self, cycles_to_walk: usize) -> Option<&BitmaskPredictor<T>> {
        let price = self.traversal.nodes.len() * BITMASK_CYCLES_PER_NODE;
        if self.bitmask.get().is_none() {
            let cycles = cycles_to_walk.min(price);
            if self.cycles_walked.fetch_add(cycles, Ordering::Relaxed) + cycles < price {
                return None;
            }
        }
        self.bitmask
            .get_or_init(|| (!simd::is_scalar()).then(|| BitmaskPredictor::new(&self.traversal))?)
            .as_ref()
    }
}

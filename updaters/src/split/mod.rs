//! Finds a node's best split in its histogram. **This is where a split is chosen.**
//!
//! [`SplitSearch::scan`] goes through one column's candidates, and `SplitSearch::evaluate` computes
//! the gain of each and keeps the best. A candidate must respect `min_child_weight`, `gamma` and
//! monotone constraints. The largest gain wins; a tie goes to the lowest column, and then to the
//! first candidate in XGBoost's order of scanning.
//!
//! | Module | Its job |
//! |---|---|
//! | `search` | Evaluates one candidate against the best so far |
//! | `numeric`, `categorical` | List a column's candidates |
//! | `random` | Draws a numeric column's candidates under `extra_trees` |
//! | `shortlist` | Takes a numeric column's candidates from a device's list |
//! | `ends` | Finds the categories of the lowest and highest weights |
//! | `unseen` | Decides where a categorical split sends what it never saw |
//! | `vector` | The same search for trees with vector leaves |
//! | `candidate` | A candidate, and the rule that compares two |
//! | `evaluator`, `fit` | Turn integer sums into weights and scores, by [`crate::penalty`] |
//! | `gain_bound`, `prefix_bounds`, `vector_bound` | Rule out nearly all candidates with a cheap upper bound |
//!
//! The bound never changes the result. `HEDGEROW_SIMD=scalar` turns it off, and computes every
//! gain.

mod candidate;
mod categorical;
mod ends;
mod evaluator;
mod fit;
mod gain_bound;
mod numeric;
mod prefix_bounds;
mod random;
mod search;
mod shortlist;
#[cfg(test)]
mod tests;
mod unseen;
mod vector;
mod vector_bound;

use hedgerow_core::bins::Column;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::ColumnCells;

pub(crate) use candidate::{CandidateId, SplitCandidate, finite_gain};
pub(crate) use evaluator::{SplitEvaluator, SplitParams};
pub(crate) use fit::{NodeFit, NodeFits};
pub(crate) use prefix_bounds::Scratch;
pub(crate) use random::RandomThresholds;
pub(crate) use search::SplitSearch;
pub(crate) use vector::VectorSplitSearch;

impl SplitSearch<'_> {
    /// Considers every split of one column, and returns the sum of its `cells`.
    #[inline(always)]
    pub(crate) fn scan(
        &mut self,
        column_idx: u32,
        column: &Column,
        cells: ColumnCells<'_>,
        scratch: &mut Scratch,
    ) -> Sums {
        let present = match (self.evaluator.splits_by_sets(column_idx, column), self.random) {
            (true, _) => self.scan_categories(column_idx, column.n_bins(), cells),
            (false, Some(random)) => self.scan_random(column_idx, column.n_bins(), cells, random),
            (false, None) => self.scan_thresholds(column_idx, column.n_bins(), cells, scratch),
        };
        if column.is_categorical() && present == self.node.sums {
            self.tracker.send_missing_to_heavier(column_idx, std::slice::from_ref(self.evaluator));
        }
        present
    }
}

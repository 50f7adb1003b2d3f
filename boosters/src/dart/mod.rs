//! The `dart` booster: boosted trees with dropout (Rashmi and Gilad-Bachrach, 2015).
//!
//! Each tree has a weight `d`, and a margin is the sum of `d` times each tree's leaf. A round takes
//! its gradients with `k` trees left out. Its new trees then stand in for those, so both are scaled
//! down to keep the margins from overshooting:
//!
//! | `normalize_type` | A dropped tree's `d` is multiplied by | A new tree's `d` is |
//! |---|---|---|
//! | `tree` | `k / (k + eta)` | `1 / (k + eta)` |
//! | `forest` | `1 / (1 + eta)` | `1 / (1 + eta)` |

mod dropout;
mod margin_cache;
mod model;
mod trainer;

use std::ops::Range;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{
    Booster, BoosterTrainer, Capabilities, ExplainJob, Row, RowScorer, SavedBooster, Shape,
    Structure,
};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Result, register_booster};
use ndarray::{Array2, ArrayViewMut2, ArrayViewMut3};

use crate::ensemble::GbTree;
pub(crate) use dropout::Dropout;
pub(crate) use model::Dart;
use trainer::DartParams;
pub(crate) use trainer::DartTrainer;

register_booster!("dart", Dart, DartParams);

impl Booster for Dart {
    fn n_rounds(&self) -> usize {
        self.gbtree.n_rounds()
    }

    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        self.predictor().add_margins(features, self.gbtree.span(rounds), 0, margins)
    }

    fn row_scorer(&self) -> Option<&dyn RowScorer> {
        self.predictor().prepare_for_rows();
        Some(self)
    }

    fn leaves(&self, features: &AlignedFeatures<'_>, rounds: Range<usize>) -> Result<Array2<f32>> {
        self.gbtree.leaves(features, rounds)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }

    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()> {
        let of_round = |&round: &usize| &self.weights[self.gbtree.span(round..round + 1)];
        let kept = rounds.iter().flat_map(of_round).copied().collect();
        *self.weights_mut() = kept;
        self.gbtree.keep_rounds(rounds)
    }

    fn check(&self, shape: Shape) -> Result<()> {
        let in_range = self.weights.iter().all(|weight| (0.0..=1.0).contains(weight));
        if !in_range || self.weights.len() != self.trees().len() {
            return Err(Error::model("each tree needs one weight, from 0 to 1"));
        }
        self.gbtree.check(shape)
    }

    fn trees(&self) -> &[Tree] {
        self.gbtree.trees()
    }

    fn continues_as(&self, name: &str) -> bool {
        name == "gbtree"
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Trees(self.gbtree.placed_trees(|tree_idx| self.weights[tree_idx]))
    }

    fn explain(&self, job: &ExplainJob<'_>, values: ArrayViewMut3<'_, f32>) -> Result<()> {
        crate::explain::explain(&self.structure(), job, values)
    }

    fn average(&self, members: &[Structure<'_>]) -> Result<Box<dyn SavedBooster>> {
        Ok(Box::new(GbTree::mean_of(members, self.n_rounds())?))
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        Ok(Box::new(DartTrainer::new(self.clone(), params, shape)?))
    }
}

impl RowScorer for Dart {
    fn add_row_margins(
        &self,
        row: Row<'_>,
        rounds: Range<usize>,
        margins: &mut [f32],
    ) -> Result<()> {
        self.predictor().add_row_margins(row, self.gbtree.span(rounds), margins);
        Ok(())
    }
}

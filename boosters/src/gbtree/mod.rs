//! The `gbtree` booster: boosted trees. The saved trees are in [`crate::ensemble`].

mod trainer;

use std::ops::Range;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{
    Booster, BoosterTrainer, Capabilities, ExplainJob, Row, RowScorer, SavedBooster, Shape,
    Structure,
};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Result, register_booster};
use ndarray::{Array2, ArrayViewMut2, ArrayViewMut3};

use crate::ensemble::GbTree;
use trainer::GbTreeParams;

register_booster!("gbtree", GbTree, GbTreeParams);

impl Booster for GbTree {
    fn n_rounds(&self) -> usize {
        self.count_rounds()
    }

    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        self.predictor().add_margins(features, self.span(rounds), 0, margins)
    }

    fn row_scorer(&self) -> Option<&dyn RowScorer> {
        self.predictor().prepare_for_rows();
        Some(self)
    }

    fn leaves(&self, features: &AlignedFeatures<'_>, rounds: Range<usize>) -> Result<Array2<f32>> {
        self.find_leaves(features, rounds)
    }

    fn check(&self, shape: Shape) -> Result<()> {
        self.validate(shape)
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL
    }

    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()> {
        let mut kept = Self::default();
        for &round in rounds {
            kept.push_round(self.copy_round(round));
        }
        *self = kept;
        Ok(())
    }

    fn trees(&self) -> &[Tree] {
        self.all_trees()
    }

    fn continues_as(&self, name: &str) -> bool {
        name == "dart"
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Trees(self.placed_trees(|_| 1.0))
    }

    fn explain(&self, job: &ExplainJob<'_>, values: ArrayViewMut3<'_, f32>) -> Result<()> {
        crate::explain::explain(&self.structure(), job, values)
    }

    fn average(&self, members: &[Structure<'_>]) -> Result<Box<dyn SavedBooster>> {
        Ok(Box::new(Self::mean_of(members, self.n_rounds())?))
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        trainer::choose(self.clone(), params, shape)
    }
}

impl RowScorer for GbTree {
    fn add_row_margins(
        &self,
        row: Row<'_>,
        rounds: Range<usize>,
        margins: &mut [f32],
    ) -> Result<()> {
        self.predictor().add_row_margins(row, self.span(rounds), margins);
        Ok(())
    }
}

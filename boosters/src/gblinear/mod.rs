//! The `gblinear` booster: a linear model, fitted by boosting.
//!
//! An output's margin is `start + b + sum of x_j beta_j` over the features that a row has, added in
//! that order in 32 bits. Each round moves the same coefficients, so rounds cannot be taken apart.

mod listing;
mod model;
mod trainer;

use std::ops::Range;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::params::ParamReader;
use hedgerow_core::plugin::{
    Booster, BoosterTrainer, Capabilities, Capability, ExplainJob, Row, RowScorer, SavedBooster,
    Shape, Structure,
};
use hedgerow_core::{Error, Result, register_booster};
use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut2, ArrayViewMut3, Axis};

pub(crate) use model::GbLinear;
use trainer::{GbLinearParams, GbLinearTrainer};

register_booster!("gblinear", GbLinear, GbLinearParams);

const BLOCK_ROWS: usize = 1024;
const OVERFLOW: &str = "a feature is infinite, or too large for a linear model";

impl Booster for GbLinear {
    fn n_rounds(&self) -> usize {
        self.n_rounds as usize
    }

    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        _: Range<usize>,
        mut margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        let (used, positions) = self.coefficients().used();
        let selection = features.select(&used);
        let blocks = margins.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter().enumerate();
        blocks.for_each_init(
            || selection.reader(),
            |reader, (block_idx, mut margins)| {
                let first_row = block_idx * BLOCK_ROWS;
                reader.for_each_row(first_row..first_row + margins.nrows(), |row, entries| {
                    let margins = margins.row_mut(row - first_row);
                    for (margin, beta) in margins.into_iter().zip(&self.coefficients) {
                        let term = |&(slot, x): &(usize, f32)| x * beta[positions[slot]];
                        let biased = *margin + beta[beta.len() - 1];
                        *margin = entries.iter().map(term).fold(biased, |sum, term| sum + term);
                    }
                });
            },
        );
        match margins.indexed_iter().find(|(_, margin)| !margin.is_finite()) {
            Some(((row, _), _)) => Err(features.row_error(row, OVERFLOW)),
            None => Ok(()),
        }
    }

    fn row_scorer(&self) -> Option<&dyn RowScorer> {
        Some(self)
    }

    fn has_separate_rounds(&self) -> bool {
        false
    }

    fn capabilities(&self) -> Capabilities {
        Capabilities::NONE.with(Capability::RowSplit)
    }

    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()> {
        if rounds.len() == self.n_rounds() {
            return Ok(());
        }
        Err(Error::model("a linear model cannot be sliced: its rounds share their coefficients"))
    }

    fn check(&self, shape: Shape) -> Result<()> {
        let is_ascending = |listed: &Vec<u32>| {
            listed.is_sorted_by(|a, b| a < b)
                && listed.last().is_none_or(|&last| (last as usize) < shape.n_features)
        };
        if !self.features.as_ref().is_none_or(is_ascending) {
            return Err(Error::model("a linear model's features must exist, and ascend"));
        }
        let n_listed = self.features.as_ref().map_or(shape.n_features, Vec::len);
        let is_valid = |beta: &Vec<f32>| {
            beta.len() == n_listed + 1 && beta.iter().all(|value| value.is_finite())
        };
        if self.coefficients.len() != shape.n_outputs || !self.coefficients.iter().all(is_valid) {
            return Err(Error::model(
                "each output needs a finite coefficient for each feature, and a bias",
            ));
        }
        Ok(())
    }

    fn structure(&self) -> Structure<'_> {
        Structure::Linear(self.coefficients())
    }

    fn explain(&self, job: &ExplainJob<'_>, values: ArrayViewMut3<'_, f32>) -> Result<()> {
        crate::explain::explain(&self.structure(), job, values)
    }

    fn average(&self, members: &[Structure<'_>]) -> Result<Box<dyn SavedBooster>> {
        Ok(Box::new(Self::mean_of(members, self.n_rounds)?))
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        Ok(Box::new(GbLinearTrainer::new(self.clone(), params, shape)?))
    }
}

impl RowScorer for GbLinear {
    fn add_row_margins(&self, row: Row<'_>, _: Range<usize>, margins: &mut [f32]) -> Result<()> {
        let coefficients = self.coefficients();
        let placed =
            |(idx, &x): (u32, &f32)| Some((coefficients.position(idx)?, x)).filter(|_| !x.is_nan());
        for (margin, beta) in margins.iter_mut().zip(&self.coefficients) {
            let add_term = |sum, (at, x): (usize, f32)| sum + x * beta[at];
            let biased = *margin + beta[beta.len() - 1];
            *margin = match row {
                Row::Dense(values) => (0..).zip(values).filter_map(placed).fold(biased, add_term),
                Row::Sparse { indices, values } => {
                    indices.iter().copied().zip(values).filter_map(placed).fold(biased, add_term)
                }
            };
        }
        match margins.iter().all(|margin| margin.is_finite()) {
            true => Ok(()),
            false => Err(Error::data(OVERFLOW)),
        }
    }
}

//! The steps of one round: margins, then gradients, then the booster's update.

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::plugin::{DeviceRound, GradientJob, Round};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Error, Planes, Result};
use hedgerow_support::profile;
use hedgerow_support::threads::BLOCK_ROWS;
use ndarray::{ArrayView2, s};
use rayon::prelude::*;

use super::training_rows::TrainingRows;
use super::{MarginsAt, Session};

impl Session<'_> {
    /// The margins at which this round's gradients are taken, however often it is called.
    pub(crate) fn begin_round(&mut self) -> Result<&Planes<f32>> {
        self.fetch_margins()?;
        if !std::mem::replace(&mut self.is_in_round, true) {
            let key = self.round_key();
            self.trainer.begin_round(&self.rows.data, key, &mut self.margins)?;
        }
        Ok(&self.margins)
    }

    pub(crate) fn boost_by_objective(&mut self) -> Result<()> {
        if !self.is_in_round && self.boost_on_device()? {
            return self.end_round();
        }
        self.begin_round()?;
        let key = self.round_key().named("objective");
        let job = GradientJob::new(&self.margins, &self.rows.targets, key, &self.context);
        profile::during("gradients", || {
            self.metadata.objective.gradients(&job, &mut self.gradients)
        })?;
        self.boost(!self.metadata.objective.applies_weights())
    }

    /// Trains a round whose gradients never reach the host, and returns whether the trainer could.
    fn boost_on_device(&mut self) -> Result<bool> {
        let (TrainingRows { data, targets, .. }, none) = (&self.rows, Planes::zeros(0, 0)?);
        let round = Round::new(data, &none, targets.weights(), self.round_key(), &self.context);
        let margins = (self.margins_at == MarginsAt::Host).then_some(&self.margins);
        let round = DeviceRound::new(round, &*self.metadata.objective, targets.labels(), margins);
        let is_done = self.trainer.boost_on_device(&round)?;
        if is_done {
            self.margins_at = MarginsAt::Device;
        }
        Ok(is_done)
    }

    /// Trains a round on the caller's derivatives.
    pub(crate) fn boost_by(
        &mut self,
        gradients: ArrayView2<'_, f32>,
        hessians: ArrayView2<'_, f32>,
    ) -> Result<()> {
        let shape = self.margins.view().dim();
        let both = [("gradient", gradients.view()), ("hessian", hessians.view())];
        if let Some((what, values)) = both.iter().find(|(_, values)| values.dim() != shape) {
            let given = values.dim();
            return Err(Error::data(format!(
                "got {what}s of the shape {given:?}; expected {shape:?}"
            )));
        }
        let blocks = self.gradients.blocks_mut(BLOCK_ROWS).into_par_iter();
        let are_finite = blocks.map(|(rows, pieces)| {
            let copy = |(idx, pairs)| {
                let [g, h] = both.each_ref().map(|(_, all)| all.slice(s![rows.clone(), idx]));
                GradientPair::interleave(g, h, pairs)
            };
            pieces.into_iter().enumerate().all(copy)
        });
        if !are_finite.reduce(|| true, |a, b| a & b) {
            for (what, values) in both {
                if let Some(((row, _), value)) = values.indexed_iter().find(|(_, x)| !x.is_finite())
                {
                    let problem = format!("the {what} is {value}; expected a finite number");
                    return Err(self.rows.targets.row_error(row, problem));
                }
            }
        }
        self.begin_round()?;
        self.boost(false)
    }

    /// Ends the round that has begun, with the gradients that are in place.
    fn boost(&mut self, needs_weights: bool) -> Result<()> {
        let (data, weights) =
            (&self.rows.data, self.rows.targets.weights().filter(|_| needs_weights));
        let round = Round::new(data, &self.gradients, weights, self.round_key(), &self.context);
        self.margins_at = MarginsAt::Host;
        self.trainer.boost(&round, &mut self.margins)?;
        self.end_round()
    }

    fn end_round(&mut self) -> Result<()> {
        self.rows.data.check_reads()?;
        (self.rounds.end, self.is_in_round) = (self.rounds.end + 1, false);
        Ok(())
    }

    fn round_key(&self) -> RandomKey {
        RandomKey::new(self.general.seed()).child(self.rounds.end as u64)
    }
}

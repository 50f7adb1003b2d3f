//! Rounds of hist whose margins and gradients stay on a device.
//!
//! An error here only gives the margins up. The session then repeats the round from the host's
//! gradients, which meets the error again and reports it, or has the CPU take over.

use hedgerow_core::gradients::{FixedPoint, Precision};
use hedgerow_core::plugin::{DeviceMargins, DeviceRound, DeviceUpdater, Round, TreeJob};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Planes, Result};
use hedgerow_support::profile;

use super::{Engine, Loaded};
use crate::grower::{self, HistogramPool, TreeInput};

impl DeviceUpdater for Engine {
    fn begin_round(&mut self, round: &DeviceRound<'_>) -> bool {
        // Several workers could not repeat a round, since only one of them would know to.
        let is_possible = self.device.accelerator().is_some()
            && round.round.context.everyone().is_solo()
            && !round.objective.applies_weights()
            && !self.rows.needs_gradients()
            && !self.grower.splits.needs_counts();
        is_possible && self.attempt(|engine| engine.compute_gradients(round)) == Some(true)
    }

    fn grow(&mut self, job: &TreeJob<'_>) -> Option<Tree> {
        self.attempt(|engine| engine.grow_on_device(job))
    }

    fn read_margins(&mut self, margins: &mut Planes<f32>) -> bool {
        let has_margins = self.loaded.as_ref().is_some_and(|loaded| loaded.has_margins);
        let read =
            |engine: &mut Self| engine.loaded.as_mut().ok_or_else(lost)?.margins()?.read(margins);
        has_margins && self.attempt(read).is_some()
    }
}

impl Engine {
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let outcome = work(self).ok();
        if let (None, Some(loaded)) = (&outcome, &mut self.loaded) {
            (loaded.has_margins, loaded.refuses_margins) = (false, true);
        }
        outcome
    }

    fn compute_gradients(&mut self, round: &DeviceRound<'_>) -> Result<bool> {
        let Round { data, weights, context, .. } = round.round;
        let Some(formula) = round.objective.formula() else { return Ok(false) };
        let bins = data.bins(self.max_bin(data))?;
        let loaded = Loaded::keep(&mut self.loaded, &bins, 1, &self.device, context)?;
        let Some(device) = loaded.backend.device_margins().filter(|_| !loaded.refuses_margins)
        else {
            return Ok(false);
        };
        let _phase = profile::enter("gradients");
        if let Some(margins) = round.margins {
            loaded.has_margins = device.load(margins, round.labels, weights)?;
            loaded.refuses_margins = !loaded.has_margins;
        }
        if loaded.has_margins {
            device.compute_gradients(&formula)?;
        }
        Ok(loaded.has_margins)
    }

    fn grow_on_device(&mut self, job: &TreeJob<'_>) -> Result<Tree> {
        let loaded = self.loaded.as_mut().ok_or_else(lost)?;
        let pool = self.pool.get_or_insert_with(HistogramPool::new);
        let (sample, negligible_hessian) =
            (self.rows.uniform_sample(job), self.grower.penalty.min_child_weight.into());
        let stats =
            profile::during("gradients", || loaded.margins()?.examine(job.output_idx, sample))?;
        let mut precision = self.gradient_precision;
        loop {
            let count_coarse = |steps| loaded.margins()?.count_coarse(steps);
            let format =
                FixedPoint::for_stats(&stats, precision, negligible_hessian, count_coarse)?;
            let input = TreeInput::OnDevice(format.ok_or_else(lost)?);
            match grower::grow(&self.grower, job, &loaded.bins, &mut *loaded.backend, input, pool)?
            {
                Some(tree) => {
                    profile::end_tree();
                    return Ok(tree);
                }
                None => precision = Precision::Wide,
            }
        }
    }
}

impl Loaded {
    fn margins(&mut self) -> Result<&mut dyn DeviceMargins> {
        self.backend.device_margins().ok_or_else(lost)
    }
}

fn lost() -> Error {
    Error::other("the round cannot go on from the device's margins")
}

//! The accelerated failure time model: the margin is the log of a survival time, up to an error of
//! known distribution and scale. Labels are bounds on the time, so any kind of censoring will do.
//!
//! The loss is the negative log-likelihood in [`hedgerow_core::survival`]. Its `g` is held within
//! ±15 and its `h` from 1e-16 to 15, so that a row deep in a tail cannot dominate a tree. Where a
//! tail's probability rounds away, XGBoost substitutes the derivatives' limits, whereas these stay
//! exact.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::{self, libm};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, Link, Objective, RiskDirection, Task};
use hedgerow_core::survival::{AftLikelihood, SurvivalLaw};
use hedgerow_core::{Context, Planes, Reduce, Result, register_objective, sum_rows};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

register_objective!("survival:aft", AcceleratedFailureTime);

const MAX_DERIVATIVE: f64 = 15.0;
const MIN_HESSIAN: f64 = 1e-16;
/// Rows in one task, each of which may cost several exponentials.
const BLOCK_ROWS: usize = 2048;

/// Survival times between a lower and an upper bound: predicts the time.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct AcceleratedFailureTime {
    #[param(flatten)]
    likelihood: AftLikelihood,
}

impl Objective for AcceleratedFailureTime {
    fn task(&self) -> Task {
        Task::Survival
    }

    fn default_metric(&self) -> String {
        "aft-nloglik".to_owned()
    }

    fn risk_direction(&self) -> Option<RiskDirection> {
        Some(RiskDirection::HigherIsLater)
    }

    fn survival_law(&self) -> Option<SurvivalLaw> {
        Some(SurvivalLaw::AcceleratedFailureTime(self.likelihood))
    }

    fn n_outputs(&self, _: usize) -> usize {
        1
    }

    fn check_labels(&self, targets: &Targets) -> Result<()> {
        AftLikelihood::bounds(targets).map(drop)
    }

    /// The maximum-likelihood constant time, so that the trees do not depend on the unit of time.
    /// XGBoost starts from 0.5.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let bounds = AftLikelihood::bounds(targets)?;
        let derivatives = |margin| {
            sum_rows(bounds.len(), context, |row| {
                self.likelihood.derivatives(margin, &bounds[row]).map(|x| x * targets.weight(row))
            })
        };
        let margin = match self.search_range(targets, context)? {
            Some(range) => minimum(range, derivatives)?,
            None => 0.0,
        };
        Ok(vec![(libm::exp(margin) as f32).clamp(f32::MIN_POSITIVE, f32::MAX)])
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        base_score.iter().map(|&time| Link::Log.margin(time)).collect()
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        let bounds = AftLikelihood::bounds(job.targets)?.par_chunks(BLOCK_ROWS);
        let margins = job.margins.plane(0).par_chunks(BLOCK_ROWS);
        let out = out.plane_mut(0).par_chunks_mut(BLOCK_ROWS);
        (out, margins, bounds).into_par_iter().for_each(|(out, margins, bounds)| {
            for ((out, &margin), bounds) in out.iter_mut().zip(margins).zip(bounds) {
                let [g, h] = self.likelihood.derivatives(margin.into(), bounds);
                out.g = g.clamp(-MAX_DERIVATIVE, MAX_DERIVATIVE) as f32;
                out.h = h.clamp(MIN_HESSIAN, MAX_DERIVATIVE) as f32;
            }
        });
        Ok(())
    }

    fn transform(&self, values: &mut [f32], _: usize) {
        values.iter_mut().for_each(|value| *value = math::exp(*value));
    }

    /// Metrics see the margins, which neither round nor saturate.
    fn transform_for_metrics(&self, _: &mut [f32], _: usize) {}
}

impl AcceleratedFailureTime {
    /// The range of margins in which to search for the best constant, or `None` if the data has no
    /// finite time. If every row is censored on the same side there is no best, and the search
    /// stops at an end.
    fn search_range(&self, targets: &Targets, context: &Context) -> Result<Option<[f64; 2]>> {
        const REACH_IN_SCALES: f64 = 20.0;
        let rows = AftLikelihood::bounds(targets)?.iter().enumerate();
        let counted = rows.filter(|&(row, _)| targets.weight(row) > 0.0);
        let times = counted.flat_map(|(_, bounds)| bounds.times());
        // Positive floats order as their bits do, and the least is the largest when negated.
        let mut extremes = [i64::MIN; 2];
        for time in times.filter(|&time| time > 0.0 && time.is_finite()) {
            let bits = i64::from(time.to_bits());
            extremes = [extremes[0].max(-bits), extremes[1].max(bits)];
        }
        context.collective().allreduce(&mut extremes, Reduce::Max)?;
        let [least, largest] =
            extremes.map(|bits| math::ln(f32::from_bits(bits.unsigned_abs() as u32).into()));
        let reach = REACH_IN_SCALES * self.likelihood.scale();
        Ok((extremes[1] > 0).then_some([least - reach, largest + reach]))
    }
}

/// Minimises a convex function within a range, given its two derivatives. It takes Newton steps,
/// and bisects whenever a step leaves the range or makes slow progress.
fn minimum(
    [mut low, mut high]: [f64; 2],
    derivatives: impl Fn(f64) -> Result<[f64; 2]>,
) -> Result<f64> {
    const MAX_STEPS: usize = 200;
    /// Finer than the `f32` in which the result is kept.
    const TOLERANCE: f64 = 1e-8;
    let (mut at, mut last_step) = (low.midpoint(high), high - low);
    for _ in 0..MAX_STEPS {
        let [slope, curvature] = derivatives(at)?;
        if slope == 0.0 {
            break;
        }
        *(if slope > 0.0 { &mut high } else { &mut low }) = at;
        let newton = at - slope / curvature;
        let is_progress = (low..=high).contains(&newton) && (newton - at).abs() < last_step / 2.0;
        let next = if is_progress { newton } else { low.midpoint(high) };
        (at, last_step) = (next, (next - at).abs());
        if last_step < TOLERANCE {
            break;
        }
    }
    Ok(at)
}

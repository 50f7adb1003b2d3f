//! Cox's proportional hazards: the margin is the log of a row's hazard, relative to other rows'.
//!
//! A label above 0 is the time of an event, and any other is minus the time until which there was
//! none. Bounds on the times do as well, if each is exact or right-censored.
//!
//! An event's loss is `ln Z - m`, where `Z` is the sum of `e^m` over the rows that lasted at
//! least as long, as in Breslow's rule for ties. With `A` and `B` the sums of `1 / Z` and `1 / Z²`
//! over the events up to a row, `g = e^m A - [event]` and `h = e^m A - e^2m B`.
//!
//! Two details follow XGBoost: among equal times, "up to" goes by the order of the rows, and a
//! weight scales its own row's gradient but does not enter `Z`.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::{self, MinMax, libm};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, Link, Objective, RiskDirection, Task};
use hedgerow_core::survival::SurvivalLaw;
use hedgerow_core::{Context, Planes, Result, register_objective, sum_rows};
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

register_objective!("survival:cox", Cox);

/// The floor of a row's log hazard relative to the highest, so that `1 / Z²` is finite.
const MIN_EXPONENT: f64 = -300.0;

/// Survival times that are exact or right-censored, which as labels are negative: predicts the
/// hazard ratio.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Cox {
    /// All workers' rows, sorted by time and then by index. Cached between rounds.
    #[param(skip)]
    #[serde(skip)]
    order: Vec<usize>,
}

impl Objective for Cox {
    fn task(&self) -> Task {
        Task::Survival
    }

    fn default_metric(&self) -> String {
        "cox-nloglik".to_owned()
    }

    fn risk_direction(&self) -> Option<RiskDirection> {
        Some(RiskDirection::HigherIsSooner)
    }

    fn survival_law(&self) -> Option<SurvivalLaw> {
        Some(SurvivalLaw::ProportionalHazards)
    }

    fn n_outputs(&self, _: usize) -> usize {
        1
    }

    fn check_labels(&self, targets: &Targets) -> Result<()> {
        targets.cox_labels().map(drop)
    }

    /// One Newton step from a hazard of 1. The step is 0 unless there are weights or ties.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let n_rows = targets.n_rows();
        let mut pairs = vec![GradientPair::default(); n_rows];
        Self::default().write_gradients(&vec![0.0; n_rows], targets, context, &mut pairs)?;
        let [g, h] = sum_rows(n_rows, context, |row| {
            [pairs[row].g, pairs[row].h].map(|x| f64::from(x) * targets.weight(row))
        })?;
        Ok(vec![math::exp(if h > 0.0 { (-g / h) as f32 } else { 0.0 })])
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        base_score.iter().map(|&hazard| Link::Log.margin(hazard)).collect()
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        self.write_gradients(job.margins.plane(0), job.targets, job.context, out.plane_mut(0))
    }

    fn transform(&self, values: &mut [f32], _: usize) {
        values.iter_mut().for_each(|value| *value = math::exp(*value));
    }
}

/// One row, in order of time.
struct Subject {
    label: f32,
    /// `e^m`, relative to the highest hazard of any row.
    hazard: f64,
    /// The sum of the hazards from this row on.
    at_risk: f64,
}

impl Cox {
    fn write_gradients(
        &mut self,
        margins: &[f32],
        targets: &Targets,
        context: &Context,
        out: &mut [GradientPair],
    ) -> Result<()> {
        let labels = targets.cox_labels()?;
        let rows = labels.iter().zip(margins);
        let rows = rows.map(|(&label, margin)| [label, margin.clamp(f32::MIN, f32::MAX)]);
        let mut subjects = self.subjects(&context.gather_rows(rows.collect())?);
        let mut at_risk = 0.0;
        for subject in subjects.iter_mut().rev() {
            at_risk += subject.hazard;
            subject.at_risk = at_risk;
        }

        let (mut a, mut b, mut rows) = (0.0, 0.0, self.order.iter());
        for tied in subjects.chunk_by(|x, y| x.label.abs() == y.label.abs()) {
            let per_risk = 1.0 / tied[0].at_risk;
            for (&Subject { label, hazard, .. }, row) in tied.iter().zip(&mut rows) {
                let event = f64::from(label > 0.0);
                a += event * per_risk;
                b += event * per_risk * per_risk;
                if let Some(out) = context.own_row(*row as u64).and_then(|row| out.get_mut(row)) {
                    out.g = (hazard * a - event) as f32;
                    out.h = (hazard * (a - hazard * b)).larger(0.0) as f32;
                }
            }
        }
        Ok(())
    }

    /// Sorts `rows`, each a label and a margin, by time, and computes their hazards.
    fn subjects(&mut self, rows: &[[f32; 2]]) -> Vec<Subject> {
        let key = |&row: &usize| (rows[row][0].abs().to_bits(), row);
        if self.order.len() != rows.len() || !self.order.is_sorted_by_key(key) {
            self.order = (0..rows.len()).collect();
            self.order.par_sort_unstable_by_key(key);
        }
        let highest = rows.iter().map(|row| row[1]).fold(f32::MIN, f32::larger);
        let subject = |&row: &usize| {
            let [label, margin] = rows[row];
            let hazard = libm::exp((f64::from(margin) - f64::from(highest)).larger(MIN_EXPONENT));
            Subject { label, hazard, at_risk: 0.0 }
        };
        self.order.par_iter().with_min_len(BLOCK_ROWS).map(subject).collect()
    }
}

//! The short way to write an objective whose rows are independent.

use std::fmt::Debug;

use hedgerow_support::simd;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

use super::interval::IntervalRule;
use super::objective::{GradientJob, Objective, Task};
use crate::data::Targets;
use crate::formula::Formula;
use crate::gradients::GradientPair;
use crate::math::MinMax;
use crate::{Context, Error, Params, Planes, Result, math, sum_rows};

/// How a margin relates to a prediction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Link {
    /// The margin is the prediction.
    Identity,
    /// The margin is the log of the odds of a probability.
    Logit,
    /// The margin is the log of a positive prediction.
    Log,
}

impl Link {
    /// The prediction for a margin. It saturates, and so is always finite.
    #[inline(always)]
    pub fn prediction(self, margin: f32) -> f32 {
        match self {
            Self::Identity => margin,
            Self::Logit => math::sigmoid(margin),
            Self::Log => math::exp(margin),
        }
    }

    /// The margin for a `base_score`, which is refused if no margin predicts it.
    pub fn margin(self, base_score: f32) -> Result<f32> {
        /// Keeps the margin finite when every label is the same.
        const EDGE: f32 = 1e-6;
        let refusal =
            |range| Error::param("base_score", format!("got {base_score}; expected {range}"));
        match self {
            Self::Identity => Ok(base_score),
            Self::Logit if (0.0..=1.0).contains(&base_score) => {
                Ok(-libm::logf(1.0 / base_score.clamp(EDGE, 1.0 - EDGE) - 1.0))
            }
            Self::Logit => Err(refusal("a probability, from 0 to 1")),
            Self::Log if base_score >= 0.0 => Ok(libm::logf(base_score.larger(f32::MIN_POSITIVE))),
            Self::Log => Err(refusal("a number that is not negative")),
        }
    }
}

/// A loss of one margin and one label. Implementing it gives an [`Objective`] with an output for
/// each label column, which handles weights, threads, SIMD and workers.
pub trait RowLoss: Debug + Send + Sync {
    /// The learning task.
    const TASK: Task = Task::Regression;
    /// How the margin relates to the prediction.
    const LINK: Link = Link::Identity;
    /// Describes the labels that [`accepts`](Self::accepts) allows. In errors it follows the word
    /// "expected".
    const LABELS: &'static str = "a finite number";

    /// The loss's derivatives, unweighted. Mark it `#[inline(always)]` to have it vectorised.
    fn gradient(&self, margin: f32, label: f32) -> GradientPair;

    /// What [`gradient`](Self::gradient) computes, to the bit, as a formula. With one, a GPU keeps
    /// the margins and computes the gradients itself.
    fn formula(&self) -> Option<Formula> {
        None
    }

    /// The metric to report when the user names none.
    fn default_metric(&self) -> String;

    /// Whether a finite label is in the loss's domain.
    fn accepts(&self, label: f32) -> bool {
        let _ = label;
        true
    }

    /// The best constant prediction for each label column. The default is [`newton_step`];
    /// [`mean_labels`] is exact for many losses.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        newton_step(self, targets, context)
    }

    /// The prediction for a margin.
    #[inline(always)]
    fn prediction(&self, margin: f32) -> f32 {
        Self::LINK.prediction(margin)
    }

    /// For a classifier, the probability of the positive class.
    #[inline(always)]
    fn probability(&self, margin: f32) -> f32 {
        self.prediction(margin)
    }

    /// For a regression, the form of its prediction intervals. By default they stay within what
    /// the link can predict, and under a log link are in proportion to the prediction.
    fn interval_rule(&self) -> IntervalRule {
        match Self::LINK {
            Link::Identity => IntervalRule::default(),
            Link::Logit => IntervalRule::default().within(0.0, 1.0),
            Link::Log => IntervalRule::with_variance_power(2.0),
        }
    }

    /// Values for other plugins' parameters, used where the user gives none.
    fn param_defaults(&self) -> Params {
        Params::new()
    }
}

/// The weighted mean of each label column, over all workers.
pub fn mean_labels(targets: &Targets, context: &Context) -> Result<Vec<f32>> {
    weighted_ratios(targets, context, |label| [label.into(), 1.0])
}

/// The prediction that one Newton step from a margin of zero gives, for each label column.
pub fn newton_step<L: RowLoss + ?Sized>(
    loss: &L,
    targets: &Targets,
    context: &Context,
) -> Result<Vec<f32>> {
    let steps = weighted_ratios(targets, context, |label| {
        let GradientPair { g, h } = loss.gradient(0.0, label);
        [(-g).into(), h.into()]
    })?;
    Ok(steps.into_iter().map(|step| L::LINK.prediction(step)).collect())
}

/// For each label column, the weighted sum of `terms(label)[0]` divided by the weighted sum of
/// `terms(label)[1]`.
fn weighted_ratios(
    targets: &Targets,
    context: &Context,
    terms: impl Fn(f32) -> [f64; 2] + Sync,
) -> Result<Vec<f32>> {
    let ratio = |label_idx| {
        let labels = targets.labels().plane(label_idx);
        let weighted = |row: usize| terms(labels[row]).map(|term| term * targets.weight(row));
        let [top, bottom] = sum_rows(labels.len(), context, weighted)?;
        Ok(if bottom > 0.0 { (top / bottom) as f32 } else { 0.0 })
    };
    (0..targets.labels().n_outputs()).map(ratio).collect()
}

impl<L: RowLoss> Objective for L {
    fn task(&self) -> Task {
        L::TASK
    }

    fn default_metric(&self) -> String {
        RowLoss::default_metric(self)
    }

    fn interval_rule(&self) -> Option<IntervalRule> {
        (L::TASK == Task::Regression).then(|| RowLoss::interval_rule(self))
    }

    fn param_defaults(&self) -> Params {
        RowLoss::param_defaults(self)
    }

    fn check_labels(&self, targets: &Targets) -> Result<()> {
        targets.check_labels(L::LABELS, |label| self.accepts(label))
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        RowLoss::base_score(self, targets, context)
    }

    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
        base_score.iter().map(|&score| L::LINK.margin(score)).collect()
    }

    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()> {
        for_each_block(job, out, &|margins, labels, out| {
            simd::vectorized(
                #[inline(always)]
                || write_gradients(self, margins, labels, out),
            );
        });
        Ok(())
    }

    fn formula(&self) -> Option<Formula> {
        RowLoss::formula(self)
    }

    fn transform(&self, values: &mut [f32], _: usize) {
        simd::vectorized(
            #[inline(always)]
            || values.iter_mut().for_each(|value| *value = self.prediction(*value)),
        );
    }

    fn transform_to_probabilities(&self, values: &mut [f32], _: usize) {
        values.iter_mut().for_each(|value| *value = self.probability(*value));
    }
}

/// Writes the gradients of a block of rows, given its margins and labels.
type BlockKernel<'a> = dyn Fn(&[f32], &[f32], &mut [GradientPair]) + Sync + 'a;

/// Not generic, so that rayon's code is compiled once and not for every loss.
fn for_each_block(job: &GradientJob<'_>, out: &mut Planes<GradientPair>, kernel: &BlockKernel<'_>) {
    for output_idx in 0..out.n_outputs() {
        let margins = job.margins.plane(output_idx).par_chunks(BLOCK_ROWS);
        let labels = job.targets.labels().plane(output_idx).par_chunks(BLOCK_ROWS);
        let out = out.plane_mut(output_idx).par_chunks_mut(BLOCK_ROWS);
        (margins, labels, out)
            .into_par_iter()
            .for_each(|(margins, labels, out)| kernel(margins, labels, out));
    }
}

#[inline(always)]
fn write_gradients(loss: &impl RowLoss, margins: &[f32], labels: &[f32], out: &mut [GradientPair]) {
    for ((out, &margin), &label) in out.iter_mut().zip(margins).zip(labels) {
        *out = loss.gradient(margin, label);
    }
}

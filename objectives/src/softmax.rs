//! The cross-entropy of several classes, with a margin for each.
//!
//! With `p_k = e^(m_k) / Σ e^(m_j)` the loss is `-ln p_y`, so `g_k = p_k - [y = k]`. Each class's
//! tree is grown as if the others stood still, so `h_k = 2 p_k (1 - p_k)`: twice the hessian's
//! diagonal, which bounds the whole matrix and keeps the joint step from overshooting.

use std::ops::Range;

use hedgerow_core::data::Targets;
use hedgerow_core::formula::Formula;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::{MinMax, Number};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, Objective, Task};
use hedgerow_core::{Context, Error, ExactSum, Planes, Reduce, Result, math, register_objective};
use hedgerow_support::limits::MAX_OUTPUTS;
use hedgerow_support::simd;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

register_objective!("multi:softprob", SoftProb);
register_objective!("multi:softmax", SoftMax);

/// Keeps a row's hessian positive once its probability has rounded to 0 or 1.
const MIN_HESSIAN: f32 = 1e-16;
/// Added to each class's share, so that one with no rows still starts from a finite margin.
const MIN_SHARE: f64 = 1e-6;
/// Rows in one task: few enough that its three passes over the classes stay in cache.
const BLOCK_ROWS: usize = 1024;

/// Several classes: predicts the probability of each.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct SoftProb {
    #[param(flatten)]
    num_class: Classes,
}

/// Several classes: predicts the number of the likeliest.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct SoftMax {
    #[param(flatten)]
    num_class: Classes,
}

/// Implements `Objective` for both types. They differ only in `predicts_class`, but each registered
/// name needs its own type.
macro_rules! impl_objective {
    ($type:ty, predicts_class: $predicts_class:literal) => {
        impl Objective for $type {
            fn task(&self) -> Task {
                Task::Multiclass
            }

            fn default_metric(&self) -> String {
                "mlogloss".to_owned()
            }

            fn prepare(
                &mut self,
                targets: &Targets,
                n_classes: Option<usize>,
                context: &Context,
            ) -> Result<()> {
                self.num_class.infer(targets, n_classes, context)
            }

            fn n_outputs(&self, _: usize) -> usize {
                self.num_class.count
            }

            fn check_labels(&self, targets: &Targets) -> Result<()> {
                self.num_class.check_labels(targets)
            }

            fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
                self.num_class.centred_log_shares(targets, context)
            }

            fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
                Ok(base_score.to_vec())
            }

            fn gradients(
                &mut self,
                job: &GradientJob<'_>,
                out: &mut Planes<GradientPair>,
            ) -> Result<()> {
                write_gradients(job, out);
                Ok(())
            }

            fn formula(&self) -> Option<Formula> {
                Some(formula())
            }

            fn transform(&self, values: &mut [f32], n_outputs: usize) {
                softmax_rows(values, n_outputs);
            }

            fn predicts_class(&self) -> bool {
                $predicts_class
            }
        }
    };
}

impl_objective!(SoftProb, predicts_class: false);
impl_objective!(SoftMax, predicts_class: true);

/// The classes that the labels 0, 1, 2 and so on stand for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ParamSet)]
#[serde(transparent)]
struct Classes {
    /// The number of classes. With 0, it is taken from the labels.
    #[param(name = "num_class", alias = "num_output_group", max = MAX_OUTPUTS)]
    count: usize,
}

impl Classes {
    fn infer(
        &mut self,
        targets: &Targets,
        n_names: Option<usize>,
        context: &Context,
    ) -> Result<()> {
        self.count = match (self.count, n_names) {
            (0, Some(n_names)) => n_names,
            (0, None) => {
                let labels = targets.labels().view();
                let mut largest =
                    [labels.fold(1.0, |largest, &label| label.larger(largest)) as i64];
                context.collective().allreduce(&mut largest, Reduce::Max)?;
                // A label past the limit is left for `check_labels`, which names its row.
                largest[0].min(MAX_OUTPUTS as i64 - 1) as usize + 1
            }
            (given, _) => given,
        };
        Ok(())
    }

    fn check_labels(self, targets: &Targets) -> Result<()> {
        let (count, n_columns) = (self.count, targets.labels().n_outputs());
        if n_columns != 1 {
            return Err(Error::data(format!(
                "got {n_columns} label columns; a multiclass objective needs one, of class numbers"
            )));
        }
        let last = count.saturating_sub(1);
        targets.check_labels(&format!("a class: a whole number from 0 to {last}"), |label| {
            label.fract() == 0.0 && (0.0..count as f32).contains(&label)
        })
    }

    /// The best constant margins. Any shift of them predicts the same, so they are centred on 0.
    fn centred_log_shares(self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        self.check_labels(targets)?;
        let labels = targets.labels().plane(0);
        let weights = ExactSum::over_rows(self.count, labels.len(), context, |row, sums| {
            sums[labels[row] as usize].add(targets.weight(row));
        })?;
        let total = weights.iter().sum::<f64>().larger(f64::MIN_POSITIVE);
        let logs: Vec<f64> = weights.iter().map(|w| math::ln(w / total + MIN_SHARE)).collect();
        let mean = logs.iter().sum::<f64>() / logs.len() as f64;
        Ok(logs.iter().map(|log| (log - mean) as f32).collect())
    }
}

fn write_gradients(job: &GradientJob<'_>, out: &mut Planes<GradientPair>) {
    let labels = job.targets.labels().plane(0);
    out.blocks_mut(BLOCK_ROWS).into_par_iter().for_each(|(rows, mut pieces)| {
        simd::vectorized(
            #[inline(always)]
            || write_block(job.margins, labels, rows, &mut pieces),
        );
    });
}

/// Writes the gradients of at most [`BLOCK_ROWS`] rows to `out`, which has a slice for each class.
///
/// Every inner loop runs along the rows of one class, so it vectorises however few the classes.
#[inline(always)]
fn write_block(
    margins: &Planes<f32>,
    labels: &[f32],
    rows: Range<usize>,
    out: &mut [&mut [GradientPair]],
) {
    let mut largest = [f32::NEG_INFINITY; BLOCK_ROWS];
    for class in 0..out.len() {
        for (largest, &margin) in largest.iter_mut().zip(&margins.plane(class)[rows.clone()]) {
            *largest = largest.larger(margin);
        }
    }
    // Store each exponential in `out` until the row's total is known.
    let (mut powers, mut totals) = ([0f32; BLOCK_ROWS], [0f64; BLOCK_ROWS]);
    for (class, pairs) in out.iter_mut().enumerate() {
        // The exponentials get their own loop, since mixed with `f64` they would use only half of
        // each register.
        let margins = margins.plane(class)[rows.clone()].iter().zip(&largest);
        for (power, (&margin, &largest)) in powers.iter_mut().zip(margins) {
            *power = math::exp(below(margin, largest));
        }
        for ((pair, total), &power) in pairs.iter_mut().zip(&mut totals).zip(&powers) {
            *pair = GradientPair { g: power, h: 0.0 };
            *total += f64::from(power);
        }
    }
    for (class, pairs) in out.iter_mut().enumerate() {
        for ((pair, &total), &label) in pairs.iter_mut().zip(&totals).zip(&labels[rows.clone()]) {
            *pair = derivatives(pair.g / total as f32, label, class as f32).into();
        }
    }
}

fn formula() -> Formula {
    Formula::new(|row| {
        let power = math::exp(below(row.margin, row.max_over_outputs(row.margin)));
        derivatives(power / row.sum_over_outputs(power), row.label, row.output)
    })
}

/// The derivatives for a `class` that has the probability `p`.
#[inline(always)]
fn derivatives<N: Number>(p: N, label: N, class: N) -> [N; 2] {
    let h = p * 2.0 * (N::from(1.0) - p);
    [N::select(label.equals(class), p - 1.0, p), h.at_least(MIN_HESSIAN)]
}

/// Turns each row of `n_classes` margins into probabilities.
fn softmax_rows(values: &mut [f32], n_classes: usize) {
    for row in values.chunks_mut(n_classes.max(1)) {
        let largest = row.iter().copied().fold(f32::NEG_INFINITY, f32::larger);
        row.iter_mut().for_each(|margin| *margin = below(*margin, largest));
    }
    simd::vectorized(
        #[inline(always)]
        || values.iter_mut().for_each(|value| *value = math::exp(*value)),
    );
    for row in values.chunks_mut(n_classes.max(1)) {
        let total = row.iter().copied().map(f64::from).sum::<f64>() as f32;
        row.iter_mut().for_each(|power| *power /= total);
    }
}

/// `margin - largest`, whose exponential cannot overflow. It is 0, not NaN, when both are infinite.
#[inline(always)]
fn below<N: Number>(margin: N, largest: N) -> N {
    N::select(margin.is_below(largest), margin - largest, 0.0)
}

//! The last step of a prediction: from margins to values, classes, probabilities, intervals or
//! survival curves.

use std::ops::Range;
use std::sync::Arc;

use hedgerow_support::memory;
use hedgerow_support::threads::BLOCK_ROWS;
use ndarray::Array2;
use rayon::prelude::*;

use super::metadata::ModelMetadata;
use super::options::PredictOptions;
use super::output::Output;
use super::trained::Model;
use crate::math::MinMax;
use crate::plugin::{IntervalRule, SavedObjective, Task};
use crate::survival::SurvivalCurves;
use crate::{Error, Planes, Result};

/// Turns margins into one kind of output, in place. Single rows and whole tables both use it, so
/// they get the same bits.
#[derive(Clone, Debug)]
pub(super) struct OutputTransform<'a> {
    objective: &'a dyn SavedObjective,
    step: Step<'a>,
    n_outputs: usize,
}

#[derive(Clone, Debug)]
enum Step<'a> {
    Identity,
    Link,
    Probabilities,
    /// The probabilities of the negative and the positive class, from one margin.
    BothProbabilities,
    Threshold,
    /// The class with the largest margin. Probabilities will not do, since two may round to one
    /// value.
    Argmax,
    /// Prediction intervals, with each label's calibrated slack.
    Intervals(IntervalRule, &'a [f64]),
    /// Whether each class is the likeliest, or has at least this probability.
    ClassSet(f32),
    /// The survival probability at each of these times.
    Survival(SurvivalCurves, Arc<[f32]>),
    MedianTime(SurvivalCurves),
}

impl ModelMetadata {
    /// Computes `output` from `margins`. Fails for an output that needs more than the objective.
    pub fn predict_from_margins(
        &self,
        margins: &Planes<f32>,
        output: Output,
    ) -> Result<Array2<f32>> {
        OutputTransform::from_objective(self, output)?.all_rows(margins)
    }
}

impl<'a> OutputTransform<'a> {
    pub(super) fn new(
        model: &'a Model,
        options: &PredictOptions,
        rounds: &Range<usize>,
    ) -> Result<Self> {
        let (objective, n_outputs, output) = (model.objective(), model.n_outputs(), options.output);
        if output.needs_fitted_state() {
            model.check_fit_holds_for(rounds)?;
        }
        let step = match output {
            Output::Interval => return Self::intervals(&model.metadata),
            Output::ClassSet => {
                let problem = "the model has no sets of classes; train a classifier with \
                               --intervals 0.9, or calibrate one on held-out rows";
                let sets =
                    model.metadata.class_sets.as_ref().ok_or_else(|| Error::model(problem))?;
                Step::ClassSet(sets.least_probability)
            }
            Output::Survival if options.times.is_empty() => {
                return Err(Error::param("times", "give at least one to read survival curves at"));
            }
            Output::Survival => {
                options.check_times()?;
                Step::Survival(model.survival_curves()?, Arc::clone(&options.times))
            }
            Output::MedianTime => Step::MedianTime(model.survival_curves()?),
            _ => return Self::from_objective(&model.metadata, output),
        };
        Ok(Self { objective, step, n_outputs })
    }

    /// The transform for an output that needs only the objective, and so works during training too.
    fn from_objective(metadata: &'a ModelMetadata, output: Output) -> Result<Self> {
        let (objective, n_outputs) = (&*metadata.objective, metadata.intercept.len());
        let step = match (output, objective.task()) {
            (Output::Margin, _) => Step::Identity,
            (Output::Value, _) if !objective.predicts_class() => Step::Link,
            (Output::Value | Output::Class, Task::Binary) => Step::Threshold,
            (Output::Value | Output::Class, Task::Multiclass) => Step::Argmax,
            (Output::Probability, Task::Binary) if n_outputs == 1 => Step::BothProbabilities,
            (Output::Probability, Task::Binary | Task::Multiclass) => Step::Probabilities,
            _ if output.follows_from_margins() => {
                let name = objective.name();
                return Err(Error::model(format!("a model of {name} has no classes")));
            }
            _ => {
                return Err(Error::model(format!(
                    "asked for {output:?} of a single row, which can have only what follows from \
                     its margins, such as Value; use predict_with"
                )));
            }
        };
        Ok(Self { objective, step, n_outputs })
    }

    pub(super) fn intervals(metadata: &'a ModelMetadata) -> Result<Self> {
        let (rule, slacks) = metadata.calibrated()?;
        let step = Step::Intervals(rule, slacks);
        Ok(Self { objective: &*metadata.objective, step, n_outputs: metadata.intercept.len() })
    }

    /// The number of output values for each row.
    pub(super) fn n_values(&self) -> usize {
        match &self.step {
            Step::BothProbabilities => 2,
            Step::ClassSet(_) => self.n_outputs.max(2),
            Step::Argmax => 1,
            Step::Intervals(_, slacks) => 3 * slacks.len(),
            Step::Survival(_, times) => times.len(),
            _ => self.n_outputs,
        }
    }

    /// The buffer length for one row, which holds first its margins and then its values.
    pub(super) fn buffer_len(&self) -> usize {
        self.n_values().max(self.n_outputs)
    }

    /// Transforms the margins of `n_rows` rows, which are at the start of `buffer`, and returns
    /// their values. `buffer` needs [`buffer_len`](Self::buffer_len) elements for each row.
    pub(super) fn apply<'b>(&self, buffer: &'b mut [f32], n_rows: usize) -> &'b [f32] {
        let Self { objective, n_outputs, .. } = *self;
        let margins = &mut buffer[..n_rows * n_outputs];
        match &self.step {
            Step::Identity => {}
            Step::Link => objective.transform(margins, n_outputs),
            Step::Probabilities => objective.transform_to_probabilities(margins, n_outputs),
            Step::BothProbabilities => {
                objective.transform_to_probabilities(margins, n_outputs);
                for row in (0..n_rows).rev() {
                    (buffer[2 * row], buffer[2 * row + 1]) = (1.0 - buffer[row], buffer[row]);
                }
            }
            &Step::ClassSet(least) => {
                let step =
                    if n_outputs == 1 { Step::BothProbabilities } else { Step::Probabilities };
                let n_values = Self { objective, step, n_outputs }.apply(buffer, n_rows).len();
                for row in buffer[..n_values].chunks_mut(self.n_values()) {
                    let least = least.smaller(row[argmax(row)]);
                    row.iter_mut().for_each(|chance| *chance = f32::from(*chance >= least));
                }
            }
            Step::Threshold => {
                objective.transform_to_probabilities(margins, n_outputs);
                margins
                    .iter_mut()
                    .for_each(|probability| *probability = f32::from(*probability > 0.5));
            }
            Step::Argmax => {
                for row in 0..n_rows {
                    margins[row] = argmax(&margins[row * n_outputs..][..n_outputs]) as f32;
                }
            }
            Step::Intervals(rule, slacks) => {
                objective.transform(margins, n_outputs);
                write_intervals(buffer, [n_rows, n_outputs], rule, slacks);
            }
            Step::Survival(curves, times) => {
                for row in (0..n_rows).rev() {
                    let margin = buffer[row];
                    for (probability, &time) in
                        buffer[row * times.len()..].iter_mut().zip(times.iter())
                    {
                        *probability = curves.at(time)(margin) as f32;
                    }
                }
            }
            Step::MedianTime(curves) => margins.iter_mut().for_each(|x| *x = curves.median(*x)),
        }
        &buffer[..n_rows * self.n_values()]
    }

    /// Transforms every row, in parallel.
    pub(super) fn all_rows(&self, margins: &Planes<f32>) -> Result<Array2<f32>> {
        let (n_rows, n_values) = (margins.n_rows(), self.n_values());
        let mut values = memory::try_zeroed(n_rows.saturating_mul(n_values))?;
        let block_rows = BLOCK_ROWS.div_ceil(self.n_outputs);
        let blocks = values.par_chunks_mut(block_rows * n_values).enumerate();
        blocks.for_each_init(Vec::new, |buffer, (block_idx, values)| {
            let n_rows = values.len() / n_values;
            buffer.resize(n_rows * self.buffer_len(), 0.0);
            copy_rows(margins, block_idx * block_rows, &mut buffer[..n_rows * self.n_outputs]);
            values.copy_from_slice(self.apply(buffer, n_rows));
        });
        Array2::from_shape_vec((n_rows, n_values), values).map_err(Error::other)
    }
}

/// Replaces the predictions that start `buffer` with their intervals.
fn write_intervals(
    buffer: &mut [f32],
    [n_rows, n_outputs]: [usize; 2],
    rule: &IntervalRule,
    slacks: &[f64],
) {
    let n_intervals = n_rows * slacks.len();
    let write = |idx: usize| {
        let (row, label_idx) = (idx / slacks.len(), idx % slacks.len());
        let core = rule.core(&buffer[row * n_outputs..][..n_outputs], label_idx);
        buffer[3 * idx..][..3].copy_from_slice(&rule.widen(core, slacks[label_idx]));
    };
    // Choose the direction that overwrites only predictions which have already been read.
    match 3 * slacks.len() > n_outputs {
        true => (0..n_intervals).rev().for_each(write),
        false => (0..n_intervals).for_each(write),
    }
}

/// Fills `rows` with the margins of one row after another, from `first_row` on.
pub(super) fn copy_rows(margins: &Planes<f32>, first_row: usize, rows: &mut [f32]) {
    let n_outputs = margins.n_outputs();
    for output_idx in 0..n_outputs {
        let plane = &margins.plane(output_idx)[first_row..];
        rows.chunks_exact_mut(n_outputs).zip(plane).for_each(|(row, &x)| row[output_idx] = x);
    }
}

fn argmax(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, idx| if values[idx] > values[best] { idx } else { best })
}

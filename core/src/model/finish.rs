//! The last step of a prediction: from margins to values, classes, probabilities, intervals or
//! survival curves.

use std::ops::Range;
use std::sync::Arc;

use hedgerow_support::memory;
use hedgerow_support::threads::BLOCK_ROWS;
use ndarray::Array2;
use rayon::prelude::*;

use super::{Model, ModelMetadata, Output, PredictOptions};
use crate::plugin::{IntervalRule, SavedObjective, Task};
use crate::survival::SurvivalCurves;
use crate::{Error, Planes, Result};

/// Turns margins into one kind of output where they lie, so that a row and a table get the same bits.
#[derive(Clone, Debug)]
pub(super) struct Finish<'a> {
    objective: &'a dyn SavedObjective,
    step: Step<'a>,
    n_outputs: usize,
}

#[derive(Clone, Debug)]
enum Step<'a> {
    Nothing,
    Link,
    Probabilities,
    /// The probabilities of no and of yes, from one margin.
    BothProbabilities,
    YesOrNo,
    /// By margin, since the probabilities of two classes may round to the same.
    LargestMargin,
    /// With each label's slack.
    Intervals(IntervalRule, &'a [f64]),
    /// At these times.
    Survival(SurvivalCurves, Arc<[f32]>),
    MedianTime(SurvivalCurves),
}

impl ModelMetadata {
    /// An `output` that follows from these `margins` and the objective alone.
    pub fn predict_from_margins(
        &self,
        margins: &Planes<f32>,
        output: Output,
    ) -> Result<Array2<f32>> {
        Finish::of_objective(self, output)?.all_rows(margins)
    }
}

impl<'a> Finish<'a> {
    pub(super) fn new(
        model: &'a Model,
        options: &PredictOptions,
        rounds: &Range<usize>,
    ) -> Result<Self> {
        let (objective, n_outputs, output) = (model.objective(), model.n_outputs(), options.output);
        if matches!(output, Output::Interval | Output::Survival | Output::MedianTime) {
            model.check_fit_holds_for(rounds)?;
        }
        let step = match output {
            Output::Interval => return Self::intervals(&model.metadata),
            Output::Survival if options.times.is_empty() => {
                return Err(Error::param("times", "give at least one to read survival curves at"));
            }
            Output::Survival => {
                options.check_times()?;
                Step::Survival(model.survival_curves()?, Arc::clone(&options.times))
            }
            Output::MedianTime => Step::MedianTime(model.survival_curves()?),
            _ => return Self::of_objective(&model.metadata, output),
        };
        Ok(Self { objective, step, n_outputs })
    }

    /// For the outputs that need nothing of a finished model.
    fn of_objective(metadata: &'a ModelMetadata, output: Output) -> Result<Self> {
        let (objective, n_outputs) = (&*metadata.objective, metadata.intercept.len());
        let step = match (output, objective.task()) {
            (Output::Margin, _) => Step::Nothing,
            (Output::Value, _) if !objective.predicts_class() => Step::Link,
            (Output::Value | Output::Class, Task::Binary) => Step::YesOrNo,
            (Output::Value | Output::Class, Task::Multiclass) => Step::LargestMargin,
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

    /// How many values it gives for a row.
    pub(super) fn n_values(&self) -> usize {
        match &self.step {
            Step::BothProbabilities => 2,
            Step::LargestMargin => 1,
            Step::Intervals(_, slacks) => 3 * slacks.len(),
            Step::Survival(_, times) => times.len(),
            _ => self.n_outputs,
        }
    }

    /// The room that a row needs, first for its margins and then for its values.
    pub(super) fn room(&self) -> usize {
        self.n_values().max(self.n_outputs)
    }

    /// The values of `n_rows` rows, whose margins start a `buffer` that has room for them.
    pub(super) fn apply<'b>(&self, buffer: &'b mut [f32], n_rows: usize) -> &'b [f32] {
        let Self { objective, n_outputs, .. } = *self;
        let margins = &mut buffer[..n_rows * n_outputs];
        match &self.step {
            Step::Nothing => {}
            Step::Link => objective.transform(margins, n_outputs),
            Step::Probabilities => objective.transform_to_probabilities(margins, n_outputs),
            Step::BothProbabilities => {
                objective.transform_to_probabilities(margins, n_outputs);
                for row in (0..n_rows).rev() {
                    (buffer[2 * row], buffer[2 * row + 1]) = (1.0 - buffer[row], buffer[row]);
                }
            }
            Step::YesOrNo => {
                objective.transform_to_probabilities(margins, n_outputs);
                margins.iter_mut().for_each(|yes| *yes = f32::from(*yes > 0.5));
            }
            Step::LargestMargin => {
                for row in 0..n_rows {
                    margins[row] = first_largest(&margins[row * n_outputs..][..n_outputs]) as f32;
                }
            }
            Step::Intervals(rule, slacks) => {
                objective.transform(margins, n_outputs);
                write_intervals(buffer, [n_rows, n_outputs], rule, slacks);
            }
            Step::Survival(curves, times) => {
                for row in (0..n_rows).rev() {
                    let margin = buffer[row];
                    for (chance, &time) in buffer[row * times.len()..].iter_mut().zip(times.iter())
                    {
                        *chance = curves.at(time)(margin) as f32;
                    }
                }
            }
            Step::MedianTime(curves) => margins.iter_mut().for_each(|x| *x = curves.median(*x)),
        }
        &buffer[..n_rows * self.n_values()]
    }

    /// The values of every row, worked out in parallel.
    pub(super) fn all_rows(&self, margins: &Planes<f32>) -> Result<Array2<f32>> {
        let (n_rows, n_values) = (margins.n_rows(), self.n_values());
        let mut values = memory::try_zeroed(n_rows.saturating_mul(n_values))?;
        let block_rows = BLOCK_ROWS.div_ceil(self.n_outputs);
        let blocks = values.par_chunks_mut(block_rows * n_values).enumerate();
        blocks.for_each_init(Vec::new, |buffer, (block_idx, values)| {
            let n_rows = values.len() / n_values;
            buffer.resize(n_rows * self.room(), 0.0);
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
    // Whichever way overwrites only predictions that have been read.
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

fn first_largest(values: &[f32]) -> usize {
    (1..values.len()).fold(0, |best, idx| if values[idx] > values[best] { idx } else { best })
}

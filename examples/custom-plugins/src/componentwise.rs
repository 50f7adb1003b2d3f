//! A booster: componentwise linear boosting.
//!
//! Each round fits a straight line to the gradients on every feature in turn, and keeps only the
//! line that lowers the loss most. A feature that is never chosen stays out of the model, so
//! stopping early selects features.
//!
//! A booster is three types: what is saved in the model file, its parameters, and a trainer.

use std::ops::Range;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::ndarray::ArrayViewMut2;
use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{
    Booster, BoosterTrainer, Capabilities, Capability, Round, SavedBooster, Shape,
};
use hedgerow_core::{Error, Planes, Result, sum_rows};
use serde::{Deserialize, Serialize};

hedgerow_core::register_booster!("componentwise", Componentwise, ComponentwiseParams);

/// What is saved: for each round, a line for each output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Componentwise {
    rounds: Vec<Vec<Line>>,
}

/// `bias + slope * (x - centre)`, where `x` is the value of one feature.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Line {
    feature_idx: u32,
    centre: f32,
    slope: f32,
    bias: f32,
}

impl Line {
    /// The line's value at `x`. A missing or infinite `x` counts as the centre.
    fn at(&self, x: f32) -> f32 {
        if x.is_finite() { self.bias + self.slope * (x - self.centre) } else { self.bias }
    }
}

/// One feature's value in every row, with NaN where it is missing.
fn column(features: &AlignedFeatures<'_>, feature_idx: u32) -> Vec<f32> {
    features.select(&[feature_idx]).reader().read(0..features.n_rows()).to_vec()
}

impl Booster for Componentwise {
    fn n_rounds(&self) -> usize {
        self.rounds.len()
    }

    fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        rounds: Range<usize>,
        mut margins: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        for lines in &self.rounds[rounds] {
            for (line, margins) in lines.iter().zip(margins.columns_mut()) {
                for (margin, x) in margins.into_iter().zip(column(features, line.feature_idx)) {
                    *margin += line.at(x);
                }
            }
        }
        Ok(())
    }

    /// Several workers are supported because every sum goes through `sum_rows`. Jobs that need
    /// anything else, such as categorical features, are refused before the first round.
    fn capabilities(&self) -> Capabilities {
        Capabilities::NONE.with(Capability::RowSplit)
    }

    fn keep_rounds(&mut self, rounds: &[usize]) -> Result<()> {
        self.rounds = rounds.iter().map(|&round| self.rounds[round].clone()).collect();
        Ok(())
    }

    /// A model file may be damaged, so this checks all that `add_margins` relies on.
    fn check(&self, shape: Shape) -> Result<()> {
        let is_valid = |line: &Line| {
            (line.feature_idx as usize) < shape.n_features
                && [line.centre, line.slope, line.bias].iter().all(|value| value.is_finite())
        };
        let is_whole = |lines: &Vec<Line>| lines.len() == shape.n_outputs;
        if self.rounds.iter().all(is_whole) && self.rounds.iter().flatten().all(is_valid) {
            return Ok(());
        }
        Err(Error::model("each round needs a finite line on a known feature for each output"))
    }

    fn trainer(&self, params: &ParamReader, shape: Shape) -> Result<Box<dyn BoosterTrainer>> {
        Ok(Box::new(Trainer { model: self.clone(), params: params.read()?, shape }))
    }
}

/// A linear model to which each round adds the one feature that helps most.
#[derive(ParamSet)]
struct ComponentwiseParams {
    /// The learning rate, which multiplies each round's line.
    #[param(default = 0.3, min = 0, alias = "learning_rate")]
    eta: f64,
    /// The L2 penalty on each round's slope and bias.
    #[param(default = 1.0, above = 0, alias = "reg_lambda")]
    lambda: f64,
}

struct Trainer {
    model: Componentwise,
    params: ComponentwiseParams,
    shape: Shape,
}

impl Trainer {
    /// The line that lowers one output's loss most, by one Newton step.
    fn best_line(&self, round: &Round<'_>, output_idx: usize) -> Result<Line> {
        let ComponentwiseParams { eta, lambda } = self.params;
        let (features, pairs) =
            (AlignedFeatures::as_is(round.data), round.gradients.plane(output_idx));
        let weighted = |row: usize| {
            let weight = f64::from(round.weights.map_or(1.0, |weights| weights[row]));
            [pairs[row].g, pairs[row].h].map(|value| weight * f64::from(value))
        };
        // `sum_rows` is exact and spans the workers, so the model depends on neither them nor the
        // number of threads.
        let [g, h] = sum_rows(pairs.len(), round.context, weighted)?;
        let bias = (-eta * g / (h + lambda)) as f32;

        let (mut best, mut best_gain) =
            (Line { feature_idx: 0, centre: 0.0, slope: 0.0, bias }, 0.0);
        for feature_idx in 0..self.shape.n_features as u32 {
            let values = column(&features, feature_idx);
            let sum_present = |terms: &(dyn Fn(f64, [f64; 2]) -> [f64; 2] + Sync)| {
                sum_rows(values.len(), round.context, |row| match values[row] {
                    x if x.is_finite() => terms(x.into(), weighted(row)),
                    _ => [0.0; 2],
                })
            };
            // Around the hessian-weighted mean, the best slope does not depend on the bias.
            let [hx, h] = sum_present(&|x, [_, h]| [h * x, h])?;
            let centre = if h > 0.0 { hx / h } else { 0.0 };
            let [gx, hxx] =
                sum_present(&|x, [g, h]| [g * (x - centre), h * (x - centre) * (x - centre)])?;
            let slope = -gx / (hxx + lambda);
            if -gx * slope > best_gain {
                best_gain = -gx * slope;
                best =
                    Line { feature_idx, centre: centre as f32, slope: (eta * slope) as f32, bias };
            }
        }
        Ok(best)
    }
}

impl BoosterTrainer for Trainer {
    fn booster(&self) -> &dyn SavedBooster {
        &self.model
    }

    fn boost(&mut self, round: &Round<'_>, margins: &mut Planes<f32>) -> Result<()> {
        let lines = (0..self.shape.n_outputs).map(|output_idx| self.best_line(round, output_idx));
        let lines = lines.collect::<Result<_>>()?;
        self.model.rounds.push(lines);
        // The training loop keeps the margins from round to round, so only the new one is added.
        let new_round = self.model.n_rounds() - 1..self.model.n_rounds();
        self.model.add_margins(&AlignedFeatures::as_is(round.data), new_round, margins.view_mut())
    }
}

//! Coordinate descent with an elastic net (Friedman, Hastie and Tibshirani, 2010).
//!
//! A round takes one Newton step on the bias and then on each chosen feature in turn. With `W` the
//! sum of the row weights, a feature's slope is `A = sum(g x) + lambda W beta` and its curvature is
//! `Q = sum(h x^2) + lambda W`. The step is `-(A +- alpha W) / Q`, stopped where `beta` would cross
//! zero, times `eta`. Each row's gradient then moves by `h x` times the step, so that the next
//! feature sees what is left.
//!
//! Features are visited one after another while the threads share the rows, so the model does not
//! depend on the threads.
//!
//! | Module | Its job |
//! |---|---|
//! | `descent`, `on_device` | The updaters, for the CPU and for a GPU |
//! | `selector` | The order of the features |
//! | `step` | The formula above |
//! | `columns`, `shard` | The CPU's sums over rows |

mod columns;
mod on_device;
mod selector;
mod shard;

use std::ops::Range;

use hedgerow_core::params::{ParamReader, ParamSet};
use hedgerow_core::plugin::{Capabilities, Capability, ColumnSums, LinearUpdater, Margins, Round};
use hedgerow_core::{Context, Result, register_linear_updater, sum_rows};
use smallvec::SmallVec;

use columns::Columns;
use selector::Selector;

register_linear_updater!("coord_descent", Descent);
register_linear_updater!("shotgun", Descent);

/// A feature with less curvature than this is left alone.
const MIN_CURVATURE: f64 = 1e-5;

/// An item for each of some columns. Most steps look at one column, which needs no allocation.
type PerColumn<T> = SmallVec<[T; 1]>;

/// Coordinate descent, one feature at a time and parallel over rows. `shotgun` and `coord_descent`
/// are the same updater.
#[derive(ParamSet)]
struct Descent {
    #[param(flatten)]
    net: ElasticNet,
    /// The order of the features: as given (cyclic), shuffled, drawn at random, by their largest
    /// step, found afresh each time (greedy) or once a round (thrifty).
    feature_selector: Selector,
    /// The features that greedy and thrifty visit in a round; 0 means as many as there are.
    top_k: usize,
    #[param(skip)]
    columns: Option<Box<dyn ColumnSums>>,
}

/// The size of a coordinate's step.
#[derive(ParamSet)]
struct ElasticNet {
    /// The learning rate, which multiplies every step.
    #[param(default = 0.5, min = 0, alias = "learning_rate")]
    eta: f32,
    /// The L2 penalty on coefficients, for each unit of row weight.
    #[param(min = 0, alias = "reg_lambda")]
    lambda: f32,
    /// The L1 penalty on coefficients, for each unit of row weight.
    #[param(min = 0, alias = "reg_alpha")]
    alpha: f32,
    #[param(skip)]
    total_weight: f64,
}

impl ElasticNet {
    /// A feature's step before the learning rate.
    fn step(&self, [g, h]: [f64; 2], coefficient: f32) -> f64 {
        if h < MIN_CURVATURE {
            return 0.0;
        }
        let [lambda, alpha] = [self.lambda, self.alpha].map(|x| f64::from(x) * self.total_weight);
        let beta = f64::from(coefficient);
        let (slope, curvature) = (g + lambda * beta, h + lambda);
        if beta - slope / curvature >= 0.0 {
            (-(slope + alpha) / curvature).max(-beta)
        } else {
            (-(slope - alpha) / curvature).min(-beta)
        }
    }
}

/// One round's pass over one output's coefficients.
struct Pass<'a> {
    net: &'a ElasticNet,
    columns: &'a mut dyn ColumnSums,
    coefficients: &'a mut [f32],
    context: &'a Context,
}

impl Pass<'_> {
    fn n_features(&self) -> usize {
        self.coefficients.len() - 1
    }

    /// The step that each of some features would take now, before the learning rate.
    fn steps(&mut self, features: Range<usize>) -> Result<PerColumn<f64>> {
        let mut sums = PerColumn::from_elem([0.0; 2], features.len());
        self.columns.sums(features.clone(), self.context, &mut sums)?;
        let betas = &self.coefficients[features];
        Ok(sums.into_iter().zip(betas).map(|(sums, &beta)| self.net.step(sums, beta)).collect())
    }

    fn visit(&mut self, feature_idx: usize) -> Result<()> {
        let step = self.steps(feature_idx..feature_idx + 1)?[0];
        self.take(feature_idx, step);
        Ok(())
    }

    /// Takes a step on the bias, which has no penalty.
    fn visit_bias(&mut self) -> Result<()> {
        let bias = self.n_features();
        let mut sums = [[0.0; 2]];
        self.columns.sums(bias..bias + 1, self.context, &mut sums)?;
        let [[g, h]] = sums;
        self.take(bias, if h > 0.0 { -g / h } else { 0.0 });
        Ok(())
    }

    fn take(&mut self, column: usize, step: f64) {
        let step = (f64::from(self.net.eta) * step) as f32;
        if step != 0.0 {
            self.coefficients[column] += step;
            self.columns.shift(column, step);
        }
    }
}

impl LinearUpdater for Descent {
    fn capabilities(&self) -> Capabilities {
        Capabilities::NONE.with(Capability::RowSplit)
    }

    fn update(
        &mut self,
        round: &Round<'_>,
        output_idx: usize,
        coefficients: &mut [f32],
        margins: &mut [f32],
    ) -> Result<Margins> {
        let Round { data, context, .. } = *round;
        if self.net.total_weight == 0.0 {
            if self.top_k > 0 && !self.feature_selector.is_ranked() {
                context.warn("parameter top_k: unused, except by greedy and thrifty");
            }
            [self.net.total_weight] =
                sum_rows(data.n_rows(), context, |row| [data.targets().weight(row)])?;
        }
        let columns = match &mut self.columns {
            Some(columns) => columns,
            none => none.insert(Box::new(Columns::new(data, coefficients.len() - 1, context)?)),
        };
        columns.load(round, output_idx)?;
        let mut pass = Pass { net: &self.net, columns: &mut **columns, coefficients, context };
        pass.visit_bias()?;
        self.feature_selector.visit(&mut pass, self.top_k, round.key.named("features"))?;
        Ok(columns.add_margins(coefficients, margins))
    }

    fn reconfigure(&mut self, params: &ParamReader) -> Result<()> {
        self.apply(params)
    }
}

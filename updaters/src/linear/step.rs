//! The Newton step of one coefficient under an elastic net, and a round's pass of such steps.

use std::ops::Range;

use hedgerow_core::math::MinMax;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::ColumnSums;
use hedgerow_core::{Context, Result};
use smallvec::SmallVec;

/// A feature with less curvature than this is left alone.
const MIN_CURVATURE: f64 = 1e-5;

/// An item for each of some columns. Most steps look at one column, which needs no allocation.
pub(super) type PerColumn<T> = SmallVec<[T; 1]>;

/// The size of a coordinate's step.
#[derive(ParamSet)]
pub(super) struct ElasticNet {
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
    pub(super) total_weight: f64,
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
            (-(slope + alpha) / curvature).larger(-beta)
        } else {
            (-(slope - alpha) / curvature).smaller(-beta)
        }
    }
}

/// One round's pass over one output's coefficients.
pub(super) struct Pass<'a> {
    pub(super) net: &'a ElasticNet,
    pub(super) columns: &'a mut dyn ColumnSums,
    pub(super) coefficients: &'a mut [f32],
    pub(super) context: &'a Context,
}

impl Pass<'_> {
    pub(super) fn n_features(&self) -> usize {
        self.coefficients.len() - 1
    }

    /// The step that each of some features would take now, before the learning rate.
    pub(super) fn steps(&mut self, features: Range<usize>) -> Result<PerColumn<f64>> {
        let mut sums = PerColumn::from_elem([0.0; 2], features.len());
        self.columns.sums(features.clone(), self.context, &mut sums)?;
        let betas = &self.coefficients[features];
        Ok(sums.into_iter().zip(betas).map(|(sums, &beta)| self.net.step(sums, beta)).collect())
    }

    pub(super) fn visit(&mut self, feature_idx: usize) -> Result<()> {
        let mut sums = [[0.0; 2]];
        self.columns.sums(feature_idx..feature_idx + 1, self.context, &mut sums)?;
        self.take(feature_idx, self.net.step(sums[0], self.coefficients[feature_idx]));
        Ok(())
    }

    /// Takes a step on the bias, which has no penalty.
    pub(super) fn visit_bias(&mut self) -> Result<()> {
        let bias = self.n_features();
        let mut sums = [[0.0; 2]];
        self.columns.sums(bias..bias + 1, self.context, &mut sums)?;
        let [[g, h]] = sums;
        self.take(bias, if h > 0.0 { -g / h } else { 0.0 });
        Ok(())
    }

    pub(super) fn take(&mut self, column: usize, step: f64) {
        let step = (f64::from(self.net.eta) * step) as f32;
        if step != 0.0 {
            self.coefficients[column] += step;
            self.columns.shift(column, step);
        }
    }
}

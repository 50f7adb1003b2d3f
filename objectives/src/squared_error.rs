//! Least squares, which predicts the mean of the label.
//!
//! The loss is `(m - y)² / 2`, so `g = m - y` and `h = 1`.

use hedgerow_core::data::Targets;
use hedgerow_core::formula::Formula;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::Number;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::RowLoss;
use hedgerow_core::{Context, Result, register_objective};
use serde::{Deserialize, Serialize};

use crate::positive_weight::PositiveWeight;

register_objective!("reg:squarederror", SquaredError);

/// Regression by least squares: predicts the mean.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct SquaredError {
    #[param(flatten)]
    scale_pos_weight: PositiveWeight,
}

impl SquaredError {
    #[inline(always)]
    fn derivatives<N: Number>(&self, margin: N, label: N) -> [N; 2] {
        self.scale_pos_weight.scale(label, margin - label, N::from(1.0))
    }
}

impl RowLoss for SquaredError {
    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        self.derivatives(margin, label).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| self.derivatives(row.margin, row.label)))
    }

    fn default_metric(&self) -> String {
        "rmse".to_owned()
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        self.scale_pos_weight.base_score(self, targets, context)
    }
}

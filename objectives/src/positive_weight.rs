//! `scale_pos_weight`: a factor on the loss of each row whose label is exactly 1.

use hedgerow_core::data::Targets;
use hedgerow_core::math::Number;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{RowLoss, mean_labels, newton_step};
use hedgerow_core::{Context, Result, sum_rows};
use serde::{Deserialize, Serialize};

/// The extra weight of positive rows.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ParamSet)]
#[serde(transparent)]
pub(crate) struct PositiveWeight {
    /// Multiplies the weight of each row whose label is 1. For unbalanced classes, try the number
    /// of negative rows over the number of positive ones.
    #[param(default = 1.0, min = 0)]
    scale_pos_weight: f32,
}

impl PositiveWeight {
    /// A row's derivatives, with the factor for its label applied.
    #[inline(always)]
    pub(crate) fn scale<N: Number>(self, label: N, g: N, h: N) -> [N; 2] {
        let factor = self.factor(label);
        [g * factor, h * factor]
    }

    /// XGBoost's starting point for a loss that the mean minimises: that mean, or one Newton step
    /// from zero once positive rows are reweighted.
    pub(crate) fn base_score(
        self,
        loss: &impl RowLoss,
        targets: &Targets,
        context: &Context,
    ) -> Result<Vec<f32>> {
        const NEUTRAL_WITHIN: f32 = 1e-6;
        if (self.scale_pos_weight - 1.0).abs() <= NEUTRAL_WITHIN {
            mean_labels(targets, context)
        } else {
            newton_step(loss, targets, context)
        }
    }

    /// The mean of each label column, under both the rows' weights and this one.
    pub(crate) fn mean_labels(self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let mean = |label_idx| {
            let labels = targets.labels().plane(label_idx);
            let [total, weight] = sum_rows(labels.len(), context, |row| {
                let weight = targets.weight(row) * f64::from(self.factor(labels[row]));
                [weight * f64::from(labels[row]), weight]
            })?;
            Ok(if weight > 0.0 { (total / weight) as f32 } else { 0.0 })
        };
        (0..targets.labels().n_outputs()).map(mean).collect()
    }

    #[inline(always)]
    fn factor<N: Number>(self, label: N) -> N {
        N::select(label.equals(1.0), self.scale_pos_weight, 1.0)
    }
}

//! The hinge loss of a support vector machine, which answers yes or no and gives no probability.
//!
//! With `t = 2y - 1` the loss is `max(0, 1 - t m)`. Inside the margin `g = -t`, and `h = 1` stands
//! in for a curvature that is not there. Outside it both are 0.

use hedgerow_core::data::Targets;
use hedgerow_core::formula::Formula;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::Number;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{RowLoss, Task, newton_step};
use hedgerow_core::{Context, Result, register_objective};
use serde::{Deserialize, Serialize};

register_objective!("binary:hinge", Hinge);

/// Two classes, by the hinge loss: predicts 0 or 1, not a probability.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Hinge {}

impl Hinge {
    #[inline(always)]
    fn derivatives<N: Number>(&self, margin: N, label: N) -> [N; 2] {
        let sign = label * 2.0 - 1.0;
        let is_inside = (margin * sign).is_below(1.0);
        [N::select(is_inside, -sign, 0.0), N::select(is_inside, 1.0, 0.0)]
    }
}

impl RowLoss for Hinge {
    const TASK: Task = Task::Binary;
    const LABELS: &'static str = "0 or 1";

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        self.derivatives(margin, label).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| self.derivatives(row.margin, row.label)))
    }

    fn default_metric(&self) -> String {
        "error".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        label == 0.0 || label == 1.0
    }

    /// The heavier class, as in XGBoost.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let steps = newton_step(self, targets, context)?;
        Ok(steps.into_iter().map(|step| self.prediction(step)).collect())
    }

    #[inline(always)]
    fn prediction(&self, margin: f32) -> f32 {
        f32::from(margin > 0.0)
    }
}

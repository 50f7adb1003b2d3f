//! The focal loss, `-(1 - p)^γ ln p`, where `p` is the probability given to the true class.

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::{MinMax, libm, sigmoid};
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Link, RowLoss, Task};

hedgerow_core::register_objective!("binary:focal", Focal);

/// Two classes, with less weight on the rows that are already easy.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize, ParamSet)]
struct Focal {
    /// How strongly easy rows are discounted; 0 gives the logistic loss.
    #[param(default = 2.0, min = 0)]
    focal_gamma: f32,
}

impl RowLoss for Focal {
    const TASK: Task = Task::Binary;
    const LINK: Link = Link::Logit;
    const LABELS: &'static str = "0 or 1";

    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        let (gamma, sign) = (self.focal_gamma, 2.0 * label - 1.0);
        let (p, q) = (sigmoid(sign * margin), sigmoid(-sign * margin));
        let (discount, log) = (libm::powf(q, gamma), libm::logf(p));
        let slope = gamma * p * log - q;
        let curvature = p * (q * (gamma * log + gamma + 1.0) - gamma * slope);
        GradientPair { g: sign * discount * slope, h: (discount * curvature).larger(1e-16) }
    }

    fn default_metric(&self) -> String {
        "brier".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        label == 0.0 || label == 1.0
    }
}

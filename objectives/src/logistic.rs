//! The logistic loss, for labels from 0 to 1. The margin is the log of the odds.
//!
//! With `p = 1 / (1 + e^-m)` the loss is `-y ln p - (1 - y) ln(1 - p)`, so `g = p - y` and
//! `h = p (1 - p)`. The three objectives here grow the same trees from the same start, and differ
//! in what they predict and report.

use hedgerow_core::data::Targets;
use hedgerow_core::formula::Formula;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::math::Number;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Link, RowLoss, Task};
use hedgerow_core::{Context, Result, math, register_objective};
use serde::{Deserialize, Serialize};

use crate::positive_weight::PositiveWeight;

register_objective!("binary:logistic", BinaryLogistic);
register_objective!("binary:logitraw", RawLogistic);
register_objective!("reg:logistic", LogisticRegression);

/// Keeps a row's hessian positive once its probability has rounded to 0 or 1.
const MIN_HESSIAN: f32 = 1e-16;
const LABELS: &str = "a number from 0 to 1";

fn is_probability(label: f32) -> bool {
    (0.0..=1.0).contains(&label)
}

#[inline(always)]
fn derivatives<N: Number>(margin: N, label: N, positive_weight: PositiveWeight) -> [N; 2] {
    let p = math::sigmoid(margin);
    positive_weight.scale(label, p - label, (p * (N::from(1.0) - p)).at_least(MIN_HESSIAN))
}

/// Two classes: predicts the probability of the second.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct BinaryLogistic {
    #[param(flatten)]
    scale_pos_weight: PositiveWeight,
}

impl RowLoss for BinaryLogistic {
    const TASK: Task = Task::Binary;
    const LINK: Link = Link::Logit;
    const LABELS: &'static str = LABELS;

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        derivatives(margin, label, self.scale_pos_weight).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| derivatives(row.margin, row.label, self.scale_pos_weight)))
    }

    fn default_metric(&self) -> String {
        "logloss".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        is_probability(label)
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        self.scale_pos_weight.base_score(self, targets, context)
    }
}

/// Two classes: predicts the log of the odds of the second.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct RawLogistic {
    #[param(flatten)]
    scale_pos_weight: PositiveWeight,
}

impl RowLoss for RawLogistic {
    const TASK: Task = Task::Binary;
    const LABELS: &'static str = LABELS;

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        derivatives(margin, label, self.scale_pos_weight).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| derivatives(row.margin, row.label, self.scale_pos_weight)))
    }

    fn default_metric(&self) -> String {
        "logloss".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        is_probability(label)
    }

    /// The log of the labels' odds. XGBoost starts from their mean, which is no margin.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        let means = self.scale_pos_weight.mean_labels(targets, context)?;
        means.into_iter().map(|mean| Link::Logit.margin(mean)).collect()
    }

    #[inline(always)]
    fn probability(&self, margin: f32) -> f32 {
        math::sigmoid(margin)
    }
}

/// Regression of a proportion, from 0 to 1, by the logistic loss.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct LogisticRegression {
    #[param(flatten)]
    scale_pos_weight: PositiveWeight,
}

impl RowLoss for LogisticRegression {
    const LINK: Link = Link::Logit;
    const LABELS: &'static str = LABELS;

    #[inline(always)]
    fn gradient(&self, margin: f32, label: f32) -> GradientPair {
        derivatives(margin, label, self.scale_pos_weight).into()
    }

    fn formula(&self) -> Option<Formula> {
        Some(Formula::new(|row| derivatives(row.margin, row.label, self.scale_pos_weight)))
    }

    fn default_metric(&self) -> String {
        "rmse".to_owned()
    }

    fn accepts(&self, label: f32) -> bool {
        is_probability(label)
    }

    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>> {
        self.scale_pos_weight.base_score(self, targets, context)
    }
}

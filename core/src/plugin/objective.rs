//! Objectives: what training minimises, and what a margin means.

use std::fmt::Debug;

use super::interval::IntervalRule;
use super::registry::declare_kind;
use crate::data::Targets;
use crate::formula::Formula;
use crate::gradients::GradientPair;
use crate::params::{ParamDoc, ParamReader};
use crate::random::RandomKey;
use crate::survival::SurvivalLaw;
use crate::{Context, Params, Planes, Result};

/// The learning task of a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// A number for each output.
    Regression,
    /// Yes or no for each output.
    Binary,
    /// One class of several, with an output for each.
    Multiclass,
    /// The order of the rows within each query.
    Ranking,
    /// The time until an event, which for some rows is known only in part.
    Survival,
}

/// What a survival model's higher prediction says of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RiskDirection {
    /// A higher prediction means an earlier event, as with a hazard.
    HigherIsSooner,
    /// A higher prediction means a later event, as with a time.
    HigherIsLater,
}

/// What an objective is given each round.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct GradientJob<'a> {
    /// The model's output so far, before the link.
    pub margins: &'a Planes<f32>,
    /// The rows' labels and weights.
    pub targets: &'a Targets,
    /// This round's random numbers.
    pub key: RandomKey,
    /// The other workers, and where this one's rows start.
    pub context: &'a Context,
}

impl<'a> GradientJob<'a> {
    /// A job for these margins and targets.
    pub fn new(
        margins: &'a Planes<f32>,
        targets: &'a Targets,
        key: RandomKey,
        context: &'a Context,
    ) -> Self {
        Self { margins, targets, key, context }
    }
}

/// A loss. If each row's loss depends on that row alone, [`RowLoss`](super::RowLoss) is less to
/// write. Register it with [`register_objective!`](crate::register_objective).
///
/// The struct is saved in the model, so that predictions go through the same link after loading.
pub trait Objective: Debug + Send + Sync {
    /// The learning task.
    fn task(&self) -> Task;

    /// The metric to report when the user names none.
    fn default_metric(&self) -> String;

    /// The [`default_metric`](Self::default_metric) with any suffix that is needed to compute it
    /// but is left out of its reported name.
    fn default_metric_in_full(&self) -> String {
        self.default_metric()
    }

    /// For a survival model, what a higher prediction means.
    fn risk_direction(&self) -> Option<RiskDirection> {
        None
    }

    /// For a survival model, how a margin decides a row's survival curve.
    fn survival_law(&self) -> Option<SurvivalLaw> {
        None
    }

    /// The form of the objective's prediction intervals, if it supports them. By default, a
    /// regression's have one width for every row.
    fn interval_rule(&self) -> Option<IntervalRule> {
        (self.task() == Task::Regression).then(IntervalRule::default)
    }

    /// Values for other plugins' parameters, used where the user gives none.
    fn param_defaults(&self) -> Params {
        Params::new()
    }

    /// Sets whatever depends on the training data, once, before a new model's first round.
    /// `n_classes` is the number of class names, if the labels were text.
    fn prepare(
        &mut self,
        targets: &Targets,
        n_classes: Option<usize>,
        context: &Context,
    ) -> Result<()> {
        let _ = (targets, n_classes, context);
        Ok(())
    }

    /// How many margins a row has, given how many labels it has.
    fn n_outputs(&self, n_labels: usize) -> usize {
        n_labels
    }

    /// Refuses labels outside the loss's domain, in training or validation data.
    fn check_labels(&self, targets: &Targets) -> Result<()>;

    /// The best constant for each output over all workers, on the scale of `base_score`.
    fn base_score(&self, targets: &Targets, context: &Context) -> Result<Vec<f32>>;

    /// The margins that a `base_score`, which has one item for each output, stands for.
    fn link(&self, base_score: &[f32]) -> Result<Vec<f32>>;

    /// Whether [`gradients`](Self::gradients) applies the row weights itself. If not, they are
    /// applied later in `f64`, which is more exact.
    fn applies_weights(&self) -> bool {
        false
    }

    /// Writes the derivatives of the loss for every row and output.
    fn gradients(&mut self, job: &GradientJob<'_>, out: &mut Planes<GradientPair>) -> Result<()>;

    /// What [`gradients`](Self::gradients) computes, to the bit, as a formula. With one, a GPU keeps
    /// the margins and computes the gradients itself.
    fn formula(&self) -> Option<Formula> {
        None
    }

    /// Turns margins into predictions. `values` holds whole rows of `n_outputs`.
    fn transform(&self, values: &mut [f32], n_outputs: usize);

    /// Turns margins into what metrics should see.
    fn transform_for_metrics(&self, values: &mut [f32], n_outputs: usize) {
        self.transform(values, n_outputs);
    }

    /// For a classifier, turns margins into probabilities. The predicted class is the most probable
    /// one.
    fn transform_to_probabilities(&self, values: &mut [f32], n_outputs: usize) {
        self.transform(values, n_outputs);
    }

    /// Whether a row's predicted value is its class, in place of the transformed margins.
    fn predicts_class(&self) -> bool {
        false
    }
}

/// An [`Objective`] with a name, as a model holds it. Registering one implements this.
#[typetag::serde]
pub trait SavedObjective: Objective {
    /// The name that it is registered under.
    fn name(&self) -> &'static str;

    /// The objective's parameters, with their current values as the defaults.
    fn params(&self) -> Vec<ParamDoc>;

    #[doc(hidden)]
    fn reconfigure(&mut self, params: &ParamReader) -> Result<()>;

    #[doc(hidden)]
    fn check_params(&self) -> Result<()>;

    #[doc(hidden)]
    fn clone_box(&self) -> Box<dyn SavedObjective>;
}

declare_kind!(SavedObjective, "objective", "objective");

impl Clone for Box<dyn SavedObjective> {
    fn clone(&self) -> Self {
        self.clone_box()
    }
}

/// Registers an [`Objective`](crate::plugin::Objective): `register_objective!("reg:huber",
/// Huber);`.
///
/// The type also derives `Clone`, `Serialize`, `Deserialize` and `ParamSet`. The name is written
/// into model files, so it must not change.
#[macro_export]
macro_rules! register_objective {
    ($name:literal, $type:ty) => {
        $crate::__register!(SavedObjective, $name, $type);

        const _: () = {
            use $crate::__private::typetag;
            use $crate::params::{ParamDoc, ParamReader, ParamSet};
            use $crate::plugin::SavedObjective;

            #[typetag::serde(name = $name)]
            impl SavedObjective for $type {
                fn name(&self) -> &'static str {
                    $name
                }

                fn params(&self) -> Vec<ParamDoc> {
                    let mut docs = Vec::new();
                    ParamSet::describe(self, &mut docs);
                    docs
                }

                fn reconfigure(&mut self, params: &ParamReader) -> $crate::Result<()> {
                    ParamSet::apply(self, params)
                }

                fn check_params(&self) -> $crate::Result<()> {
                    ParamSet::check(self)
                }

                fn clone_box(&self) -> Box<dyn SavedObjective> {
                    Box::new(self.clone())
                }
            }
        };
    };
}

//! Everything in a model except its booster.

use std::collections::BTreeMap;

use hedgerow_support::{limits, threads};
use serde::{Deserialize, Serialize};

use super::constraints::Constraints;
use super::held_out::HeldOutScores;
use crate::data::{LevelType, Schema, Targets};
use crate::plugin::{SavedObjective, Shape, Task};
use crate::survival::BaselineHazard;
use crate::{Error, Planes, Result};

/// Everything in a [`Model`](crate::Model) except its booster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelMetadata {
    /// The features and classes.
    pub schema: Schema,
    /// The objective, with whatever it has learned.
    pub objective: Box<dyn SavedObjective>,
    pub(super) n_labels: usize,
    pub(super) base_score: Vec<f32>,
    /// `base_score` as margins, or zeros if the model has an offset.
    pub(super) intercept: Vec<f32>,
    pub(super) attributes: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) baseline: Option<BaselineHazard>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) intervals: Option<Intervals>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) class_sets: Option<ClassSets>,
    /// The rounds that the baseline hazard, intervals or sets were fitted to, unless that is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) n_fitted_rounds: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) best_round: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_offset: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) held_out_scores: Option<HeldOutScores>,
    /// The constraints that training has kept to.
    #[serde(default, skip_serializing_if = "Constraints::is_empty")]
    pub constraints: Constraints,
}

/// The result of conformal calibration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Intervals {
    pub(super) coverage: f64,
    /// The slack of each label.
    pub(super) slacks: Vec<f64>,
}

/// The result of a classifier's conformal calibration.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ClassSets {
    pub(super) coverage: f64,
    /// A class that is at least this likely is in a row's set.
    pub(super) least_probability: f32,
}

impl ModelMetadata {
    /// The metadata of an untrained model. `intercept` is `base_score` as margins.
    pub fn new(
        schema: Schema,
        objective: Box<dyn SavedObjective>,
        n_labels: usize,
        base_score: Vec<f32>,
        intercept: Vec<f32>,
    ) -> Self {
        Self {
            schema,
            objective,
            n_labels,
            base_score,
            intercept,
            attributes: BTreeMap::new(),
            baseline: None,
            intervals: None,
            class_sets: None,
            n_fitted_rounds: None,
            best_round: None,
            has_offset: false,
            held_out_scores: None,
            constraints: Constraints::default(),
        }
    }

    /// Records that training starts from base margins, and zeroes the intercept, which they
    /// replace.
    pub fn enable_offset(&mut self) {
        self.has_offset = true;
        self.intercept.fill(0.0);
    }

    /// Whether one booster gives the same margins with this as with `other`.
    pub fn predicts_as(&self, other: &Self) -> bool {
        self.schema == other.schema && self.intercept == other.intercept
    }

    /// The size of the booster's input and output.
    pub fn shape(&self) -> Shape {
        let n_features = self.schema.n_features() + self.schema.date_parts().len();
        Shape { n_features, n_outputs: self.intercept.len() }
    }

    /// The margins of some rows before the first round.
    pub fn starting_margins(&self, targets: &Targets) -> Result<Planes<f32>> {
        let n_outputs = self.intercept.len();
        match targets.base_margin() {
            Some(margins) if margins.n_outputs() == n_outputs => Ok(margins.clone()),
            Some(margins) => Err(Error::data(format!(
                "base_margin has {} values a row; the model has {n_outputs} outputs",
                margins.n_outputs()
            ))),
            None => {
                let mut margins =
                    Planes::zeros_within(targets.n_rows(), n_outputs, targets.budget())?;
                for (output_idx, &intercept) in self.intercept.iter().enumerate() {
                    threads::fill(margins.plane_mut(output_idx), intercept);
                }
                Ok(margins)
            }
        }
    }

    /// Checks that some data's labels are of the kind that the model is for.
    pub fn check_labels(&self, targets: &Targets) -> Result<()> {
        let (n_given, n_labels) = (targets.labels().n_outputs(), self.n_labels);
        // Survival times may come as bounds, with or without labels beside them.
        if n_given != n_labels && self.objective.task() != Task::Survival {
            return Err(Error::data(format!(
                "got {n_given} label columns; the model has {n_labels}"
            )));
        }
        self.objective.check_labels(targets)
    }

    /// Checks that the schema, objective, intercept and fitted state agree with one another.
    pub fn check(&self) -> Result<()> {
        self.schema.check()?;
        self.objective.check_params()?;
        limits::check("label columns", self.n_labels, limits::MAX_OUTPUTS)?;
        let n_outputs = self.objective.n_outputs(self.n_labels);
        check_classes(&*self.objective, n_outputs, &self.schema)?;
        let is_valid =
            |values: &[f32]| values.len() == n_outputs && values.iter().all(|x| x.is_finite());
        if n_outputs == 0 || !is_valid(&self.base_score) || !is_valid(&self.intercept) {
            return Err(Error::model(format!(
                "the objective has {n_outputs} outputs, but the intercept is {:?}",
                self.base_score
            )));
        }
        self.baseline.iter().try_for_each(BaselineHazard::check)?;
        self.class_sets.iter().try_for_each(|sets| sets.check(self))?;
        self.intervals.iter().try_for_each(|intervals| intervals.check(self))
    }
}

/// Checks that an objective can have `n_outputs`, and can tell a schema's classes apart.
pub fn check_classes(
    objective: &dyn SavedObjective,
    n_outputs: usize,
    schema: &Schema,
) -> Result<()> {
    limits::check("outputs", n_outputs, limits::MAX_OUTPUTS)?;
    let Some(n_classes) = schema.classes().map(<[String]>::len) else { return Ok(()) };
    let problem = match objective.task() {
        Task::Binary if n_classes == 2 && n_outputs == 1 => return Ok(()),
        Task::Multiclass if n_classes == n_outputs => return Ok(()),
        Task::Binary => format!("tells two classes apart, but the labels have {n_classes}"),
        Task::Multiclass => {
            format!("is set for {n_outputs} classes, but the labels have {n_classes}")
        }
        _ if schema.class_type() == LevelType::Text => {
            "needs numeric labels, but these are text".to_owned()
        }
        _ => "needs numeric labels, but these are classes".to_owned(),
    };
    Err(Error::param("objective", format!("{} {problem}", objective.name())))
}

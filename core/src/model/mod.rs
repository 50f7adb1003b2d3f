//! A trained model.

mod average;
mod conclude;
mod constraints;
mod evaluate;
mod explain;
mod file;
mod finish;
pub mod foreign;
mod importance;
mod intervals;
mod predict;
mod rounds;
mod row;

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub use constraints::Constraints;
pub use evaluate::{NamedMetric, named_metrics};
pub use importance::Importance;
pub use predict::{BatchPredictor, Output, PredictOptions};
pub use row::RowPredictor;

use crate::data::{LevelType, Schema, Targets};
use crate::plugin::{SavedBooster, SavedObjective, Shape, Task};
use crate::survival::BaselineHazard;
use crate::{Error, Planes, Result};
use hedgerow_support::{limits, threads};
use intervals::Intervals;

/// All that prediction needs: the schema, the objective, the intercept and the booster.
///
/// It is a function of the rows, the parameters and the seed. It records nothing of threads,
/// hardware, times or paths.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) metadata: ModelMetadata,
    pub(crate) booster: Box<dyn SavedBooster>,
}

/// A model but for its booster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelMetadata {
    /// The features and classes.
    pub schema: Schema,
    /// The objective, with whatever it has learned.
    pub objective: Box<dyn SavedObjective>,
    pub(crate) n_labels: usize,
    pub(crate) base_score: Vec<f32>,
    /// `base_score` as margins, or zeros if the model has an offset.
    pub(crate) intercept: Vec<f32>,
    pub(crate) attributes: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    baseline: Option<BaselineHazard>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    intervals: Option<Intervals>,
    /// The rounds that the baseline hazard or the intervals were fitted to, unless that is all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    n_fitted_rounds: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    best_round: Option<usize>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_offset: bool,
    #[serde(default, skip_serializing_if = "Constraints::is_empty")]
    /// The constraints that training has kept to.
    pub constraints: Constraints,
}

impl Model {
    /// A model of these parts, which must have one [shape](ModelMetadata::shape).
    pub fn from_parts(metadata: ModelMetadata, booster: Box<dyn SavedBooster>) -> Self {
        Self { metadata, booster }
    }

    /// Takes it apart, as [`from_parts`](Self::from_parts) puts it together.
    pub fn into_parts(self) -> (ModelMetadata, Box<dyn SavedBooster>) {
        (self.metadata, self.booster)
    }

    /// All of it but its booster.
    pub fn metadata(&self) -> &ModelMetadata {
        &self.metadata
    }

    /// The features and classes that it was trained on.
    pub fn schema(&self) -> &Schema {
        &self.metadata.schema
    }

    /// Its objective.
    pub fn objective(&self) -> &dyn SavedObjective {
        &*self.metadata.objective
    }

    /// Its booster, which holds the trees.
    pub fn booster(&self) -> &dyn SavedBooster {
        &*self.booster
    }

    /// The number of rounds trained.
    pub fn n_rounds(&self) -> usize {
        self.booster.n_rounds()
    }

    /// The number of margins for each row.
    pub fn n_outputs(&self) -> usize {
        self.metadata.intercept.len()
    }

    /// The prediction from which every row starts, for each output, unless the model
    /// [has an offset](Self::has_offset).
    pub fn base_score(&self) -> &[f32] {
        &self.metadata.base_score
    }

    /// Whether it was trained with base margins. A row that is given none then starts from 0.
    pub fn has_offset(&self) -> bool {
        self.metadata.has_offset
    }

    /// The class whose probability a binary model predicts, if its classes have names.
    pub fn positive_class(&self) -> Option<&str> {
        let classes =
            self.schema().classes().filter(|_| self.objective().task() == Task::Binary)?;
        classes.last().map(String::as_str)
    }

    /// Notes that are saved with the model, such as `best_iteration`.
    pub fn attributes(&self) -> &BTreeMap<String, String> {
        &self.metadata.attributes
    }

    /// The notes, to change. This leaves the [best round](Self::best_round) as it is.
    pub fn attributes_mut(&mut self) -> &mut BTreeMap<String, String> {
        &mut self.metadata.attributes
    }

    /// Gives the features these names, or none. They may count the columns that were
    /// [left out](Schema::left_out).
    pub fn rename_features(&mut self, names: Option<Vec<String>>) -> Result<()> {
        let mut schema = self.metadata.schema.clone();
        schema.rename(names);
        self.set_schema(schema)
    }

    /// Gives it another schema, which must suit its features and its objective.
    pub fn set_schema(&mut self, schema: Schema) -> Result<()> {
        let metadata = ModelMetadata { schema, ..self.metadata.clone() };
        metadata.check()?;
        self.booster.check(metadata.shape())?;
        self.metadata = metadata;
        Ok(())
    }

    /// For a file that does not record it.
    fn infer_one_based(&mut self) {
        if foreign::looks_one_based(self) {
            self.metadata.schema = self.metadata.schema.clone().with_one_based(true);
        }
    }

    /// A model of every `step`th of these rounds, with the same intercept. What early stopping noted
    /// is left out, and so are a baseline hazard and intervals unless every round is kept.
    pub fn slice(&self, rounds: Range<usize>, step: usize) -> Result<Self> {
        let (name, n_rounds) = (self.booster.name(), self.n_rounds());
        if !self.booster.has_separate_rounds() {
            return Err(Error::model(format!("a {name} model's rounds cannot be sliced")));
        }
        if rounds.is_empty() || rounds.end > n_rounds || step == 0 {
            return Err(Error::model(format!(
                "asked for rounds {rounds:?} in steps of {step}; expected at least one of the \
                 model's {n_rounds}, in steps of at least 1"
            )));
        }
        let mut model = self.clone();
        model.booster.keep_rounds(&rounds.step_by(step).collect::<Vec<_>>())?;
        model.forget_best();
        if model.n_rounds() < n_rounds {
            model.forget_fit();
        }
        Ok(model)
    }

    /// Checks a model that was read from a file, so that nothing later need fail on it.
    fn check(&self) -> Result<()> {
        self.metadata.check()?;
        let n_rounds = self.n_rounds();
        if self.metadata.best_round >= Some(n_rounds)
            || self.metadata.n_fitted_rounds > Some(n_rounds)
        {
            return Err(Error::model(format!("it refers to a round past its {n_rounds}")));
        }
        self.booster.check(self.metadata.shape())
    }
}

impl ModelMetadata {
    /// That of a model of no rounds. `intercept` is `base_score` as margins.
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
            n_fitted_rounds: None,
            best_round: None,
            has_offset: false,
            constraints: Constraints::default(),
        }
    }

    /// Notes that training starts from base margins. Its trees then owe nothing to the intercept.
    pub fn note_offset(&mut self) {
        self.has_offset = true;
        self.intercept.fill(0.0);
    }

    /// The size of the input and the output.
    pub fn shape(&self) -> Shape {
        Shape { n_features: self.schema.n_features(), n_outputs: self.intercept.len() }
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

    /// Checks that its parts agree with one another.
    pub fn check(&self) -> Result<()> {
        self.schema.check()?;
        self.objective.check_params()?;
        limits::check("label columns", self.n_labels, limits::MAX_OUTPUTS)?;
        let n_outputs = self.objective.n_outputs(self.n_labels);
        check_classes(&*self.objective, n_outputs, &self.schema)?;
        let is_sound =
            |values: &[f32]| values.len() == n_outputs && values.iter().all(|x| x.is_finite());
        if n_outputs == 0 || !is_sound(&self.base_score) || !is_sound(&self.intercept) {
            return Err(Error::model(format!(
                "the objective has {n_outputs} outputs, but the intercept is {:?}",
                self.base_score
            )));
        }
        self.baseline.iter().try_for_each(BaselineHazard::check)?;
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

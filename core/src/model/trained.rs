//! The `Model` type: its parts, their accessors, and the checks that keep them consistent.

use std::collections::BTreeMap;
use std::ops::Range;

use super::constraints::Constraints;
use super::held_out::HeldOutScores;
use super::metadata::ModelMetadata;
use crate::data::Schema;
use crate::plugin::{SavedBooster, SavedObjective, Structure, Task};
use crate::{Error, Result};

/// All that prediction needs: the schema, the objective, the intercept and the booster.
///
/// A model depends only on the rows, the parameters and the seed. It records nothing about threads,
/// hardware, times or paths.
#[derive(Clone, Debug)]
pub struct Model {
    pub(super) metadata: ModelMetadata,
    pub(super) booster: Box<dyn SavedBooster>,
}

impl Model {
    /// A model of these parts, which must have one [shape](ModelMetadata::shape).
    pub fn from_parts(metadata: ModelMetadata, booster: Box<dyn SavedBooster>) -> Self {
        Self { metadata, booster }
    }

    /// The inverse of [`from_parts`](Self::from_parts).
    pub fn into_parts(self) -> (ModelMetadata, Box<dyn SavedBooster>) {
        (self.metadata, self.booster)
    }

    /// Everything but the booster.
    pub fn metadata(&self) -> &ModelMetadata {
        &self.metadata
    }

    /// The features and classes that the model was trained on.
    pub fn schema(&self) -> &Schema {
        &self.metadata.schema
    }

    /// The objective.
    pub fn objective(&self) -> &dyn SavedObjective {
        &*self.metadata.objective
    }

    /// The booster, which holds the trees or coefficients.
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

    /// The margin from which a row with no base margin starts, for each output.
    pub fn intercept(&self) -> &[f32] {
        &self.metadata.intercept
    }

    /// Whether the model was trained with base margins. If so, a row that has none starts from 0.
    pub fn has_offset(&self) -> bool {
        self.metadata.has_offset
    }

    /// The class whose probability a binary model predicts, if its classes have names.
    pub fn positive_class(&self) -> Option<&str> {
        let classes =
            self.schema().classes().filter(|_| self.objective().task() == Task::Binary)?;
        classes.last().map(String::as_str)
    }

    /// String attributes that are saved with the model, such as `best_iteration`.
    pub fn attributes(&self) -> &BTreeMap<String, String> {
        &self.metadata.attributes
    }

    /// The attributes, mutably. Changes made here do not affect the [best round](Self::best_round).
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

    /// Replaces the schema. The new one must suit the booster and the objective.
    pub fn set_schema(&mut self, schema: Schema) -> Result<()> {
        let metadata = ModelMetadata { schema, ..self.metadata.clone() };
        metadata.check()?;
        self.check_has_trees_for(&metadata.schema)?;
        self.booster.check(metadata.shape())?;
        self.metadata = metadata;
        Ok(())
    }

    fn check_has_trees_for(&self, schema: &Schema) -> Result<()> {
        match schema.date_parts().is_empty()
            || matches!(self.booster.structure(), Structure::Trees(_))
        {
            true => Ok(()),
            false => Err(Error::model("only trees can use the parts of dates")),
        }
    }

    /// The scores that the model keeps, if any.
    pub fn held_out_scores(&self) -> Option<&HeldOutScores> {
        self.metadata.held_out_scores.as_ref()
    }

    /// Has the model keep `scores` until its rounds change. Only the native format saves them.
    pub fn set_held_out_scores(&mut self, mut scores: Option<HeldOutScores>) {
        for set in scores.iter_mut().flat_map(|kept| &mut kept.sets) {
            let curves = set.curves.iter_mut().flat_map(|(_, curve)| curve);
            let values = set.scores.iter_mut().map(|(_, score)| score).chain(curves);
            values.for_each(|value| *value = crate::math::with_canonical_nan(*value));
        }
        self.metadata.held_out_scores = scores;
    }

    /// The constraints that the model was trained under. They are the defaults for continued
    /// training.
    pub fn constraints(&self) -> &Constraints {
        &self.metadata.constraints
    }

    /// Sets the default constraints for continued training. Existing trees do not change.
    pub fn set_constraints(&mut self, constraints: Constraints) -> Result<()> {
        let n_features = self.schema().n_features();
        let is_unknown = |&idx: &u32| idx as usize >= n_features;
        if constraints.monotone.len() > n_features
            || constraints.interaction.iter().flatten().any(is_unknown)
        {
            let problem = format!("the constraints are about more than its {n_features} features");
            return Err(Error::model(problem));
        }
        self.metadata.constraints = constraints;
        Ok(())
    }

    /// A model of every `step`th of these rounds, with the same intercept. The early-stopping
    /// attributes are dropped, and so are the baseline hazard and intervals unless every round is
    /// kept.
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
            model.clear_fitted_state();
        }
        Ok(model)
    }

    /// Validates a model that was read from a file, so that prediction can trust it.
    pub(super) fn check(&self) -> Result<()> {
        self.metadata.check()?;
        self.check_has_trees_for(self.schema())?;
        let n_rounds = self.n_rounds();
        if self.metadata.best_round >= Some(n_rounds)
            || self.metadata.n_fitted_rounds > Some(n_rounds)
        {
            return Err(Error::model(format!("it refers to a round past its {n_rounds}")));
        }
        self.booster.check(self.metadata.shape())
    }
}

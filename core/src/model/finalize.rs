//! The *fitted state* of a model: its baseline hazard, [intervals](super::intervals) and sets of
//! classes. It is estimated after the last round, and is valid only for the rounds that it was fitted to.

use std::ops::Range;

use super::metadata::ModelMetadata;
use super::trained::Model;
use crate::data::DatePart;
use crate::survival::{BaselineHazard, SurvivalCurves, SurvivalLaw};
use crate::{Context, Dataset, Error, Result};

const NO_BASELINE: &str = "the model has no baseline hazard, which survival curves need; `hedgerow \
    train DATA --from MODEL --rounds 0` estimates one from the training data, and only the \
    .hedgerow format keeps it";

impl Model {
    /// Completes a trained model: estimates its baseline hazard on the training `data`, if the
    /// objective needs one.
    pub fn finalize(&mut self, data: &Dataset<'_>, context: &Context) -> Result<()> {
        if self.metadata.needs_baseline() {
            let (margins, targets) = (self.training_margins(data)?, data.targets());
            self.metadata.baseline =
                Some(BaselineHazard::breslow(margins.plane(0), targets, context)?);
            self.set_fitted_rounds(self.default_rounds());
        }
        Ok(())
    }

    /// Drops the baseline hazard, the intervals and the held-out scores. Any change to the rounds
    /// makes them invalid.
    pub fn clear_fitted_state(&mut self) {
        (self.metadata.held_out_scores, self.metadata.class_sets) = (None, None);
        (self.metadata.baseline, self.metadata.intervals, self.metadata.n_fitted_rounds) =
            (None, None, None);
    }

    pub(super) fn set_fitted_rounds(&mut self, rounds: Range<usize>) {
        self.metadata.n_fitted_rounds = (rounds.end < self.n_rounds()).then_some(rounds.end);
    }

    /// The rounds that the baseline hazard or intervals were fitted to, if the model has either.
    pub(super) fn fitted_rounds(&self) -> Option<Range<usize>> {
        self.metadata
            .fit_name()
            .map(|_| 0..self.metadata.n_fitted_rounds.unwrap_or(self.n_rounds()))
    }

    /// The baseline hazard of a Cox model that hedgerow trained.
    pub fn baseline_hazard(&self) -> Option<&BaselineHazard> {
        self.metadata.baseline.as_ref()
    }

    /// The survival curve of each margin, or an error that says why the model has none.
    pub fn survival_curves(&self) -> Result<SurvivalCurves> {
        self.metadata.survival_curves()
    }

    /// The warning for saving this model in [another library's format](Self::is_foreign_path), if
    /// that would lose something or change its input.
    pub fn export_warning(&self) -> Option<String> {
        let loss =
            |what| format!("the model is saved without its {what}, which only .hedgerow can hold");
        let schema = self.schema();
        let name = |part: &DatePart| {
            format!("the {} of {}", part.field, schema.describe_feature(part.feature_idx))
        };
        let parts: Vec<String> = schema.date_parts().iter().map(name).collect();
        let dates = (!parts.is_empty()).then(|| {
            format!(
                "hedgerow and ONNX work out {}; XGBoost needs them as further columns",
                parts.join(", ")
            )
        });
        self.metadata
            .fit_name()
            .map(loss)
            .into_iter()
            .chain(dates)
            .reduce(|a, b| format!("{a}; {b}"))
    }

    /// Fails if the baseline hazard or the intervals were fitted to other rounds than `rounds`.
    pub(super) fn check_fit_holds_for(&self, rounds: &Range<usize>) -> Result<()> {
        match self.metadata.fit_name().zip(self.fitted_rounds()) {
            Some((what, fitted)) if *rounds != fitted => {
                let which = if fitted.end == self.n_rounds() { "all" } else { "the first" };
                Err(Error::model(format!(
                    "asked for rounds {rounds:?}, but the model's {what} came from {which} {}; use \
                     them all, or train a model of those rounds",
                    fitted.end
                )))
            }
            _ => Ok(()),
        }
    }
}

impl ModelMetadata {
    fn needs_baseline(&self) -> bool {
        matches!(self.objective.survival_law(), Some(SurvivalLaw::ProportionalHazards))
    }

    fn fit_name(&self) -> Option<&'static str> {
        let baseline = self.baseline.as_ref().map(|_| "baseline hazard");
        let sets = self.class_sets.as_ref().map(|_| "sets of classes");
        baseline.or(self.intervals.as_ref().map(|_| "prediction intervals")).or(sets)
    }

    pub(super) fn survival_curves(&self) -> Result<SurvivalCurves> {
        match self.objective.survival_law().filter(|_| self.intercept.len() == 1) {
            Some(SurvivalLaw::AcceleratedFailureTime(likelihood)) => {
                Ok(SurvivalCurves::AcceleratedFailureTime(likelihood))
            }
            Some(SurvivalLaw::ProportionalHazards) => {
                let baseline = self.baseline.clone().ok_or_else(|| Error::model(NO_BASELINE))?;
                Ok(SurvivalCurves::ProportionalHazards(baseline))
            }
            None => {
                let name = self.objective.name();
                Err(Error::model(format!("a model of {name} has no survival curves")))
            }
        }
    }
}

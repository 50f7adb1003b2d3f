//! Split conformal prediction intervals.
//!
//! A held-out row's score is its *slack*: how far its interval must widen to hold its label. The
//! objective's [`IntervalRule`] defines that.

use std::ops::Range;

use hedgerow_support::threads;
use rayon::prelude::*;

use super::conformal::conformal_quantile;
use super::evaluate::transformed;
use super::metadata::{ClassSets, Intervals, ModelMetadata};
use super::options::PredictOptions;
use super::trained::Model;
use crate::data::{AlignedFeatures, Targets};
use crate::plugin::{IntervalRule, Task};
use crate::{Context, Dataset, Error, Planes, Result};

impl Model {
    /// Calibrates prediction intervals on `held_out` rows that the model was not trained on, to
    /// contain a fraction `coverage` of the labels, such as 0.9. They are saved with the model, and
    /// [`Output::Interval`](super::Output::Interval) predicts them. A classifier gets sets of
    /// classes instead, which [`Output::ClassSet`](super::Output::ClassSet) predicts.
    ///
    /// Only the threads and warnings of `options` are used.
    pub fn calibrate_intervals(
        &mut self,
        held_out: &Dataset<'_>,
        coverage: f64,
        options: &PredictOptions,
    ) -> Result<()> {
        self.metadata.check_can_calibrate(coverage)?;
        let held_out = &*held_out.with_offsets_of(self.schema(), &options.warnings)?;
        let (rounds, targets) =
            (self.rounds_for(options, false)?, held_out.targets_for(self.schema())?);
        if rounds.len() < self.n_rounds() && rounds != self.default_rounds() {
            return Err(Error::model("intervals are for all of a model's rounds; slice it first"));
        }
        let context = held_out.context().with_warnings(options.warnings.clone());
        threads::install(options.n_threads, || {
            let features = AlignedFeatures::new(held_out, self.schema(), &options.warnings)?;
            let margins = self.margins(&features, rounds.clone(), &targets)?;
            self.calibrate_on_margins(&margins, rounds, &targets, coverage, &context)
        })
    }

    /// As [`calibrate_intervals`](Self::calibrate_intervals), from the `margins` that `rounds`
    /// give all workers' rows. Every worker must call this together.
    pub fn calibrate_on_margins(
        &mut self,
        margins: &Planes<f32>,
        rounds: Range<usize>,
        targets: &Targets,
        coverage: f64,
        context: &Context,
    ) -> Result<()> {
        self.metadata.check_can_calibrate(coverage)?;
        self.metadata.check_labels(targets)?;
        if self.metadata.predicts_one_class() {
            let sets = ClassSets::calibrate(&self.metadata, margins, targets, coverage, context)?;
            self.metadata.class_sets = Some(sets);
            self.set_fitted_rounds(rounds);
            return Ok(());
        }
        let (rule, n_outputs) = (self.metadata.interval_rule()?, self.n_outputs());
        let predictions = transformed(margins, |rows, n| self.objective().transform(rows, n))?;
        let slack_of_label = |label_idx| {
            let rows = predictions.chunks_exact(n_outputs).zip(targets.labels().plane(label_idx));
            let rows = rows.enumerate().map(|(row, (predictions, &label))| {
                let [prediction, low, high] = rule.core(predictions, label_idx);
                [prediction, low, high, label, targets.weight(row) as f32]
            });
            let mut rows = context.gather_rows(rows.collect())?;
            rows.retain(|row| row[4] > 0.0);
            ModelMetadata::check_calibration_rows(rows.len(), coverage)?;
            let needs = rows.into_par_iter().map(|[prediction, low, high, label, weight]| {
                [rule.slack_for([prediction, low, high], label), weight.into()]
            });
            Ok(conformal_quantile(needs.collect(), coverage))
        };
        let slacks = (0..self.metadata.n_labels).map(slack_of_label).collect::<Result<_>>()?;
        let intervals = Intervals { coverage, slacks };
        intervals.check(&self.metadata)?;
        self.metadata.intervals = Some(intervals);
        self.set_fitted_rounds(rounds);
        Ok(())
    }

    /// The target coverage of the prediction intervals, if the model has any.
    pub fn interval_coverage(&self) -> Option<f64> {
        self.metadata.intervals.as_ref().map(|intervals| intervals.coverage)
    }
}

impl ModelMetadata {
    /// Fails if the objective has neither intervals nor sets of classes, or `coverage` is not
    /// strictly between 0 and 1.
    pub fn check_can_calibrate(&self, coverage: f64) -> Result<()> {
        if !(coverage > 0.0 && coverage < 1.0) {
            let problem = format!("got {coverage}; expected above 0 and below 1, such as 0.9");
            return Err(Error::param("intervals", problem));
        }
        if self.predicts_one_class() {
            return Ok(());
        }
        self.interval_rule().map(drop).map_err(|problem| Error::param("intervals", problem))
    }

    /// Whether each row is of exactly one class.
    pub(super) fn predicts_one_class(&self) -> bool {
        matches!((self.objective.task(), self.n_labels), (Task::Binary | Task::Multiclass, 1))
    }

    fn interval_rule(&self) -> Result<IntervalRule> {
        let fits = |rule: &IntervalRule| rule.n_intervals(self.intercept.len()) == self.n_labels;
        self.objective.interval_rule().filter(fits).ok_or_else(|| {
            let name = self.objective.name();
            Error::model(format!("prediction intervals are for regression, and {name} has none"))
        })
    }

    /// The rule of the intervals, and each label's slack.
    pub(super) fn calibrated(&self) -> Result<(IntervalRule, &[f64])> {
        let rule = self.interval_rule()?;
        let problem = "the model has no prediction intervals; train it with --intervals 0.9, or \
                       calibrate it on held-out rows";
        Ok((rule, &self.intervals.as_ref().ok_or_else(|| Error::model(problem))?.slacks))
    }
}

impl Intervals {
    pub(super) fn check(&self, metadata: &ModelMetadata) -> Result<()> {
        metadata.check_can_calibrate(self.coverage)?;
        if metadata.interval_rule().is_err()
            || self.slacks.len() != metadata.n_labels
            || !self.slacks.iter().all(|x| x.is_finite())
        {
            return Err(Error::model("the intervals need a finite width for each label"));
        }
        Ok(())
    }
}

impl ClassSets {
    pub(super) fn check(&self, metadata: &ModelMetadata) -> Result<()> {
        metadata.check_can_calibrate(self.coverage)?;
        if !metadata.predicts_one_class() || !(0.0..=1.0).contains(&self.least_probability) {
            return Err(Error::model("sets of classes need a classifier, and a probability"));
        }
        Ok(())
    }
}

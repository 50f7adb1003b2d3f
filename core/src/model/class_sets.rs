//! Conformal sets of classes (Sadinle, Lei and Wasserman, 2019): a classifier's counterpart of
//! [intervals](super::intervals).
//!
//! A held-out row scores minus the probability of its own class. A new row's set has every class
//! that scores no more than the conformal quantile of those, and always its likeliest.

use super::conformal::conformal_quantile;
use super::metadata::{ClassSets, ModelMetadata};
use super::output::Output;
use super::trained::Model;
use crate::data::Targets;
use crate::{Context, Planes, Result};

impl Model {
    /// The target coverage of the sets of classes, if the model has any.
    pub fn class_set_coverage(&self) -> Option<f64> {
        self.metadata.class_sets.as_ref().map(|sets| sets.coverage)
    }
}

impl ClassSets {
    /// Calibrates sets on the `margins` of all workers' rows.
    pub(super) fn calibrate(
        metadata: &ModelMetadata,
        margins: &Planes<f32>,
        targets: &Targets,
        coverage: f64,
        context: &Context,
    ) -> Result<Self> {
        targets.check_labels("a class, since sets are of classes", |label| label.fract() == 0.0)?;
        let probabilities = metadata.predict_from_margins(margins, Output::Probability)?;
        let of_row = |(row, &label): (usize, &f32)| {
            let own = probabilities.get((row, label as usize)).copied().unwrap_or(0.0);
            [-own, targets.weight(row) as f32]
        };
        let mut rows = context
            .gather_rows(targets.single_labels()?.iter().enumerate().map(of_row).collect())?;
        rows.retain(|&[_, weight]| weight > 0.0);
        ModelMetadata::check_calibration_rows(rows.len(), coverage)?;
        let score =
            conformal_quantile(rows.into_iter().map(|row| row.map(f64::from)).collect(), coverage);
        Ok(Self { coverage, least_probability: -score as f32 })
    }
}

//! The label checks and small functions that the classification metrics share.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView1;
use hedgerow_core::{Error, Result, math};

/// The labels that [`is_probability`] allows, as an error message describes them.
pub(crate) const PROBABILITY: &str = "a number from 0 to 1";

pub(crate) fn is_probability(label: f32) -> bool {
    (0.0..=1.0).contains(&label)
}

/// The labels, checked to be one column of class numbers for rows of `n_classes` predictions.
pub(crate) fn class_labels(targets: &Targets, n_classes: usize) -> Result<&[f32]> {
    let n_columns = targets.labels().n_outputs();
    if n_columns != 1 || n_classes < 2 {
        return Err(Error::data(format!(
            "it needs one label and a prediction for each of several classes, but a row has \
             {n_columns} and {n_classes}"
        )));
    }
    let expected = format!("a class: a whole number from 0 to {}", n_classes - 1);
    targets.check_labels(&expected, |label| {
        let class = label as u32;
        class as f32 == label && (class as usize) < n_classes
    })?;
    Ok(targets.labels().plane(0))
}

/// The class with the highest score, or the first of those that tie.
#[inline]
pub(crate) fn argmax(scores: ArrayView1<'_, f32>) -> usize {
    (1..scores.len()).fold(0, |best, class| if scores[class] > scores[best] { class } else { best })
}

/// `-ln p`, capped so that one confident mistake does not make a mean infinite.
pub(crate) fn neg_log(probability: f64) -> f64 {
    const MIN_PROBABILITY: f64 = 1e-16;
    -math::ln(if probability < MIN_PROBABILITY { MIN_PROBABILITY } else { probability })
}

//! Accuracy, precision, recall and F1. Each row is predicted to be its most probable class, or the
//! first of those that tie.
//!
//! For one class, let `TP`, `FP` and `FN` be the weights of its true positives, false positives and
//! false negatives. Its precision is `TP / (TP + FP)`, its recall `TP / (TP + FN)` and its F1
//! `2 TP / (2 TP + FP + FN)`, where `0 / 0` is 0. A *macro* score is the plain mean over the
//! classes that occur among the labels or the predictions. A *micro* score pools the classes, which
//! makes it the accuracy. Several binary labels give the mean of their scores.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric};
use hedgerow_core::{Context, Error, ExactSum, Result, register_metric};

use crate::labels::{argmax, class_labels};

/// Declares the metrics. They differ only in their `Score`, but each name needs its own type to
/// carry its help.
macro_rules! class_metrics {
    ($($(#[$doc:meta])* $name:literal, $type:ident, $score:expr;)*) => {$(
        register_metric!($name, $type);

        $(#[$doc])*
        #[derive(ParamSet)]
        struct $type;

        impl Metric for $type {
            fn direction(&self) -> Direction {
                Direction::Maximize
            }

            fn needs_probabilities(&self) -> bool {
                true
            }

            fn evaluate(
                &self,
                predictions: ArrayView2<'_, f32>,
                targets: &Targets,
                context: &Context,
            ) -> Result<f64> {
                evaluate($score, predictions, targets, context)
            }
        }
    )*};
}

class_metrics! {
    /// The share of rows that are given their true class.
    "accuracy", Accuracy, Score::Micro;
    /// The mean recall of the classes that occur among the labels.
    "balanced_accuracy", BalancedAccuracy, Score::MacroOverLabels(Confusion::recall);
    /// The mean F1 of the classes, even if there are two. For that of class 1, use f1_binary.
    "f1", F1, Score::Macro(Confusion::f1);
    /// The F1 of class 1, of two: the harmonic mean of its precision and recall.
    "f1_binary", BinaryF1, Score::Positive(Confusion::f1);
    /// The mean F1 of the classes.
    "f1_macro", MacroF1, Score::Macro(Confusion::f1);
    /// The share of the rows given class 1, of two, that belong to it.
    "precision", Precision, Score::Positive(Confusion::precision);
    /// The mean precision of the classes.
    "precision_macro", MacroPrecision, Score::Macro(Confusion::precision);
    /// The precision of all classes pooled, which equals accuracy.
    "precision_micro", MicroPrecision, Score::Micro;
    /// The share of the rows of class 1, of two, that are given it.
    "recall", Recall, Score::Positive(Confusion::recall);
    /// The mean recall of the classes.
    "recall_macro", MacroRecall, Score::Macro(Confusion::recall);
    /// The recall of all classes pooled, which equals accuracy.
    "recall_micro", MicroRecall, Score::Micro;
}

/// How the classes' confusion counts are reduced to one score.
#[derive(Clone, Copy)]
enum Score {
    Micro,
    /// The score of the second of two classes.
    Positive(fn(&Confusion) -> f64),
    /// The mean over the classes that occur among the labels or the predictions.
    Macro(fn(&Confusion) -> f64),
    /// The mean over the classes that occur among the labels.
    MacroOverLabels(fn(&Confusion) -> f64),
}

impl Score {
    fn of(self, classes: &[Confusion]) -> Result<f64> {
        let mean = |score: fn(&Confusion) -> f64, presence: fn(&Confusion) -> f64| {
            let present = || classes.iter().filter(|class| presence(class) > 0.0);
            ratio(present().map(score).sum(), present().count() as f64)
        };
        Ok(match (self, classes) {
            (Self::Micro, _) => ratio(
                classes.iter().map(|class| class.true_positives).sum(),
                classes.iter().map(Confusion::labelled).sum(),
            ),
            (Self::Positive(score), [_, positive]) => score(positive),
            (Self::Positive(_), _) => {
                return Err(Error::data(format!(
                    "it needs two classes, but there are {}; use f1_macro, precision_macro or \
                     recall_macro",
                    classes.len()
                )));
            }
            (Self::Macro(score), _) => {
                mean(score, |class| class.labelled() + class.false_positives)
            }
            (Self::MacroOverLabels(score), _) => mean(score, Confusion::labelled),
        })
    }
}

/// One class's `TP`, `FP` and `FN`.
struct Confusion {
    true_positives: f64,
    false_positives: f64,
    false_negatives: f64,
}

impl Confusion {
    fn labelled(&self) -> f64 {
        self.true_positives + self.false_negatives
    }

    fn precision(&self) -> f64 {
        ratio(self.true_positives, self.true_positives + self.false_positives)
    }

    fn recall(&self) -> f64 {
        ratio(self.true_positives, self.labelled())
    }

    fn f1(&self) -> f64 {
        ratio(
            2.0 * self.true_positives,
            2.0 * self.true_positives + self.false_positives + self.false_negatives,
        )
    }
}

fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}

fn evaluate(
    score: Score,
    predictions: ArrayView2<'_, f32>,
    targets: &Targets,
    context: &Context,
) -> Result<f64> {
    let n_outputs = predictions.ncols();
    if n_outputs != targets.labels().n_outputs() {
        let predicted = |row: usize| argmax(predictions.row(row));
        let labels = class_labels(targets, n_outputs)?;
        return score.of(&confusions(n_outputs, labels, predicted, targets, context)?);
    }
    targets.check_labels("0 or 1", |label| label == 0.0 || label == 1.0)?;
    let of_label = |label_idx: usize| {
        let predicted = |row: usize| usize::from(predictions[[row, label_idx]] > 0.5);
        score.of(&confusions(2, targets.labels().plane(label_idx), predicted, targets, context)?)
    };
    Ok((0..n_outputs).map(of_label).sum::<Result<f64>>()? / n_outputs as f64)
}

/// Each class's confusion counts over all workers, given each row's label and `predicted` class.
fn confusions(
    n_classes: usize,
    labels: &[f32],
    predicted: impl Fn(usize) -> usize,
    targets: &Targets,
    context: &Context,
) -> Result<Vec<Confusion>> {
    let mut sums = vec![<[ExactSum; 3]>::default(); n_classes];
    for (row, &label) in labels.iter().enumerate() {
        let (label, predicted, weight) = (label as usize, predicted(row), targets.weight(row));
        let [true_positives, false_positives, _] = &mut sums[predicted];
        if predicted == label {
            true_positives.add(weight);
        } else {
            false_positives.add(weight);
            let [.., false_negatives] = &mut sums[label];
            false_negatives.add(weight);
        }
    }
    let totals = ExactSum::totals(sums.as_flattened(), context)?;
    let confusion = |&[true_positives, false_positives, false_negatives]: &[f64; 3]| Confusion {
        true_positives,
        false_positives,
        false_negatives,
    };
    Ok(totals.as_chunks().0.iter().map(confusion).collect())
}

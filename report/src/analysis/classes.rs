//! A classifier's ROC curves, calibration and confusion matrix, over every row.

use hedgerow::{Output, Result, Task};

use super::binary::{Bin, BinaryPrediction, Roc, calibration, confusion_counts, roc};
use super::input::AnalysisInput;
use super::names;
use super::outputs::ShownOutputs;
use super::stats::top_k;

const MAX_CLASSES: usize = 10;

pub(crate) struct Classes {
    /// The one-vs-rest curves of each shown output.
    pub(crate) curves: Vec<OneVsRest>,
    pub(crate) confusion: Confusion,
}

pub(crate) struct OneVsRest {
    /// `None` if every row or no row is of the class.
    pub(crate) roc: Option<Roc>,
    pub(crate) calibration: Vec<Bin>,
}

pub(crate) struct Confusion {
    pub(crate) layout: Layout,
    pub(crate) rows: Vec<String>,
    pub(crate) columns: Vec<String>,
    /// For each actual class, the weight of the rows predicted as each class.
    pub(crate) weights: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Classes,
    /// The last row and column stand for all the rarer classes.
    CommonClasses,
    /// Each row is a binary label, and each column an outcome such as a false positive.
    Labels,
}

impl Classes {
    pub(super) fn of(input: AnalysisInput<'_>, outputs: &ShownOutputs) -> Result<Self> {
        let is_multiclass = input.model.objective().task() == Task::Multiclass;
        let (probabilities, decisions) =
            (input.predict(Output::Probability)?, input.predict(Output::Class)?);
        // A single binary output has two columns of probabilities, the negative class first.
        let first_column = probabilities.ncols() - input.model.n_outputs();
        let (mut curves, mut outcomes) = (Vec::new(), Vec::new());
        for &output_idx in &outputs.shown {
            let labels = input.labels(if is_multiclass { 0 } else { output_idx });
            let prediction = |row: usize| BinaryPrediction {
                probability: probabilities[[row, first_column + output_idx]],
                label: f64::from(if is_multiclass {
                    f32::from(labels[row] == output_idx as f32)
                } else {
                    labels[row]
                }),
                weight: input.weight(row),
            };
            let mut predictions: Vec<BinaryPrediction> =
                input.counted_rows().map(prediction).collect();
            predictions.sort_by(|a, b| b.probability.total_cmp(&a.probability));
            outcomes.push(confusion_counts(&predictions));
            curves
                .push(OneVsRest { roc: roc(&predictions), calibration: calibration(&predictions) });
        }
        let confusion = match outcomes.as_slice() {
            _ if is_multiclass => Confusion::of_classes(input, &decisions.column(0).to_vec()),
            [counts] => {
                let rows =
                    [0, 1].map(|class_idx| names::class(input.model.schema(), class_idx)).to_vec();
                Confusion {
                    layout: Layout::Classes,
                    columns: rows.clone(),
                    rows,
                    weights: counts.map(Vec::from).to_vec(),
                }
            }
            _ => Confusion {
                layout: Layout::Labels,
                rows: outputs.names.clone(),
                columns: ["true no", "false yes", "false no", "true yes"]
                    .map(String::from)
                    .to_vec(),
                weights: outcomes.iter().map(|counts| counts.concat()).collect(),
            },
        };
        Ok(Self { curves, confusion })
    }
}

impl Confusion {
    /// The confusion matrix of the commonest classes, with the rest merged into one.
    fn of_classes(input: AnalysisInput<'_>, decisions: &[f32]) -> Self {
        let mut kept = top_k(&input.class_weights(), MAX_CLASSES);
        kept.sort_unstable();
        let mut rows: Vec<_> =
            kept.iter().map(|&idx| names::class(input.model.schema(), idx)).collect();
        let mut layout = Layout::Classes;
        if input.model.n_outputs() > kept.len() {
            layout = Layout::CommonClasses;
            rows.push(format!("({} more)", input.model.n_outputs() - kept.len()));
        }
        let position = |class: f32| kept.binary_search(&(class as usize)).unwrap_or(kept.len());
        let mut weights = vec![vec![0.0; rows.len()]; rows.len()];
        for (row, (label, &decision)) in input.labels(0).into_iter().zip(decisions).enumerate() {
            weights[position(label)][position(decision)] += input.weight(row);
        }
        Self { layout, columns: rows.clone(), rows, weights }
    }
}

//! A classifier's ROC curves, calibration and confusion, over every row.

use hedgerow::{Output, Result, Task};

use super::answers::{Answer, Bin, Roc, calibration, roc, tally};
use super::{Job, Outputs, greatest, names};

const MAX_CLASSES: usize = 10;

pub(crate) struct Classes {
    /// For each shown output, how it tells its class from the rest.
    pub(crate) curves: Vec<OneAgainstRest>,
    pub(crate) confusion: Confusion,
}

pub(crate) struct OneAgainstRest {
    /// Nothing if every row or no row is of the class.
    pub(crate) roc: Option<Roc>,
    pub(crate) calibration: Vec<Bin>,
}

pub(crate) struct Confusion {
    pub(crate) layout: Layout,
    pub(crate) rows: Vec<String>,
    pub(crate) columns: Vec<String>,
    /// For each actual class, the weight given to each predicted one.
    pub(crate) weights: Vec<Vec<f64>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    Classes,
    /// The last row and column stand for all the rarer classes.
    CommonClasses,
    /// Each row is a yes-or-no label, and each column an outcome.
    Labels,
}

impl Classes {
    pub(super) fn of(job: Job<'_>, outputs: &Outputs) -> Result<Self> {
        let is_multiclass = job.model.objective().task() == Task::Multiclass;
        let (probabilities, decisions) =
            (job.predict(Output::Probability)?, job.predict(Output::Class)?);
        // One yes-or-no label has a column for no before its own.
        let first_column = probabilities.ncols() - job.model.n_outputs();
        let (mut curves, mut outcomes) = (Vec::new(), Vec::new());
        for &output_idx in &outputs.shown {
            let labels = labels(job, if is_multiclass { 0 } else { output_idx });
            let answer = |row: usize| Answer {
                probability: probabilities[[row, first_column + output_idx]],
                label: f64::from(if is_multiclass {
                    f32::from(labels[row] == output_idx as f32)
                } else {
                    labels[row]
                }),
                weight: job.weight(row),
            };
            let mut answers: Vec<Answer> = job.counted_rows().map(answer).collect();
            answers.sort_by(|a, b| b.probability.total_cmp(&a.probability));
            outcomes.push(tally(&answers));
            curves.push(OneAgainstRest { roc: roc(&answers), calibration: calibration(&answers) });
        }
        let confusion = match outcomes.as_slice() {
            _ if is_multiclass => Confusion::of_classes(job, &decisions.column(0).to_vec()),
            [tally] => {
                let rows =
                    [0, 1].map(|class_idx| names::class(job.model.schema(), class_idx)).to_vec();
                Confusion {
                    layout: Layout::Classes,
                    columns: rows.clone(),
                    rows,
                    weights: tally.map(Vec::from).to_vec(),
                }
            }
            _ => Confusion {
                layout: Layout::Labels,
                rows: outputs.names.clone(),
                columns: ["true no", "false yes", "false no", "true yes"]
                    .map(String::from)
                    .to_vec(),
                weights: outcomes.iter().map(|tally| tally.concat()).collect(),
            },
        };
        Ok(Self { curves, confusion })
    }
}

impl Confusion {
    /// The commonest classes, with the others as one.
    fn of_classes(job: Job<'_>, decisions: &[f32]) -> Self {
        let mut kept = greatest(&weights(job), MAX_CLASSES);
        kept.sort_unstable();
        let mut rows: Vec<_> =
            kept.iter().map(|&idx| names::class(job.model.schema(), idx)).collect();
        let mut layout = Layout::Classes;
        if job.model.n_outputs() > kept.len() {
            layout = Layout::CommonClasses;
            rows.push(format!("({} more)", job.model.n_outputs() - kept.len()));
        }
        let position = |class: f32| kept.binary_search(&(class as usize)).unwrap_or(kept.len());
        let mut weights = vec![vec![0.0; rows.len()]; rows.len()];
        for (row, (label, &decision)) in labels(job, 0).into_iter().zip(decisions).enumerate() {
            weights[position(label)][position(decision)] += job.weight(row);
        }
        Self { layout, columns: rows.clone(), rows, weights }
    }
}

/// One column of labels, which the report has numbered as the model's classes are.
fn labels(job: Job<'_>, label_idx: usize) -> Vec<f32> {
    job.targets.labels().plane(label_idx).to_vec()
}

/// The weight of each class's rows.
pub(super) fn weights(job: Job<'_>) -> Vec<f64> {
    let mut weights = vec![0.0; job.model.n_outputs()];
    for (row, label) in labels(job, 0).into_iter().enumerate() {
        if let Some(weight) = weights.get_mut(label as usize) {
            *weight += job.weight(row);
        }
    }
    weights
}

//! The container's repeated k-fold: the library's folds, each with its own checkpoints and early
//! stopping, and the container's summary lines and `predictions.csv`.

use std::fmt::Write;
use std::ops::Range;

use hedgerow::ndarray::{Array2, Axis};
use hedgerow::plugin::math::MinMax;
use hedgerow::{Dataset, FoldRows, Folds, Model, Output, PredictOptions, Result, Task, files};

use crate::failure::Outcome;
use crate::fit;
use crate::worker::Worker;

pub(crate) const PREDICTIONS: &str = "predictions.csv";

/// Each row's predictions by the folds that held it out, one in each repeat.
struct OutOfFold {
    /// The sums of the values, or of a classifier's probabilities.
    sums: Vec<f64>,
    /// For a classifier, each repeat's class.
    classes: Vec<Vec<u32>>,
}

/// `tables` are this worker's training and validation rows. A repeat has `n_folds`.
pub(crate) fn run(
    worker: &Worker<'_>,
    tables: [Dataset<'static>; 2],
    (folds, n_folds): (Folds, usize),
) -> Outcome {
    let (job, hyper) = (worker.job, &worker.job.hyper);
    let n_training_rows = tables[0].n_rows();
    let data = pool(worker, tables)?;
    let options = PredictOptions::new().threads(hyper.n_threads).warnings(job.warnings.clone());
    let mut out_of_fold = OutOfFold { sums: vec![0.0; data.n_rows()], classes: Vec::new() };
    let mut scores = Vec::new();
    let training = fit::training(worker);
    for (idx, fold) in training.separate_folds(&data, folds)?.enumerate() {
        let (training, FoldRows { kept, held_out, rows, .. }) = fold?;
        let trained = fit::fit(worker, training, &kept, Some(&held_out), Some(idx))?;
        if worker.is_stopping()? {
            return Ok(());
        }
        scores.push(hyper.metrics.of_fold(&trained, [&kept, &held_out], &options)?);
        out_of_fold.add(&trained.model, (&held_out, &rows), idx / n_folds, &options)?;
        if scores.len() % n_folds == 0 && worker.is_master() {
            hyper.metrics.report_means(hyper.n_rounds, &scores[scores.len() - n_folds..]);
        }
    }
    if scores.len() > n_folds && worker.is_master() {
        hyper.metrics.report_means(hyper.n_rounds, &scores);
    }
    let (labels, mut csv) = (data.targets().single_labels()?, String::new());
    for rows in [0..n_training_rows, n_training_rows..data.n_rows()] {
        let own = out_of_fold.lines(rows, labels, scores.len() / n_folds);
        csv.extend(worker.collective.exchange(own)?);
    }
    let write = || {
        files::write_atomically(&job.output_folder.join(PREDICTIONS), |out| {
            Ok(out.write_all(csv.as_bytes())?)
        })
    };
    worker.is_master().then(write).transpose()?;
    Ok(())
}

/// All workers' training rows, and then all their validation rows, as one table.
fn pool(worker: &Worker<'_>, tables: [Dataset<'static>; 2]) -> Outcome<Dataset<'static>> {
    let has_weights = tables.iter().any(|table| table.targets().weights().is_some());
    let has_weights = worker.collective.exchange(has_weights)?.contains(&true);
    let sizes = tables.each_ref().map(Dataset::n_rows);
    let weigh = |(table, n_rows): (Dataset<'static>, usize)| match table.targets().weights() {
        None if has_weights => table.with_weights(std::iter::repeat_n(1.0, n_rows)),
        _ => Ok(table),
    };
    let own = Dataset::concatenate(
        &tables.into_iter().zip(sizes).map(weigh).collect::<Result<Vec<_>>>()?,
    )?;
    let position = |channel_idx: u64| channel_idx << 32 | worker.collective.rank() as u64;
    Ok(own.join_parts(
        worker.collective.clone(),
        &[(position(0), sizes[0]), (position(1), sizes[1])],
    )?)
}

impl OutOfFold {
    fn add(
        &mut self,
        model: &Model,
        (data, rows): (&Dataset<'_>, &[usize]),
        repeat: usize,
        options: &PredictOptions,
    ) -> Result<()> {
        let predict = |output| model.predict_with(data, &options.clone().output(output));
        let first = |values: Array2<f32>| values.column(0).to_owned();
        let task = model.objective().task();
        let values = match task {
            Task::Binary => predict(Output::Probability)?.column(1).to_owned(),
            Task::Multiclass => {
                predict(Output::Probability)?.fold_axis(Axis(1), 0.0f32, |most, x| most.larger(*x))
            }
            _ => first(predict(Output::Value)?),
        };
        rows.iter().zip(values).for_each(|(&row, value)| self.sums[row] += f64::from(value));
        if matches!(task, Task::Binary | Task::Multiclass) {
            self.classes.resize_with(repeat + 1, || vec![0; self.sums.len()]);
            let classes = rows.iter().zip(first(predict(Output::Class)?));
            classes.for_each(|(&row, class)| self.classes[repeat][row] = class as u32);
        }
        Ok(())
    }

    fn lines(&self, rows: Range<usize>, labels: &[f32], n_repeats: usize) -> String {
        let mut text = String::new();
        for row in rows {
            let _ = write!(text, "{:.6},{:.6}", labels[row], self.sums[row] / n_repeats as f64);
            let mut votes: Vec<u32> = self.classes.iter().map(|classes| classes[row]).collect();
            // The last of the longest runs wins, so a tie goes to the smaller class.
            votes.sort_unstable_by(|a, b| b.cmp(a));
            let winner = votes.chunk_by(u32::eq).max_by_key(|run| run.len());
            text.extend(winner.map(|run| format!(",{:.6}", f64::from(run[0]))));
            text.push('\n');
        }
        text
    }
}

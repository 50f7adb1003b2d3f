//! `hedgerow cv`: runs the library's cross-validation, and prints or saves its results.

mod fold_models;

use std::path::{Path, PathBuf};

use clap::Args;
use hedgerow::{CrossValidated, Fold, Folds, Result, SetScores, Spread, files};
use serde_json::{Value, json};

use crate::console::{self, pluralize};
use crate::error::CliResult;
use crate::predict::columns::{self, Columns};
use crate::scores;
use crate::setup::{self, TrainOptions, TrainSetup};
use crate::workers::{WorkerOptions, Workers};

const EXAMPLES: &str = "\
Examples:
  hedgerow cv penguins.csv --label species --folds 5
  hedgerow cv prices.parquet --label price --folds 5 --repeats 3 --rounds 2000 --early-stopping 20 \\
      --predictions out-of-fold.csv -o ensemble.hedgerow eta=0.05
  hedgerow cv visits.csv --label readmitted --group patient --json objective=binary:logistic

Each fold gets its share of each class, and groups stay whole. Early stopping watches the folds'
mean score. -o saves one model that predicts the mean of the folds' margins, and it is that model
which --valid and --holdout score.";

/// Cross-validate: train a model on all but each fold of a table, and score it on that fold
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(override_usage = "hedgerow cv DATA... --label COL [--folds K] [OPTIONS] [name=value]...")]
pub(crate) struct Cv {
    #[command(flatten)]
    options: CvOptions,
    #[command(flatten)]
    workers: WorkerOptions,
}

#[derive(Args)]
struct CvOptions {
    /// The number of folds
    #[arg(long, value_name = "K", default_value_t = 5)]
    #[arg(value_parser = clap::value_parser!(u32).range(2..))]
    folds: u32,
    /// Split the rows this many times, each time differently
    #[arg(long, value_name = "R", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Write each row's prediction by the models that were not trained on it, as CSV
    #[arg(long, value_name = "FILE", conflicts_with = "holdout")]
    predictions: Option<PathBuf>,
    /// Save each fold's own model in this folder, in place of any earlier run's folds
    #[arg(long, value_name = "DIR")]
    fold_models: Option<PathBuf>,
    /// Print the scores as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    train: TrainOptions,
}

/// A metric's name, and its value on each fold.
type FoldScores = (String, Vec<f64>);

impl Cv {
    pub(crate) fn run(self) -> CliResult {
        Workers::run(&self.workers, |workers| self.options.run(workers))
    }
}

impl CvOptions {
    fn run(mut self, workers: Workers) -> CliResult {
        self.predictions = self.predictions.map(|path| workers.with_rank(&path));
        self.fold_models = self.fold_models.filter(|_| workers.is_leader());
        let (n_folds, n_repeats) = (self.folds as usize, self.repeats as usize);
        let setup = TrainSetup::read(self.train, workers, self.predictions.as_deref())?;
        let folds = Folds::new(n_folds).repeats(n_repeats);
        let name_of = |idx: usize| match n_repeats {
            1 => (idx + 1).to_string(),
            _ => format!("{}.{}", idx / n_folds + 1, idx % n_folds + 1),
        };
        if let Some(folder) = &self.fold_models {
            fold_models::prepare(folder, &name_of(0), &setup)?;
        }
        let (result, seconds) =
            setup.run(|training| training.cross_validate(&setup.data, folds))?;
        setup.summarise(&summarise(&result, seconds), &result.folds[0].trained.model);

        let names: Vec<String> = (0..result.folds.len()).map(name_of).collect();
        if let Some(folder) = &self.fold_models {
            fold_models::save(folder, &names, &result.folds, &setup)?;
        }
        let columns = score_folds(&result, &setup)?;
        let score_ensemble = |(_, set): &setup::EvalSet| {
            scores::add_default_metrics(Vec::new(), result.ensemble()?, set, &setup)
        };
        let of_sets = setup.eval_sets.iter().map(score_ensemble).collect::<Result<Vec<_>>>()?;
        let line = |(set, scores)| scores::line(scores, result.ensemble()?, set);
        let lines = setup.eval_sets.iter().zip(&of_sets).map(line).collect::<Result<Vec<_>>>()?;
        let sizes = result.folds.iter().map(|fold| setup::total_rows(&fold.held_out));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        let mut sets = scores::of_eval_sets(&setup, &of_sets, &result.history)?;
        // The history's curves on those sets are of the folds' models, and not of their ensemble.
        sets.iter_mut().for_each(|set| set.curves.clear());
        sets.insert(0, mean_scores(&result, &columns, &setup)?);
        let held_out_scores = scores::to_keep(sets, &setup)?;
        if setup.saves_model() {
            let mut model = result.ensemble()?.clone();
            model.set_held_out_scores(held_out_scores);
            setup.save(&model, "the folds' ensemble")?;
        }
        // The predictions come last, since they may go to a pipe that closes.
        self.predictions.map(|path| write_predictions(&result, &path, &setup)).transpose()?;
        setup.end(|| {
            if self.json {
                return Ok(console::print_line(as_json(
                    &result,
                    &columns,
                    setup.eval_sets.iter().zip(of_sets),
                ))?);
            }
            print_table(&names, &sizes, &columns)?;
            Ok(lines.iter().try_for_each(console::print_line)?)
        })
    }
}

fn summarise(result: &CrossValidated, seconds: f64) -> String {
    let (rounds, folds) = (result.history.rounds().len(), result.folds.len());
    let (rounds, folds) = (pluralize(rounds, "round"), pluralize(folds, "fold"));
    let best = setup::describe_best(result.best, &result.history, Some("the held-out rows"));
    format!("trained {rounds} for each of {folds} in {seconds:.2} s{best}")
}

fn write_predictions(result: &CrossValidated, path: &Path, setup: &TrainSetup) -> Result<()> {
    let model = &result.folds[0].trained.model;
    let outputs = Columns::default_outputs(model);
    let columns: Vec<_> =
        outputs.iter().map(|&output| Columns::new(model, output, false)).collect();
    let values =
        outputs.iter().map(|&output| result.out_of_fold(&setup.predict_options().output(output)));
    let parts: Vec<_> = columns.iter().zip(values.collect::<Result<Vec<_>>>()?).collect();
    files::write_atomically(&setup.destination(path), |out| {
        columns::write_header(out, &parts)?;
        Ok(columns::write_rows(out, &parts)?)
    })
}

fn score_folds(result: &CrossValidated, setup: &TrainSetup) -> Result<Vec<FoldScores>> {
    let mut columns: Vec<FoldScores> = Vec::new();
    for (fold_idx, Fold { trained, held_out, .. }) in result.folds.iter().enumerate() {
        for (metric, score) in
            scores::final_scores(trained, CrossValidated::HELD_OUT, held_out, setup)?
        {
            let idx = columns.iter().position(|(known, _)| *known == metric).unwrap_or_else(|| {
                columns.push((metric, vec![f64::NAN; result.folds.len()]));
                columns.len() - 1
            });
            columns[idx].1[fold_idx] = score;
        }
    }
    Ok(columns)
}

/// The means over the folds of their scores on the rows that each was not trained on.
fn mean_scores(
    result: &CrossValidated,
    columns: &[FoldScores],
    setup: &TrainSetup,
) -> Result<SetScores> {
    let mean = |(metric, scores): &FoldScores| (metric.clone(), Spread::of(scores).mean);
    Ok(SetScores {
        name: "cross-validation".to_owned(),
        n_rows: setup::total_rows(&setup.data)?,
        scores: columns.iter().map(mean).collect(),
        first_round: result.history.rounds().start,
        curves: scores::curves(&result.history, CrossValidated::HELD_OUT),
    })
}

fn print_table(names: &[String], sizes: &[usize], columns: &[FoldScores]) -> CliResult {
    let row = |name: &str, n_rows: &str, cell: &dyn Fn(&FoldScores) -> String| {
        [name, n_rows].map(str::to_owned).into_iter().chain(columns.iter().map(cell)).collect()
    };
    let mut rows: Vec<Vec<String>> = vec![row("fold", "rows", &|(metric, _)| metric.clone())];
    for (idx, (name, size)) in names.iter().zip(sizes).enumerate() {
        rows.push(row(name, &size.to_string(), &|(_, all)| console::format_score(all[idx])));
    }
    rows.push(row("mean", "", &|(_, all)| console::format_score(Spread::of(all).mean)));
    rows.push(row("std", "", &|(_, all)| console::format_score(Spread::of(all).deviation)));
    Ok(console::print_table(0, &rows)?)
}

fn as_json<'a>(
    result: &CrossValidated,
    columns: &[FoldScores],
    sets: impl Iterator<Item = (&'a setup::EvalSet, scores::Scores)>,
) -> Value {
    let of_metric = |(metric, scores): &FoldScores| {
        let Spread { mean, deviation, .. } = Spread::of(scores);
        (metric.clone(), json!({"mean": mean, "std": deviation, "folds": scores}))
    };
    let of_set =
        |((name, _), scores): (&setup::EvalSet, _)| (name.clone(), Value::from_iter(scores));
    json!({
        "rounds": result.folds[0].trained.model.n_rounds(),
        "metrics": columns.iter().map(of_metric).collect::<Value>(),
        "ensemble": sets.map(of_set).collect::<Value>(),
    })
}

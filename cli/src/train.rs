//! `hedgerow train`: trains one model, saves it, and prints its scores.

use clap::Args;
use hedgerow::{Result, Trained, Training};

use crate::console::{self, pluralize};
use crate::error::{CliError, CliResult};
use crate::scores;
use crate::setup::{self, TrainOptions, TrainSetup};
use crate::workers::{WorkerOptions, Workers};

const EXAMPLES: &str = "\
Examples:
  hedgerow train penguins.csv --label species --auto -o penguins.hedgerow
  hedgerow train penguins.csv --label species --holdout 0.2
  hedgerow train 2023.parquet 2024.parquet --label price --ignore id -o price.hedgerow \\
      --valid 2025.parquet --rounds 2000 --early-stopping 20 eta=0.05 max_depth=8
  hedgerow train clicks.libsvm -o clicks.hedgerow objective=binary:logistic
  hedgerow train parts/ --label y --rounds 50000 --checkpoint saved/ --log log.jsonl -o y.hedgerow
  hedgerow train trial.xlsx --time days --event died -o trial.hedgerow objective=survival:cox
  hedgerow train --config job.toml seed=2
  hedgerow train 'part-{rank}.csv' --label y -o y.hedgerow --peers a:9099,b:9099 --rank 0

Early stopping watches the last metric on the last --valid, or else on the holdout.
`hedgerow plugins` lists the objectives, the metrics and their parameters.";

/// Train a model on a table
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(override_usage = "hedgerow train DATA... --label COL [OPTIONS] [name=value]...")]
pub(crate) struct Train {
    #[command(flatten)]
    train: TrainOptions,
    #[command(flatten)]
    workers: WorkerOptions,
    #[cfg(feature = "auto")]
    #[command(flatten)]
    auto: crate::auto::AutoOptions,
}

impl Train {
    pub(crate) fn run(self) -> CliResult {
        #[cfg(feature = "auto")]
        if let Some(effort) = self.auto.effort {
            let train =
                |workers| self.auto.train(effort, &TrainSetup::read(self.train, workers, None)?);
            return Workers::run(&self.workers, train);
        }
        Workers::run(&self.workers, |workers| train(self.train, workers))
    }
}

fn train(options: TrainOptions, workers: Workers) -> CliResult {
    if options.early_stopping_lacks_eval_set() {
        return Err(CliError::Usage("--early-stopping needs --valid or --holdout".into()));
    }
    let setup = TrainSetup::read(options, workers, None)?;
    let (mut trained, seconds) = setup.run(|training| {
        let add = |training: Training<'static>, (name, set): &_| training.validate_on(name, set);
        setup.eval_sets.iter().fold(training, add).run(&setup.data)
    })?;
    setup.summarise(&summarise(&trained, setup::total_rows(&setup.data)?, seconds), &trained.model);
    let score = |(name, rows): &setup::EvalSet| scores::final_scores(&trained, name, rows, &setup);
    let scored = setup.eval_sets.iter().map(score).collect::<Result<Vec<_>>>().and_then(|all| {
        let sets = scores::of_eval_sets(&setup, &all, &trained.history)?;
        trained.model.set_held_out_scores(scores::to_keep(sets, &setup)?);
        Ok(all)
    });
    // A model is worth saving even if it could not be scored.
    setup.save(&trained.model, "the model")?;
    let line = |(set, scores)| scores::line(&scores, &trained.model, set);
    let lines = setup.eval_sets.iter().zip(scored?).map(line).collect::<Result<Vec<_>>>()?;
    setup.end(|| Ok(lines.iter().try_for_each(console::print_line)?))
}

fn summarise(trained: &Trained, n_rows: usize, seconds: f64) -> String {
    let rounds = pluralize(trained.history.rounds().len(), "round");
    let rows = pluralize(n_rows - trained.n_calibration_rows, "row");
    let best = setup::describe_best(trained.best, &trained.history, None);
    let intervals = match trained.n_calibration_rows {
        0 => String::new(),
        n_rows => format!("; calibrated the intervals on {}", pluralize(n_rows, "other row")),
    };
    format!("trained {rounds} on {rows} in {seconds:.2} s{best}{intervals}")
}

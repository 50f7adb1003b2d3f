//! `hedgerow train`.

use clap::Args;
use hedgerow::{Result, Trained, Training};

use crate::console::{self, counted};
use crate::failure::{Failure, Outcome};
use crate::job::{self, Job, JobOptions, Team, TeamOptions};
use crate::scores;

const EXAMPLES: &str = "\
Examples:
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
    job: JobOptions,
    #[command(flatten)]
    team: TeamOptions,
}

impl Train {
    pub(crate) fn run(self) -> Outcome {
        Team::run(&self.team, |team| train(self.job, team))
    }
}

fn train(options: JobOptions, team: Team) -> Outcome {
    if options.stops_early_unwatched() {
        return Err(Failure::WrongCall("--early-stopping needs --valid or --holdout".into()));
    }
    let job = Job::read(options, team, &[])?;
    let (trained, seconds) = job.run(|training| {
        let add = |training: Training<'static>, (name, set): &_| training.validate_on(name, set);
        job.sets.iter().fold(training, add).run(&job.data)
    })?;
    job.summarise(&summarise(&trained, job::all_rows(&job.data)?, seconds), &trained.model);
    job.save(&trained.model, "the model")?;
    let score = |set @ (name, rows): &job::Set| {
        scores::line(&scores::of_trained(&trained, name, rows, &job)?, &trained.model, set)
    };
    let lines = job.sets.iter().map(score).collect::<Result<Vec<_>>>()?;
    job.end(|| Ok(lines.iter().try_for_each(console::say)?))
}

fn summarise(trained: &Trained, n_rows: usize, seconds: f64) -> String {
    let rounds = counted(trained.history.rounds().len(), "round");
    let rows = counted(n_rows - trained.n_calibration_rows, "row");
    let best = job::describe_best(trained.best, &trained.history, None);
    let intervals = match trained.n_calibration_rows {
        0 => String::new(),
        n_rows => format!("; calibrated the intervals on {}", counted(n_rows, "other row")),
    };
    format!("trained {rounds} on {rows} in {seconds:.2} s{best}{intervals}")
}

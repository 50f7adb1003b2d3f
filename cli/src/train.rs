//! `hedgerow train`.

use clap::Args;
use hedgerow::{Trained, Training};

use crate::console::counted;
use crate::failure::{Failure, Outcome};
use crate::job::{self, Job, JobOptions};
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

Early stopping watches the last metric on the last --valid, or else on the holdout.
`hedgerow plugins` lists the objectives, the metrics and their parameters.";

/// Train a model on a table
#[derive(Args)]
#[command(after_help = EXAMPLES)]
#[command(override_usage = "hedgerow train DATA... --label COL [OPTIONS] [name=value]...")]
pub(crate) struct Train {
    #[command(flatten)]
    job: JobOptions,
}

impl Train {
    pub(crate) fn run(self) -> Outcome {
        if self.job.stops_early_unwatched() {
            return Err(Failure::WrongCall("--early-stopping needs --valid or --holdout".into()));
        }
        let job = Job::read(self.job, &[])?;
        let (trained, seconds) = job.run(|training| {
            let add =
                |training: Training<'static>, (name, set): &_| training.validate_on(name, set);
            job.sets.iter().fold(training, add).run(&job.data)
        })?;
        job.progress.note(summarise(&trained, job.data.n_rows(), seconds));
        job.save(&trained.model, "the model")?;
        for (name, set) in &job.sets {
            let scores = scores::of_trained(&trained, name, set, &job)?;
            scores::print(&scores, &trained.model, name, set)?;
        }
        job.end()
    }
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

//! The arguments that `train` and `cv` share.

use std::path::{Path, PathBuf};

use clap::Args;
use hedgerow::Params;

use crate::error::{CliError, CliResult};
use crate::options::{self, LabelOptions, TableOptions, TypeOptions};
use crate::outputs::{self, Kind};
use crate::workers::Workers;

#[derive(Args)]
pub(crate) struct TrainOptions {
    /// Files or folders, which together are one table, or - for standard input; and parameters as
    /// name=value
    #[arg(value_name = "DATA")]
    arguments: Vec<PathBuf>,
    /// Where to save the model. The extension picks the format, as for `hedgerow convert`
    #[arg(short = 'o', long, value_name = "MODEL")]
    pub(super) model: Option<PathBuf>,
    /// Take options, parameters and DATA from this TOML file. The command line overrides it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A table to score the model on; repeat it for several
    #[arg(long, value_name = "FILE")]
    pub(super) valid: Vec<PathBuf>,
    /// Keep this share of the rows, chosen by the seed, out of training and score the model on them
    #[arg(long, value_name = "FRACTION", value_parser = fraction)]
    pub(crate) holdout: Option<f64>,
    /// The number of rounds to train
    #[arg(long, value_name = "N", default_value_t = 100)]
    pub(super) rounds: usize,
    /// Stop after N rounds with no better score, and keep the model as it was at its best
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) early_stopping: Option<u32>,
    /// Add the rounds to this model, which may be XGBoost's or LightGBM's
    #[arg(long, value_name = "MODEL")]
    pub(super) from: Option<PathBuf>,
    /// Give the model prediction intervals that hold this share of the labels, such as 0.9
    #[arg(long, value_name = "COVERAGE", value_parser = fraction)]
    pub(super) intervals: Option<f64>,
    /// Save the job in this folder as it goes. The same command run again resumes from there
    #[arg(long, value_name = "DIR")]
    pub(super) checkpoint: Option<PathBuf>,
    /// Save a checkpoint every N rounds, in place of about once a second
    #[arg(long, value_name = "N", requires = "checkpoint")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub(super) checkpoint_every: Option<u32>,
    /// Write each round's metrics and timing to this file, as JSON Lines
    #[arg(long, value_name = "FILE")]
    pub(super) log: Option<PathBuf>,
    /// Write the seconds that each phase of the job took to this file, as JSON
    #[arg(long, value_name = "FILE")]
    pub(super) profile: Option<PathBuf>,
    /// Of two classes, the one whose probability the model predicts and the metrics score. By
    /// default it is the later in order, such as yes, true or 1
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub(super) positive_class: Option<String>,
    #[command(flatten)]
    pub(super) labels: LabelOptions,
    #[command(flatten)]
    pub(super) types: TypeOptions,
    #[command(flatten)]
    pub(super) table: TableOptions,
}

impl TrainOptions {
    /// Whether `--early-stopping` is given with neither `--valid` nor `--holdout`.
    pub(crate) fn early_stopping_lacks_eval_set(&self) -> bool {
        self.early_stopping.is_some() && self.valid.is_empty() && self.holdout.is_none()
    }

    /// Replaces `{rank}` in DATA and, on every worker but 0, drops the paths of the outputs.
    pub(super) fn for_worker(mut self, workers: &Workers) -> Self {
        self.arguments = self.arguments.iter().map(|path| workers.with_rank(path)).collect();
        if !workers.is_leader() {
            (self.model, self.log, self.profile) = (None, None, None);
        }
        self
    }

    pub(super) fn paths_and_params(&self) -> (Vec<PathBuf>, Params) {
        paths_and_params(&self.arguments)
    }

    /// Checks the input and output paths. `more` are the command's outputs besides the model, the
    /// log and the profile.
    pub(super) fn check(&self, workers: &Workers, more: &[(&Path, Kind)]) -> CliResult {
        let (paths, _) = self.paths_and_params();
        if paths.is_empty() {
            return Err(CliError::Usage("name a file to train on".into()));
        }
        let valid: Vec<PathBuf> = self.valid.iter().map(|path| workers.with_rank(path)).collect();
        let inputs = || paths.iter().chain(&valid).chain(&self.from).chain(&self.config);
        let own =
            [(&self.model, Kind::Model), (&self.log, Kind::Log), (&self.profile, Kind::Profile)];
        let own = own.into_iter().filter_map(|(path, kind)| Some((path.as_deref()?, kind)));
        let mut all = own.chain(more.iter().copied());
        outputs::check_distinct(all.clone().map(|(path, _)| path))?;
        all.try_for_each(|(path, kind)| outputs::check(path, kind, inputs()))
    }
}

/// Splits positional arguments into paths and `name=value` parameters. An existing file is a path
/// even if its name has an `=`.
pub(crate) fn paths_and_params(arguments: &[PathBuf]) -> (Vec<PathBuf>, Params) {
    let (mut paths, mut params) = (Vec::new(), Params::new());
    for argument in arguments {
        match argument.to_str().and_then(options::split_param) {
            Some((name, value)) if !argument.exists() => params.push(name, value),
            _ => paths.push(argument.clone()),
        }
    }
    (paths, params)
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&fraction| fraction > 0.0 && fraction < 1.0);
    fraction.ok_or("expected a number above 0 and below 1, such as 0.2")
}

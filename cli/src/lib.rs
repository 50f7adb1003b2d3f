//! The `hedgerow` command. It translates arguments and prints; the `hedgerow` crate does the work.
//!
//! A build with plugins of its own links them in and calls [`run`]:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     hedgerow_cli::run(std::env::args_os()).into()
//! }
//! ```

#[cfg(feature = "auto")]
mod auto;
mod completions;
mod config;
mod console;
mod convert;
mod cv;
mod devices;
mod dump;
mod error;
mod evaluate;
mod inspect;
mod options;
mod outputs;
mod plugins;
mod predict;
mod progress;
#[cfg(feature = "report")]
mod report;
mod run;
#[cfg(feature = "sagemaker")]
mod sagemaker;
mod scores;
#[cfg(feature = "serve")]
mod serve;
mod setup;
mod signals;
mod train;
mod workers;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

pub use error::Status;

const EXAMPLES: &str = "\
Examples:
  hedgerow train penguins.csv --label species --holdout 0.2 -o penguins.hedgerow
  hedgerow predict penguins.hedgerow new.csv -o predictions.csv
  hedgerow report penguins.hedgerow penguins.csv -o report.html
  hedgerow help train";

/// Gradient boosting on tables, with XGBoost's parameters
#[derive(Parser)]
#[command(name = "hedgerow", bin_name = "hedgerow", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Train(train::Train),
    Cv(cv::Cv),
    Predict(predict::Predict),
    Evaluate(evaluate::Evaluate),
    #[cfg(feature = "report")]
    Report(report::Report),
    Inspect(inspect::Inspect),
    Dump(dump::Dump),
    Convert(convert::Convert),
    #[cfg(feature = "serve")]
    Serve(serve::Serve),
    #[cfg(feature = "sagemaker")]
    Sagemaker(sagemaker::Sagemaker),
    Run(run::Run),
    Plugins(plugins::Plugins),
    Devices(devices::Devices),
    Completions(completions::Completions),
}

impl Command {
    fn run(self) -> error::CliResult {
        match self {
            Self::Train(train) => signals::handled(|| train.run()),
            Self::Cv(cv) => signals::handled(|| cv.run()),
            Self::Predict(predict) => signals::handled(|| predict.run()),
            Self::Evaluate(evaluate) => evaluate.run(),
            #[cfg(feature = "report")]
            Self::Report(report) => signals::handled(|| report.run()),
            Self::Inspect(inspect) => inspect.run(),
            Self::Dump(dump) => signals::handled(|| dump.run()),
            Self::Convert(convert) => signals::handled(|| convert.run()),
            #[cfg(feature = "serve")]
            Self::Serve(serve) => serve.run(),
            #[cfg(feature = "sagemaker")]
            Self::Sagemaker(sagemaker) => sagemaker.run(),
            Self::Run(config) => signals::handled(|| config.run()),
            Self::Plugins(plugins) => plugins.run(),
            Self::Devices(devices) => devices.run(),
            Self::Completions(completions) => completions.run(Cli::command()),
        }
    }
}

/// Runs the command. The first of `args` is the program's name.
///
/// Results go to standard output, and progress, warnings and errors to standard error.
pub fn run(args: impl IntoIterator<Item = impl Into<OsString>>) -> Status {
    let args = match config::expand(Cli::command(), args.into_iter().map(Into::into).collect()) {
        Ok(args) => args,
        Err(error) => return error.report(),
    };
    let result = match Cli::try_parse_from(args) {
        Ok(Cli { command }) => command.run(),
        Err(error) => {
            // clap returns `--help` as an error too. A failure to print has nowhere to be reported.
            let _ = error.print();
            return if error.use_stderr() { Status::Usage } else { Status::Success };
        }
    };
    result.map_or_else(error::CliError::report, |()| Status::Success)
}

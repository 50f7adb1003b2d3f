//! `hedgerow sagemaker`: the entry points of a SageMaker container.

use clap::{Args, Subcommand};

use crate::error::{CliError, CliResult, Status};
use crate::{console, signals};

const EXAMPLES: &str = "\
Examples:
  hedgerow sagemaker train
  SAGEMAKER_BASE_DIR=job hedgerow sagemaker train
  SAGEMAKER_BASE_DIR=job hedgerow sagemaker serve --host 127.0.0.1";

/// Stand in for SageMaker's built-in XGBoost container
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Sagemaker {
    #[command(subcommand)]
    mode: Mode,
}

#[derive(Subcommand)]
enum Mode {
    /// Run the training job under SAGEMAKER_BASE_DIR, or /opt/ml
    Train,
    /// Serve an endpoint or a batch transform, as the SAGEMAKER_* variables say
    Serve {
        /// The address to listen at
        #[arg(long, default_value = "0.0.0.0")]
        host: String,
        /// The port to listen at [default: SAGEMAKER_BIND_TO_PORT, or 8080]
        #[arg(long)]
        port: Option<u16>,
    },
}

impl Sagemaker {
    pub(crate) fn run(self) -> CliResult {
        let warnings = console::warnings();
        match self.mode {
            Mode::Train => {
                signals::listen_except(Some(signal_hook::consts::SIGTERM))?;
                hedgerow_sagemaker::train(&warnings).map_err(|failure| {
                    console::note(failure);
                    CliError::Reported(Status::Failed)
                })
            }
            Mode::Serve { host, port } => Ok(hedgerow_sagemaker::serve(&host, port, &warnings)?),
        }
    }
}

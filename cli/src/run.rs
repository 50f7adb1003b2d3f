//! `hedgerow run`.

use clap::Args;

use crate::failure::Outcome;

/// Run a config file of XGBoost's old command-line program
#[derive(Args)]
pub(crate) struct Run {}

impl Run {
    pub(crate) fn run(self) -> Outcome {
        Ok(())
    }
}

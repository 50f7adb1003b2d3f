//! `hedgerow report`.

use clap::Args;

use crate::failure::Outcome;

/// Write an HTML page that explains a model
#[derive(Args)]
pub(crate) struct Report {}

impl Report {
    pub(crate) fn run(self) -> Outcome {
        Ok(())
    }
}

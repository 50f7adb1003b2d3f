//! `hedgerow dump`.

use clap::Args;

use crate::failure::Failure;

/// Dump a model
#[derive(Args)]
pub(crate) struct Dump {}

impl Dump {
    pub(crate) fn run(self) -> Result<(), Failure> {
        Err(hedgerow::Error::other("dump is not available in this build").into())
    }
}

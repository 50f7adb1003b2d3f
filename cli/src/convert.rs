//! `hedgerow convert`.

use clap::Args;

use crate::failure::Failure;

/// Convert a model
#[derive(Args)]
pub(crate) struct Convert {}

impl Convert {
    pub(crate) fn run(self) -> Result<(), Failure> {
        Err(hedgerow::Error::other("convert is not available in this build").into())
    }
}

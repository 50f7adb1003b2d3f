//! Stands in for the Parquet reader in a build without it.

use hedgerow_core::{Error, Result};

use crate::dense::Source;

pub(crate) fn open(_: Vec<u8>) -> Result<Box<dyn Source>> {
    Err(Error::data("it is Parquet, which needs a build with the Cargo feature `parquet`"))
}

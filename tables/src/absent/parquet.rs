//! Stands in for the Parquet reader in a build without it.

use hedgerow_core::{Error, Result};

use crate::batches::Feed;
use crate::container::{Key, Stream};
use crate::dense::Source;

const ABSENT: &str = "it is Parquet, which needs a build with the Cargo feature `parquet`";

pub(crate) fn open(_: Stream, _: &[Key]) -> Result<Box<dyn Source>> {
    Err(Error::data(ABSENT))
}

pub(crate) fn feed(_: Stream, _: &[Key]) -> Result<Box<dyn Feed>> {
    Err(Error::data(ABSENT))
}

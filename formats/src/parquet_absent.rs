//! Stands in for the Parquet reader in a build without it.

use hedgerow_core::{Error, Result};

use crate::batches::Feed;
use crate::dense::Source;
use crate::text_stream::TextStream;

const ABSENT: &str = "it is Parquet, which needs a build with the Cargo feature `parquet`";

pub(crate) fn open(_: Vec<u8>) -> Result<Box<dyn Source>> {
    Err(Error::data(ABSENT))
}

pub(crate) fn feed(_: TextStream) -> Result<Box<dyn Feed>> {
    Err(Error::data(ABSENT))
}

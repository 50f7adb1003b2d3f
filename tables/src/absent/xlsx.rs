//! Stands in for the .xlsx reader in a build without it.

use std::path::Path;

use hedgerow_core::{Error, Result};

use crate::batches::Feed;
use crate::dense::Source;
use crate::reader::Request;

const ABSENT: &str = "it is .xlsx, which needs a build with the Cargo feature `xlsx`";

pub(crate) fn open(_: Vec<u8>, _: &Path, _: Request<'_>) -> Result<Box<dyn Source>> {
    Err(Error::data(ABSENT))
}

pub(crate) fn feed(_: Vec<u8>, _: &Path, _: Request<'_>) -> Result<Box<dyn Feed>> {
    Err(Error::data(ABSENT))
}

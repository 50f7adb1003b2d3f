//! The arguments that say how files are opened.

use clap::Args;
use hedgerow::formats::TableReader;

#[derive(Args)]
pub(super) struct FileOptions {}

impl FileOptions {
    pub(super) fn add_to(&self, reader: TableReader) -> TableReader {
        reader
    }
}

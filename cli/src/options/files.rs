//! The arguments that say how files are opened.

use std::path::PathBuf;

use clap::Args;
use hedgerow::formats::TableReader;

use super::n_bytes;

#[derive(Args)]
#[command(next_help_heading = "Files (a folder is read as its parts, and - is standard input)")]
pub(super) struct FileOptions {
    /// The encoding of text files, such as iso-8859-2. By default UTF-8, UTF-16 or Windows-1252
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook, by name or by position from 0. By default the first with a table
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// What a LIBSVM line leaves out is zero, and not missing. The model keeps this
    #[arg(long)]
    absent_as_zero: bool,
    /// Keep the rows on disk, so as to take about this much memory, such as 500MB. The model is the same
    #[arg(long, value_name = "SIZE", value_parser = n_bytes)]
    memory_limit: Option<u64>,
    /// Where --memory-limit keeps the rows. By default the system's temporary folder
    #[arg(long, value_name = "DIR", requires = "memory_limit")]
    page_folder: Option<PathBuf>,
}

impl FileOptions {
    pub(super) fn add_to(&self, reader: TableReader) -> TableReader {
        let reader = self.encoding.iter().fold(reader, TableReader::encoding);
        let reader = self.memory_limit.into_iter().fold(reader, TableReader::memory_limit);
        let reader = self.page_folder.iter().fold(reader, TableReader::page_folder);
        self.sheet.iter().fold(reader, TableReader::sheet).absent_as_zero(self.absent_as_zero)
    }
}

//! The arguments that say how files are opened.

use clap::Args;
use hedgerow::formats::TableReader;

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
}

impl FileOptions {
    pub(super) fn add_to(&self, reader: TableReader) -> TableReader {
        let reader = self.encoding.iter().fold(reader, TableReader::encoding);
        self.sheet.iter().fold(reader, TableReader::sheet).absent_as_zero(self.absent_as_zero)
    }
}

//! The arguments that say how delimited text is written, for a file that leaves it in doubt.

use clap::Args;
use hedgerow::formats::TableReader;

#[derive(Args)]
#[command(next_help_heading = "CSV (needed only where a file leaves doubt)")]
pub(super) struct TextOptions {
    /// The first line is data
    #[arg(long)]
    no_header: bool,
    /// The first line names the columns, even if it looks like data
    #[arg(long, conflicts_with = "no_header")]
    header: bool,
    /// Skip N lines at the top, and no more
    #[arg(long, value_name = "N")]
    skip_rows: Option<usize>,
    /// What stands between fields: comma, semicolon, tab, pipe, space, or the mark itself
    #[arg(long, value_name = "MARK", value_parser = delimiter)]
    delimiter: Option<char>,
    /// The mark that starts a fraction, which settles what 1,234 and 1.234 are
    #[arg(long, value_name = "MARK", value_parser = ["point", "comma"])]
    decimal: Option<String>,
    /// The order of day, month and year in a date such as 01/02/2024
    #[arg(long, value_name = "ORDER", value_parser = ["dmy", "mdy", "ymd"])]
    date_order: Option<String>,
    /// A word or number that stands for a missing value, in any column; repeat it for several
    #[arg(long, value_name = "WORD", allow_negative_numbers = true)]
    missing: Vec<String>,
}

impl TextOptions {
    pub(super) fn add_to(&self, reader: TableReader) -> TableReader {
        // clap has checked the spellings.
        let mark = self.decimal.as_ref().and_then(|mark| mark.parse().ok());
        let order = self.date_order.as_ref().and_then(|order| order.parse().ok());
        let reader = mark.into_iter().fold(reader, TableReader::decimal_mark);
        let reader = order.into_iter().fold(reader, TableReader::date_order);
        let reader = self.skip_rows.into_iter().fold(reader, TableReader::skip_rows);
        let reader = self.delimiter.into_iter().fold(reader, TableReader::delimiter);
        let reader = self.missing.iter().fold(reader, TableReader::missing);
        if self.header || self.no_header { reader.header(self.header) } else { reader }
    }
}

fn delimiter(text: &str) -> Result<char, &'static str> {
    match text {
        "comma" => Ok(','),
        "semicolon" => Ok(';'),
        "tab" | "\\t" => Ok('\t'),
        "pipe" => Ok('|'),
        "space" => Ok(' '),
        _ => text.parse().or(Err("expected comma, semicolon, tab, pipe, space or one character")),
    }
}

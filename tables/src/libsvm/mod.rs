//! LIBSVM text: a line is `label[:weight] [qid:number] index:value …`, and `#` starts a comment.
//!
//! As in XGBoost, indices are used as written and an absent entry is missing. Memory follows the
//! stored values, however high the indices run.

mod batches;
mod paged;
mod parser;
mod side_files;
mod table;

use hedgerow_core::{Dataset, Result};

pub(crate) use batches::in_batches;
pub(crate) use paged::read_paged;

use crate::container::Part;
use crate::reader::Request;
use crate::text;
use parser::{Text, index};
pub(crate) use parser::{parse_entry, repeated, split_entry, tokens};
use side_files::SideFiles;
use table::Table;

/// Whether text starts with lines of a number alone, if any, and then one of a number and an entry.
pub(crate) fn recognises(sample: &[u8]) -> bool {
    for line in sample.split(|&byte| byte == b'\n' || byte == b'\r') {
        let mut tokens = tokens(line);
        let Some(first) = tokens.next() else { continue };
        let label = split_entry(first).map_or(first, |(label, _)| label);
        if fast_float2::parse::<f64, _>(label).is_err() {
            return false;
        }
        if let Some(entry) = tokens.next() {
            return split_entry(entry)
                .is_some_and(|(key, _)| key == b"qid" || index(key).is_some());
        }
    }
    false
}

/// Reads files that are in memory as one table, with the side files of `parts`: all of them or none.
pub(crate) fn read(
    files: Vec<(&Part, Vec<u8>)>,
    parts: &[&Part],
    request: Request<'_>,
) -> Result<Dataset<'static>> {
    let mut table = Table::new(files.first().map(|&(part, _)| part), request)?;
    let texts: Vec<_> = files
        .iter()
        .map(|(part, bytes)| Text {
            path: &part.name,
            bytes: &bytes[text::start(bytes)..],
            first_line: 1,
        })
        .collect();
    let (rows, entries) = table.parser.parse(&texts)?;
    drop(files);
    let sizes = entries.text_sizes.clone();
    let data = table.assemble(rows, entries)?;
    table.finish(data, &SideFiles { parts, sizes: &sizes, request })
}

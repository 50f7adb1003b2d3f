//! LIBSVM under a memory limit.

use hedgerow_core::{Dataset, Error, Result};

use super::parser::{Entries, Text};
use super::side_files::SideFiles;
use super::table::Table;
use crate::container::Part;
use crate::open::{Opened, mixed_formats};
use crate::reader::Request;
use crate::rows::Rows;
use crate::text;

/// What a row takes besides its entries, which the text's window bounds, in 32-bit values.
const ROW_UPKEEP: usize = 8;

pub(crate) fn read_paged(parts: &[Part], request: Request<'_>) -> Result<Dataset<'static>> {
    let (mut table, mut pager) = (Table::new(parts.first(), request)?, request.pager()?);
    let max_rows = request.options.pages.max_rows(ROW_UPKEEP);
    let mut sizes = vec![0; parts.len()];
    for (part, size) in parts.iter().zip(&mut sizes) {
        let in_file = |error: Error| error.in_file(&part.name);
        let Opened::Libsvm(mut stream) = request.open_feed(part).map_err(in_file)? else {
            return Err(mixed_formats(&parts[0].name, &part.name));
        };
        stream.pass(text::start(stream.unread()));
        while !stream.is_at_end() {
            let len = stream.measure_rows([1, max_rows], None).map_err(in_file)?;
            let (bytes, first_line) = stream.pass(len);
            let text = Text { path: &part.name, bytes, first_line };
            let (rows, entries) = table.parser.parse(&[text])?;
            *size += rows.n_rows;
            let batch = table.assemble(rows, entries)?;
            // Otherwise `finish` refuses the table, and names the first such line of all workers.
            if table.check_lines().is_ok() {
                pager.push(&batch)?;
            }
        }
    }
    pager.push(&table.assemble(Rows::default(), Entries::default())?)?;
    let parts: Vec<&Part> = parts.iter().collect();
    table.finish(pager.finish()?, &SideFiles { parts: &parts, sizes: &sizes, request })
}

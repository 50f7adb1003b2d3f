//! Parquet files whose columns go by position, which a pipe sends back to back.

use std::path::Path;

use hedgerow_core::{Error, Result};

use super::ragged::{Lead, Ragged};
use crate::columns::Role;
use crate::container::Stream;
use crate::dense::Source;
use crate::piece::Kind;
use crate::rows::Block;

const MAGIC: &[u8] = b"PAR1";
/// Where one file ends and the next begins, unless some value happens to hold these bytes.
const SEAM: &[u8] = b"PAR1PAR1";

pub(super) fn append(mut bytes: &[u8], file: &Path, table: &mut Ragged) -> Result<()> {
    while !bytes.is_empty() {
        let open = |len: usize| crate::parquet::open(Stream::of_bytes(bytes[..len].to_vec()), &[]);
        let mut lens = memchr::memmem::find_iter(bytes, SEAM).map(|at| at + MAGIC.len());
        let (source, len) = match lens.find_map(|len| Some((open(len).ok()?, len))) {
            Some(first) => first,
            None => (open(bytes.len())?, bytes.len()),
        };
        append_file(&*source, file, table)?;
        bytes = &bytes[len..];
    }
    Ok(())
}

fn append_file(source: &dyn Source, file: &Path, table: &mut Ragged) -> Result<()> {
    let (heading, index) = (source.heading(), source.index_columns());
    let positions = (0..heading.n_columns()).filter(|&idx| !index.contains(&heading.names()[idx]));
    let columns: Vec<_> =
        positions.map(|position| heading.column(position, Role::Feature, Kind::Numbers)).collect();
    let mut blocks = source.read(&columns)?;
    for Block { pieces, n_rows, .. } in &mut blocks {
        let pieces = std::mem::take(pieces);
        if let Some((_, column)) = pieces.iter().zip(&columns).find(|(its, _)| its.n_words > 0) {
            return Err(Error::data(format!("{column} holds text; expected numbers")));
        }
        for row in 0..*n_rows {
            let mut values = pieces.iter().map(|piece| piece.values[row]);
            if table.lead != Lead::Nothing {
                table.labels.extend(values.next());
            }
            table.values.extend(values);
            table.end_dense_row();
        }
    }
    table.place(file, source.unit(), blocks)
}

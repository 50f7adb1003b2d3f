//! Parquet, read a column chunk at a time and in parallel, without Arrow.
//!
//! Strings are text and every other flat type is a number: a date in days, and a time or a
//! timestamp in seconds, whatever unit the file keeps it in.

mod column;
mod feed;

use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hedgerow_core::{Error, Result, limits};
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

pub(crate) use feed::feed;

use crate::columns::{Column, Heading};
use crate::dense::Source;
use crate::piece::Piece;
use crate::rows::Block;

struct ParquetFile {
    file: Box<dyn FileReader>,
    heading: Heading,
}

pub(crate) fn open(bytes: Vec<u8>) -> Result<Box<dyn Source>> {
    Ok(Box::new(ParquetFile::new(bytes::Bytes::from(bytes))?))
}

impl ParquetFile {
    fn new(source: impl ChunkReader + 'static) -> Result<Self> {
        let file = guarded(|| SerializedFileReader::new(source).map_err(damaged))?;
        let metadata = file.metadata().file_metadata();
        let columns = metadata.schema_descr().columns();
        limits::check("columns", columns.len(), limits::MAX_FEATURES)?;
        limits::check("rows", metadata.num_rows().try_into().map_err(damaged)?, limits::MAX_ROWS)?;
        let heading = Heading::named(columns.iter().map(|column| name(column)).collect());
        Ok(Self { file: Box::new(file), heading })
    }

    fn n_rows(&self, group_idx: usize) -> Result<usize> {
        self.file.metadata().row_group(group_idx).num_rows().try_into().map_err(damaged)
    }
}

/// A struct's field is `outer.inner`. A list or a map goes by its own name, for `--ignore`.
fn name(column: &ColumnDescriptor) -> String {
    match column.path().parts() {
        [outer, ..] if column.max_rep_level() > 0 => outer.clone(),
        parts => parts.join("."),
    }
}

impl Source for ParquetFile {
    fn heading(&self) -> &Heading {
        &self.heading
    }

    fn unit(&self) -> &'static str {
        "row"
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        let read_group = |group_idx| {
            let read =
                |column| guarded(|| self.cursor(group_idx, column)?(self.n_rows(group_idx)?));
            columns.par_iter().map(read).collect::<Vec<_>>()
        };
        let groups: Vec<_> =
            (0..self.file.num_row_groups()).into_par_iter().map(read_group).collect();
        let mut first_row = 1;
        let into_block = |pieces: Vec<Result<Piece>>| {
            let mut block = Block::new(pieces.into_iter().collect::<Result<_>>()?);
            block.add_rows(block.pieces.first().map_or(0, |piece| piece.values.len()), first_row);
            first_row += block.n_rows;
            Ok(block)
        };
        groups.into_iter().map(into_block).collect()
    }
}

fn damaged(cause: impl Display) -> Error {
    Error::data(format!("the Parquet file is damaged or cut short: {cause}"))
}

/// Runs a step of the `parquet` crate, which panics on some damaged files.
fn guarded<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|_| Err(damaged("it cannot be decoded")))
}

//! Parquet, read a column chunk at a time and in parallel, without Arrow's arrays.

mod column;
mod durations;
mod feed;
mod pages;

use std::fmt::Display;

use hedgerow_core::{Error, Result, limits};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use rayon::prelude::*;

pub(crate) use feed::feed;

use crate::cell::Notation;
use crate::columns::{Column, Heading};
use crate::container::{Key, Seekable, Stream};
use crate::dense::Source;
use crate::guard::Guard;
use crate::piece::Piece;
use crate::rows::Block;
use crate::typed::{self, Keys};
use durations::Durations;

const GUARD: Guard = Guard("Parquet file");

struct ParquetFile {
    file: SerializedFileReader<Seekable>,
    heading: Heading,
    keys: Keys,
    durations: Durations,
}

pub(crate) fn open(stream: Stream, keys: &[Key]) -> Result<Box<dyn Source>> {
    Ok(Box::new(ParquetFile::new(Seekable::in_memory(stream)?, keys)?))
}

impl ParquetFile {
    fn new(source: Seekable, keys: &[Key]) -> Result<Self> {
        let file = GUARD.run(|| SerializedFileReader::new(source).map_err(damaged))?;
        let metadata = file.metadata().file_metadata();
        let columns = metadata.schema_descr().columns();
        limits::check("rows", metadata.num_rows().try_into().map_err(damaged)?, limits::MAX_ROWS)?;
        let n_grouped = file.metadata().row_groups().iter().map(|g| i128::from(g.num_rows()));
        if n_grouped.sum::<i128>() != metadata.num_rows().into() {
            return Err(damaged("its row groups do not add up to its rows"));
        }
        let (heading, keys) = Keys::after(columns.iter().map(|c| name(c)).collect(), keys)?;
        let durations = GUARD.run(|| Ok(Durations::of(metadata)))?;
        Ok(Self { file, heading, keys, durations })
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

    fn index_columns(&self) -> Vec<String> {
        let notes = self.file.metadata().file_metadata().key_value_metadata().into_iter().flatten();
        let text = notes.filter(|note| note.key == "pandas").find_map(|note| note.value.as_deref());
        let note: serde_json::Value = serde_json::from_str(text.unwrap_or("")).unwrap_or_default();
        // An index that is only a range is described there too, and has no column.
        let names = note["index_columns"].as_array().into_iter().flatten();
        names.filter_map(|name| name.as_str().map(str::to_owned)).collect()
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        self.read_in(columns, &[])
    }

    fn read_in(&self, columns: &[Column<'_>], notations: &[Notation]) -> Result<Vec<Block>> {
        let read_group = |group_idx| {
            let read = |(slot, column)| {
                let piece = typed::piece(column, slot, notations);
                GUARD.run(|| self.cursor(group_idx, column)?(piece, self.n_rows(group_idx)?))
            };
            columns.par_iter().enumerate().map(read).collect::<Vec<_>>()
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
    GUARD.damaged(cause)
}

//! Arrow IPC, as a file (which is Feather version 2) or a stream. Its types are read as Parquet's.

mod column;
mod records;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, Fields};
use hedgerow_core::{Result, limits};
use rayon::prelude::*;

use crate::batches::{BATCH_CELLS, Feed};
use crate::cell::Notation;
use crate::columns::{Column, Heading};
use crate::container::{Key, Seekable, Stream};
use crate::dense::Source;
use crate::guard::Guard;
use crate::rows::Block;
use crate::typed::{self, Keys};
use records::Records;

const GUARD: Guard = Guard("Arrow file");

/// The columns of a file, with its structs opened out.
struct Layout {
    heading: Heading,
    keys: Keys,
    /// For each stored column, the positions of the structs that it is in and then its own.
    paths: Vec<Vec<usize>>,
}

impl Layout {
    fn new(fields: &Fields, keys: &[Key]) -> Result<Self> {
        let (names, paths) = leaves(fields).into_iter().unzip();
        let (heading, keys) = Keys::after(names, keys)?;
        Ok(Self { heading, keys, paths })
    }

    /// Reads `batch`, which has `n_before` rows before it.
    fn read(
        &self,
        (batch, n_before): (&RecordBatch, usize),
        columns: &[Column<'_>],
        notations: &[Notation],
    ) -> Result<Block> {
        let read = |(slot, column)| {
            let piece = typed::piece(column, slot, notations);
            match self.keys.value(column) {
                Some(value) => Ok(typed::repeat(piece, value, batch.num_rows())),
                None => {
                    GUARD.run(|| column::read(piece, batch, &self.paths[column.position], column))
                }
            }
        };
        let pieces: Vec<_> = columns.par_iter().enumerate().map(read).collect();
        let mut block = Block::new(pieces.into_iter().collect::<Result<_>>()?);
        block.add_rows(batch.num_rows(), n_before + 1);
        Ok(block)
    }
}

/// Each column's name and path. A struct's field is `outer.inner`.
fn leaves(fields: &Fields) -> Vec<(String, Vec<usize>)> {
    let mut all = Vec::new();
    for (idx, field) in fields.iter().enumerate() {
        let outer = field.name();
        let inside = |(name, path)| (format!("{outer}.{name}"), [vec![idx], path].concat());
        match field.data_type() {
            DataType::Struct(inner) => all.extend(leaves(inner).into_iter().map(inside)),
            _ => all.push((outer.clone(), vec![idx])),
        }
    }
    all
}

struct ArrowFile {
    layout: Layout,
    /// Each with the number of rows before it.
    batches: Vec<(RecordBatch, usize)>,
}

pub(crate) fn open(stream: Stream, keys: &[Key]) -> Result<Box<dyn Source>> {
    let mut records = Records::open(stream, Seekable::in_memory)?;
    let layout = Layout::new(records.schema().fields(), keys)?;
    let (mut batches, mut n_rows) = (Vec::new(), 0usize);
    while let Some(batch) = records.next()? {
        let n_before = n_rows;
        n_rows = n_rows.saturating_add(batch.num_rows());
        limits::check("rows", n_rows, limits::MAX_ROWS)?;
        batches.push((batch, n_before));
    }
    Ok(Box::new(ArrowFile { layout, batches }))
}

impl Source for ArrowFile {
    fn heading(&self) -> &Heading {
        &self.layout.heading
    }

    fn unit(&self) -> &'static str {
        "row"
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        self.read_in(columns, &[])
    }

    fn read_in(&self, columns: &[Column<'_>], notations: &[Notation]) -> Result<Vec<Block>> {
        let read =
            |(batch, n_before): &(_, _)| self.layout.read((batch, *n_before), columns, notations);
        self.batches.par_iter().map(read).collect::<Vec<_>>().into_iter().collect()
    }
}

/// A file of which one record batch is in memory at a time.
struct ArrowFeed {
    layout: Layout,
    notations: Vec<Notation>,
    records: Records,
    /// What is left of the present batch, or nothing at the end.
    unread: Option<RecordBatch>,
    n_read: usize,
}

pub(crate) fn feed(stream: Stream, keys: &[Key]) -> Result<Box<dyn Feed>> {
    let mut records = Records::open(stream, Seekable::in_place)?;
    let layout = Layout::new(records.schema().fields(), keys)?;
    Ok(Box::new(ArrowFeed {
        layout,
        notations: Vec::new(),
        unread: records.next()?,
        records,
        n_read: 0,
    }))
}

impl Feed for ArrowFeed {
    fn heading(&self) -> &Heading {
        &self.layout.heading
    }

    fn unit(&self) -> &'static str {
        "row"
    }

    fn use_notations(&mut self, notations: Vec<Notation>) {
        self.notations = notations;
    }

    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>> {
        let Some(batch) = self.unread.take() else { return Ok(Vec::new()) };
        limits::check("rows", batch.num_rows(), limits::MAX_ROWS)?;
        let n_rows = batch.num_rows().min(max_rows).min(BATCH_CELLS.div_ceil(columns.len().max(1)));
        let n_left = batch.num_rows() - n_rows;
        let (now, later) =
            GUARD.run(|| Ok((batch.slice(0, n_rows), batch.slice(n_rows, n_left))))?;
        let block = self.layout.read((&now, self.n_read), columns, &self.notations)?;
        self.n_read += n_rows;
        self.unread = if n_left > 0 { Some(later) } else { self.records.next()? };
        Ok(vec![block])
    }

    fn is_at_end(&self) -> bool {
        self.unread.is_none()
    }
}

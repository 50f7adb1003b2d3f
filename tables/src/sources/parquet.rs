//! The source for Parquet files. It decodes pages directly, without Arrow arrays, so only one page
//! of each column is in memory however large a row group is.

mod column;
mod deltas;
mod footer;
mod metadata;
mod pages;
mod thrift;

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use hedgerow_core::{Error, Result};
use hedgerow_support::threads;
use parquet::file::metadata::ParquetMetaData;
use parquet::schema::types::ColumnDescriptor;

use crate::batch::{Batch, Field, Header, LineNumbers, Source, Usage};
use crate::io::{Allowance, Seekable, Stream};
use column::Cursor;
use metadata::WriterMetadata;
use pages::GUARD;

struct Parquet {
    source: Seekable,
    allowance: Allowance,
    footer: ParquetMetaData,
    header: Header,
    writer: WriterMetadata,
    next_group: usize,
    /// A cursor for each column of the current row group, which has `n_left` unread rows.
    cursors: Vec<Mutex<Cursor>>,
    n_left: usize,
    n_read: usize,
}

pub(super) fn open(stream: Stream) -> Result<Box<dyn Source>> {
    let allowance = stream.allowance.clone();
    let source = Seekable::new(stream)?;
    let footer = GUARD.run(|| footer::read(&source, &allowance))?;
    let metadata = footer.file_metadata();
    let (columns, writer) =
        (metadata.schema_descr().columns(), GUARD.run(|| Ok(WriterMetadata::of(metadata)))?);
    if columns.is_empty() {
        return Err(Error::data("it has no columns"));
    }
    let mut header =
        Header::named(columns.iter().map(|column| field(column, &writer)).collect(), "row");
    for (position, field) in header.fields.iter_mut().enumerate() {
        if field.is_categorical
            && writer.is_ordered(&columns[position])
            && let Some(group) = footer.row_groups().iter().find(|group| group.num_rows() > 0)
        {
            let (chunk, n_rows) = (group.column(position), group.num_rows() as usize);
            let levels = || column::dictionary((&source, &allowance), chunk, n_rows);
            field.levels = GUARD.run(levels)?.map(Arc::new);
            field.is_ordered = true;
        }
    }
    Ok(Box::new(Parquet {
        source,
        allowance,
        footer,
        header,
        writer,
        next_group: 0,
        cursors: Vec::new(),
        n_left: 0,
        n_read: 0,
    }))
}

/// Splits concatenated Parquet files, as a SageMaker pipe sends them.
pub(super) fn split(mut bytes: Bytes) -> Vec<Bytes> {
    /// One file's closing magic and the next one's opening magic. A value may hold these bytes too,
    /// so each candidate is checked.
    const BOUNDARY: &[u8] = b"PAR1PAR1";
    let mut files = Vec::new();
    while !bytes.is_empty() {
        let mut lens =
            memchr::memmem::find_iter(&bytes, BOUNDARY).map(|at| at + BOUNDARY.len() / 2);
        let len = lens.find(|&len| open(Stream::of_bytes(bytes.slice(..len))).is_ok());
        files.push(bytes.split_to(len.unwrap_or(bytes.len())));
    }
    files
}

/// Describes a column. A struct's field is named `outer.inner`. A list or a map keeps its outer
/// name, so that `--ignore` can match it.
fn field(column: &ColumnDescriptor, writer: &WriterMetadata) -> Field {
    let name = match column.path().parts() {
        [outer, ..] if column.max_rep_level() > 0 => outer.clone(),
        parts => parts.join("."),
    };
    let usage = match column::unreadable(column) {
        Some(what) => Usage::Unreadable(what),
        None if writer.index_columns.contains(&name) => Usage::Index,
        None => Usage::Data,
    };
    Field { usage, is_categorical: writer.is_categorical(column), ..Field::named(name) }
}

impl Source for Parquet {
    fn header(&self) -> &Header {
        &self.header
    }

    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>> {
        while self.n_left == 0 {
            let Some(group) = self.footer.row_groups().get(self.next_group) else {
                return Ok(Vec::new());
            };
            self.n_left = group.num_rows() as usize;
            let open = |&position: &usize| {
                let file = (&self.source, &self.allowance);
                column::cursor(file, group.column(position), self.n_left, &self.writer)
            };
            let cursors = positions.iter().map(|position| open(position).map(Mutex::new));
            self.cursors = GUARD.run(|| cursors.collect())?;
            self.next_group += 1;
        }
        let n_rows = self.n_left.min(max_rows);
        let columns =
            threads::map(&self.cursors, |cursor| GUARD.run(|| threads::lock(cursor)(n_rows)));
        let lines = LineNumbers::consecutive(n_rows, self.n_read + 1);
        (self.n_left, self.n_read) = (self.n_left - n_rows, self.n_read + n_rows);
        Ok(vec![Batch::new(columns.into_iter().collect::<Result<Vec<_>>>()?, lines)])
    }
}

//! Parquet in batches: a page of each column is in memory at a time, however large a row group is.

use hedgerow_core::Result;
use parquet::file::reader::FileReader;
use rayon::prelude::*;

use super::column::ColumnCursor;
use super::{GUARD, ParquetFile};
use crate::batches::{BATCH_CELLS, Feed};
use crate::cell::Notation;
use crate::columns::{Column, Heading};
use crate::container::{Key, Seekable, Stream};
use crate::rows::Block;
use crate::typed;

struct ParquetFeed {
    file: ParquetFile,
    notations: Vec<Notation>,
    next_group: usize,
    /// The place reached in each column of the present row group, and the rows that it has left.
    cursors: Vec<ColumnCursor>,
    n_left: usize,
    n_read: usize,
}

pub(crate) fn feed(stream: Stream, keys: &[Key]) -> Result<Box<dyn Feed>> {
    let file = ParquetFile::new(Seekable::in_place(stream)?, keys)?;
    Ok(Box::new(ParquetFeed {
        file,
        notations: Vec::new(),
        next_group: 0,
        cursors: Vec::new(),
        n_left: 0,
        n_read: 0,
    }))
}

impl Feed for ParquetFeed {
    fn heading(&self) -> &Heading {
        &self.file.heading
    }

    fn unit(&self) -> &'static str {
        "row"
    }

    fn use_notations(&mut self, notations: Vec<Notation>) {
        self.notations = notations;
    }

    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>> {
        if self.is_at_end() {
            return Ok(Vec::new());
        }
        if self.n_left == 0 {
            let open = |column| GUARD.run(|| self.file.cursor(self.next_group, column));
            self.cursors = columns.iter().map(open).collect::<Result<_>>()?;
            self.n_left = if columns.is_empty() { 0 } else { self.file.n_rows(self.next_group)? };
            self.next_group += 1;
        }
        let n_rows = self.n_left.min(max_rows).min(BATCH_CELLS.div_ceil(columns.len().max(1)));
        let read = |(slot, cursor): (usize, &mut ColumnCursor)| {
            GUARD.run(|| cursor(typed::piece(&columns[slot], slot, &self.notations), n_rows))
        };
        let pieces: Vec<_> = self.cursors.par_iter_mut().enumerate().map(read).collect();
        let mut block = Block::new(pieces.into_iter().collect::<Result<_>>()?);
        block.add_rows(n_rows, self.n_read + 1);
        (self.n_left, self.n_read) = (self.n_left - n_rows, self.n_read + n_rows);
        Ok(vec![block])
    }

    fn is_at_end(&self) -> bool {
        self.n_left == 0 && self.next_group == self.file.file.num_row_groups()
    }
}

//! Parquet in batches: a page of each column is in memory at a time, however large a row group is.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use hedgerow_core::Result;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::column::ColumnCursor;
use super::{ParquetFile, guarded};
use crate::batches::Feed;
use crate::columns::{Column, Heading};
use crate::rows::Block;
use crate::text_stream::TextStream;

/// About the most values in a batch.
const BATCH_CELLS: usize = 1 << 21;

struct ParquetFeed {
    file: ParquetFile,
    next_group: usize,
    /// The place reached in each column of the present row group, and the rows that it has left.
    cursors: Vec<ColumnCursor>,
    n_left: usize,
    n_read: usize,
}

pub(crate) fn feed(stream: TextStream) -> Result<Box<dyn Feed>> {
    let (mut file, mut bytes) = stream.into_parts();
    let metadata = file.metadata()?;
    let file = if metadata.is_file() {
        let file = Arc::new(Mutex::new(file));
        ParquetFile::new(SharedFile { file, len: metadata.len(), position: 0 })?
    } else {
        // Parquet is read from its end, which a pipe cannot skip to.
        file.read_to_end(&mut bytes)?;
        ParquetFile::new(Bytes::from(bytes))?
    };
    Ok(Box::new(ParquetFeed { file, next_group: 0, cursors: Vec::new(), n_left: 0, n_read: 0 }))
}

impl Feed for ParquetFeed {
    fn heading(&self) -> &Heading {
        &self.file.heading
    }

    fn unit(&self) -> &'static str {
        "row"
    }

    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>> {
        if self.is_at_end() {
            return Ok(Vec::new());
        }
        if self.n_left == 0 {
            let open = |column| guarded(|| self.file.cursor(self.next_group, column));
            self.cursors = columns.iter().map(open).collect::<Result<_>>()?;
            self.n_left = if columns.is_empty() { 0 } else { self.file.n_rows(self.next_group)? };
            self.next_group += 1;
        }
        let n_rows = self.n_left.min(max_rows).min(BATCH_CELLS.div_ceil(columns.len().max(1)));
        let pieces: Vec<_> =
            self.cursors.par_iter_mut().map(|cursor| guarded(|| cursor(n_rows))).collect();
        let mut block = Block::new(pieces.into_iter().collect::<Result<_>>()?);
        block.add_rows(n_rows, self.n_read + 1);
        (self.n_left, self.n_read) = (self.n_left - n_rows, self.n_read + n_rows);
        Ok(vec![block])
    }

    fn is_at_end(&self) -> bool {
        self.n_left == 0 && self.next_group == self.file.file.num_row_groups()
    }
}

/// A file with a position of its own. Clones of a plain `File` share theirs, which would not do for
/// columns that are read in parallel.
#[derive(Clone)]
struct SharedFile {
    file: Arc<Mutex<File>>,
    len: u64,
    position: u64,
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let n_read = file.read(buffer)?;
        self.position += n_read as u64;
        Ok(n_read)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::new(Self { position, ..self.clone() }))
    }

    fn get_bytes(&self, position: u64, len: usize) -> Result<Bytes, ParquetError> {
        if position.saturating_add(len as u64) > self.len {
            return Err(ParquetError::EOF(format!("{len} bytes at {position} are past its end")));
        }
        let mut bytes = vec![0; len];
        Self { position, ..self.clone() }.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

//! Adapters between a seekable file and the `parquet` crate. They check lengths that the crate
//! would trust.

use std::io::{self, BufReader, Read};

use bytes::Bytes;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

use crate::io::Seekable;

impl Length for Seekable {
    fn len(&self) -> u64 {
        Self::len(self)
    }
}

impl ChunkReader for Seekable {
    type T = BufReader<OffsetReader>;

    fn get_read(&self, position: u64) -> Result<Self::T> {
        Ok(BufReader::new(OffsetReader { source: self.clone(), position }))
    }

    fn get_bytes(&self, position: u64, len: usize) -> Result<Bytes> {
        Ok(self.read(position, len)?)
    }
}

/// A reader with a position of its own, since columns are read in parallel.
pub(crate) struct OffsetReader {
    source: Seekable,
    position: u64,
}

impl Read for OffsetReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.source.len().saturating_sub(self.position).min(buffer.len() as u64);
        buffer[..len as usize].copy_from_slice(&self.source.read(self.position, len as usize)?);
        self.position += len;
        Ok(len as usize)
    }
}

/// Refuses a dictionary page that claims more values than it has bits, before memory is allocated
/// for them.
pub(super) struct CheckedPages(pub(super) Box<dyn PageReader>);

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values.div_ceil(u8::BITS) as usize > buf.len() =>
            {
                Err(ParquetError::EOF(format!("a dictionary cannot hold {num_values} values")))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

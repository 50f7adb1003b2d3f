//! Adapters between a seekable file and the `parquet` crate. They check lengths that the crate
//! would trust.

use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use hedgerow_core::Error;
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use super::{deltas, thrift};
use crate::io::guard::PanicGuard;
use crate::io::{Allowance, Seekable};

pub(super) const GUARD: PanicGuard = PanicGuard("Parquet file");

/// Converts the crate's error. A refusal of ours, which passed through the crate, stays as it was.
pub(super) fn damaged(cause: ParquetError) -> Error {
    match cause {
        ParquetError::External(inner) => {
            inner.downcast().map_or_else(|other| GUARD.damaged(other), |refusal| *refusal)
        }
        other => GUARD.damaged(other),
    }
}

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

/// The pages of one column chunk. What each claims is checked before memory is allocated for it.
pub(super) struct CheckedPages {
    pages: SerializedPageReader<Seekable>,
    source: Seekable,
    /// The bytes of the chunk that `pages` has yet to read.
    unread: Range<u64>,
    n_rows_left: u64,
    present_level: i16,
    allowance: Allowance,
}

impl CheckedPages {
    pub(super) fn new(
        source: &Seekable,
        chunk: &ColumnChunkMetaData,
        n_rows: usize,
        allowance: &Allowance,
    ) -> Result<Self> {
        // Some writers give a chunk with no dictionary page an offset of 0 for one.
        let offset = chunk.dictionary_page_offset().filter(|&offset| offset > 0);
        let chunk = chunk.clone().into_builder().set_dictionary_page_offset(offset).build()?;
        let (start, len) = chunk.byte_range();
        Ok(Self {
            pages: SerializedPageReader::new(Arc::new(source.clone()), &chunk, n_rows, None)?,
            source: source.clone(),
            unread: start..start + len,
            n_rows_left: n_rows as u64,
            present_level: chunk.column_descr().max_def_level(),
            allowance: allowance.clone(),
        })
    }

    fn check_next_header(&mut self) -> hedgerow_core::Result<()> {
        /// Enough for a header with no long statistics.
        const BUFFER_LEN: usize = 256;
        while !self.unread.is_empty() {
            let input = OffsetReader { source: self.source.clone(), position: self.unread.start };
            let mut input = BufReader::with_capacity(BUFFER_LEN, input);
            let header = thrift::page_header(&mut input).map_err(|cause| GUARD.damaged(cause))?;
            let page_start = input.get_ref().position - input.buffer().len() as u64;
            self.unread.start = page_start + header.stored_len;
            if self.unread.start > self.unread.end {
                return Err(GUARD.damaged("a page claims more bytes than its column has"));
            }
            if !header.is_index {
                let size = header.stored_len.max(self.n_rows_left);
                return self.allowance.spend_on("a page", header.unpacked_len, size);
            }
        }
        Ok(())
    }

    fn check_values(&mut self, page: &Page) -> hedgerow_core::Result<()> {
        let (n_values, len) = (u64::from(page.num_values()), page.buffer().len() as u64);
        let too_many = || GUARD.damaged(format!("a page cannot hold {n_values} values"));
        let n_bytes = match page {
            Page::DictionaryPage { .. } if n_values.div_ceil(8) > len => return Err(too_many()),
            Page::DictionaryPage { .. } => n_values * size_of::<ByteArray>() as u64,
            _ => {
                self.n_rows_left = self.n_rows_left.checked_sub(n_values).ok_or_else(too_many)?;
                let n_copied = deltas::copied_len(page, self.present_level);
                n_copied.ok_or_else(|| GUARD.damaged("a page's lengths do not fit its values"))?
            }
        };
        self.allowance.spend_on("a page", n_bytes, len.max(n_values))
    }
}

impl PageReader for CheckedPages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        let refusal = |error: Error| ParquetError::External(error.into());
        self.check_next_header().map_err(refusal)?;
        let page = self.pages.get_next_page()?;
        page.iter().try_for_each(|page| self.check_values(page)).map_err(refusal)?;
        Ok(page)
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.pages.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.get_next_page().map(drop)
    }
}

impl Iterator for CheckedPages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

//! Splits an Arrow IPC file or stream into messages. `arrow_ipc`'s readers are not used, since they
//! allocate whatever a message claims before the caller can look at it.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};

use arrow_ipc::Block;
use arrow_ipc::reader::read_footer_length;
use arrow_schema::Schema;
use bytes::Bytes;
use hedgerow_core::{Error, Result};

use crate::io::guard::PanicGuard;
use crate::io::{Reader, Seekable, Stream};
use crate::sources::arrow_metadata::{self, CONTINUATION};
use crate::sources::detect::ARROW_FILE;

pub(super) const GUARD: PanicGuard = PanicGuard("Arrow file");

/// The messages that follow the schema. A file's dictionaries come before all its record batches.
pub(super) enum Messages {
    File { source: Seekable, unread: std::vec::IntoIter<Block> },
    Stream(BufReader<Reader>),
}

pub(super) struct Message {
    pub(super) metadata: Bytes,
    pub(super) body: Bytes,
}

impl Messages {
    pub(super) fn open(stream: Stream) -> Result<(Schema, Self)> {
        if stream.head().starts_with(ARROW_FILE) {
            return Self::of_file(Seekable::new(stream)?);
        }
        let mut messages = Self::Stream(BufReader::new(stream.into_reader()));
        let first = messages.next()?.ok_or_else(|| damaged("it has no schema"))?;
        let first = arrow_metadata::message(&first.metadata).map_err(damaged)?;
        Ok((schema(first.header_as_schema())?, messages))
    }

    fn of_file(source: Seekable) -> Result<(Schema, Self)> {
        const TAIL_LEN: usize = 10;
        let last = |len: usize| source.read(source.len().saturating_sub(len as u64), len);
        let tail = last(TAIL_LEN).map_err(damaged)?[..].try_into().map_err(damaged)?;
        let len = read_footer_length(tail).map_err(damaged)?;
        let (footer, limits) =
            (last(len + TAIL_LEN).map_err(damaged)?, arrow_metadata::limits(len));
        let footer =
            arrow_ipc::root_as_footer_with_opts(&limits, &footer[..len]).map_err(damaged)?;
        let batches = footer.recordBatches().ok_or_else(|| damaged("its footer is not whole"))?;
        let blocks: Vec<Block> =
            footer.dictionaries().into_iter().flatten().chain(batches).copied().collect();
        Ok((schema(footer.schema())?, Self::File { source, unread: blocks.into_iter() }))
    }

    pub(super) fn next(&mut self) -> Result<Option<Message>> {
        match self {
            Self::File { source, unread } => {
                unread.next().map(|block| of_block(&block, source)).transpose()
            }
            Self::Stream(reader) => of_stream(reader),
        }
    }
}

fn schema(schema: Option<arrow_ipc::Schema<'_>>) -> Result<Schema> {
    let schema = schema.ok_or_else(|| damaged("it has no schema"))?;
    if !schema.endianness().equals_to_target_endianness() {
        return Err(Error::data("it was written in another byte order; save it as Parquet"));
    }
    arrow_ipc::convert::try_fb_to_schema(schema).map_err(damaged)
}

fn of_block(block: &Block, source: &Seekable) -> Result<Message> {
    let start = block.offset().try_into().map_err(damaged)?;
    let metadata_len = usize::try_from(block.metaDataLength()).map_err(damaged)?;
    let body_len = usize::try_from(block.bodyLength()).map_err(damaged)?;
    let mut body = source.read(start, body_len.saturating_add(metadata_len)).map_err(damaged)?;
    let framed = body.split_to(metadata_len);
    Ok(Message { metadata: framed.slice(arrow_metadata::start(&framed)..), body })
}

fn of_stream(reader: &mut BufReader<Reader>) -> Result<Option<Message>> {
    // A stream may end after any message, with or without its end marker.
    if reader.fill_buf()?.is_empty() {
        return Ok(None);
    }
    let mut prefix = read(reader, 4)?;
    if prefix[..] == CONTINUATION {
        prefix = read(reader, 4)?;
    }
    let len = i32::from_le_bytes(prefix[..].try_into().map_err(damaged)?);
    if len == 0 {
        // This read also makes a decompressor verify its checksum.
        return match reader.fill_buf()? {
            [] => Ok(None),
            _ => Err(Error::data("more follows its Arrow stream; give each its own file")),
        };
    }
    let metadata = read(reader, len.into())?;
    let body_len = arrow_metadata::message(&metadata).map_err(damaged)?.bodyLength();
    Ok(Some(Message { body: read(reader, body_len)?, metadata }))
}

/// Reads exactly `len` bytes. Past a modest size, memory is taken only as the bytes arrive.
fn read(reader: &mut impl Read, len: i64) -> Result<Bytes> {
    const MODEST: u64 = 16 << 20;
    let len = u64::try_from(len).map_err(damaged)?;
    let mut bytes = Vec::with_capacity(len.min(MODEST) as usize);
    if (reader.take(len).read_to_end(&mut bytes)? as u64) < len {
        return Err(damaged("it ends within a message"));
    }
    Ok(bytes.into())
}

pub(super) fn damaged(cause: impl Display) -> Error {
    // The FlatBuffers verifier's errors have several lines; keep the first.
    GUARD.damaged(cause.to_string().lines().next().unwrap_or_default())
}

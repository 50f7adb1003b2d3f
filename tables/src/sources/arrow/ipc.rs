//! Reads record batches from an Arrow IPC file or stream.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::Block;
use arrow_ipc::reader::{FileDecoder, StreamReader, read_footer_length};
use arrow_schema::SchemaRef;
use bytes::Bytes;
use hedgerow_core::{Error, Result};

use crate::io::guard::PanicGuard;
use crate::io::{Reader, Seekable, Stream};
use crate::sources::detect::ARROW_FILE;

pub(super) const GUARD: PanicGuard = PanicGuard("Arrow file");

pub(super) enum IpcReader {
    File {
        source: Seekable,
        schema: SchemaRef,
        decoder: FileDecoder,
        unread: std::vec::IntoIter<Block>,
    },
    Stream(StreamReader<EofIsError>),
}

impl IpcReader {
    pub(super) fn open(stream: Stream) -> Result<Self> {
        if stream.head().starts_with(ARROW_FILE) {
            let source = Seekable::new(stream)?;
            return GUARD.run(|| Self::of_file(source));
        }
        let source = EofIsError(BufReader::new(stream.into_reader()));
        GUARD.run(|| StreamReader::try_new(source, None).map(Self::Stream).map_err(damaged))
    }

    /// Parses an IPC file's footer. `arrow_ipc`'s `FileReader` is not used, since it allocates
    /// whatever lengths a damaged footer claims.
    fn of_file(source: Seekable) -> Result<Self> {
        const TAIL_LEN: usize = 10;
        let last = |len: usize| source.read(source.len().saturating_sub(len as u64), len);
        let tail = last(TAIL_LEN).map_err(damaged)?[..].try_into().map_err(damaged)?;
        let footer_len = read_footer_length(tail).map_err(damaged)?;
        let footer = last(footer_len + TAIL_LEN).map_err(damaged)?;
        let footer = arrow_ipc::root_as_footer(&footer[..footer_len]).map_err(damaged)?;
        let (Some(schema), Some(blocks)) = (footer.schema(), footer.recordBatches()) else {
            return Err(damaged("its footer is not whole"));
        };
        if !schema.endianness().equals_to_target_endianness() {
            return Err(Error::data("it was written in another byte order; save it as Parquet"));
        }
        let schema = Arc::new(arrow_ipc::convert::try_fb_to_schema(schema).map_err(damaged)?);
        let mut decoder = FileDecoder::new(Arc::clone(&schema), footer.version());
        for block in footer.dictionaries().into_iter().flatten() {
            decoder.read_dictionary(block, &bytes_of(block, &source)?.into()).map_err(damaged)?;
        }
        let unread = blocks.iter().copied().collect::<Vec<_>>().into_iter();
        Ok(Self::File { source, schema, decoder, unread })
    }

    pub(super) fn schema(&self) -> SchemaRef {
        match self {
            Self::File { schema, .. } => Arc::clone(schema),
            Self::Stream(reader) => reader.schema(),
        }
    }

    pub(super) fn next(&mut self) -> Result<Option<RecordBatch>> {
        GUARD.run(|| match self {
            Self::File { source, decoder, unread, .. } => {
                let Some(block) = unread.next() else { return Ok(None) };
                let batch = decoder.read_record_batch(&block, &bytes_of(&block, source)?.into());
                batch.map_err(damaged)?.ok_or_else(|| damaged("a batch is not there")).map(Some)
            }
            Self::Stream(reader) => {
                // A stream may end after any batch, with or without its end marker.
                if reader.get_mut().0.fill_buf()?.is_empty() {
                    return Ok(None);
                }
                let batch = reader.next().transpose().map_err(damaged)?;
                // This read also makes a decompressor verify its checksum.
                if batch.is_none() && reader.get_mut().0.read(&mut [0])? > 0 {
                    return Err(Error::data(
                        "more follows its Arrow stream; give each its own file",
                    ));
                }
                Ok(batch)
            }
        })
    }
}

fn bytes_of(block: &Block, source: &Seekable) -> Result<Bytes> {
    let len = block.bodyLength().saturating_add(block.metaDataLength().into());
    let start = block.offset().try_into().map_err(damaged)?;
    source.read(start, len.try_into().map_err(damaged)?).map_err(damaged)
}

/// A reader for which the end of the stream is an error. `arrow_ipc` would accept a stream that is
/// cut in the first bytes of a message.
pub(super) struct EofIsError(BufReader<Reader>);

impl Read for EofIsError {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.0.read(buffer)? {
            0 if !buffer.is_empty() => Err(io::Error::other("it ends within a message")),
            len => Ok(len),
        }
    }
}

fn damaged(cause: impl Display) -> Error {
    // The FlatBuffers verifier's errors have several lines; keep the first.
    GUARD.damaged(cause.to_string().lines().next().unwrap_or_default())
}

//! Sequential access to a file's decompressed bytes, with the first of them buffered for format
//! detection.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::path::Path;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use hedgerow_core::{Error, Result};

use super::allowance::Allowance;
use super::text;

/// Bytes that can be read once, in order.
pub(crate) type Reader = Box<dyn Read + Send>;

/// The number of bytes that format detection can look at.
const HEAD_LEN: usize = 1 << 16;

pub(crate) struct Stream {
    head: Bytes,
    /// `None` if `head` is the whole stream.
    rest: Option<Reader>,
    /// The underlying file, if it is uncompressed and seekable.
    pub(super) file: Option<File>,
    /// What the format within may unpack to. It goes by the size of the file as it is stored.
    pub(crate) allowance: Allowance,
}

impl Stream {
    pub(super) fn of_file(file: File) -> Result<Self> {
        let metadata = file.metadata()?;
        if !metadata.is_file() {
            return Self::new(Box::new(file));
        }
        let allowance = Allowance::default();
        allowance.add_stored(metadata.len());
        Self::peek_at_file(file, allowance)?.decompressed()
    }

    fn peek_at_file(file: File, allowance: Allowance) -> Result<Self> {
        Ok(Self { file: Some(file.try_clone()?), ..Self::peek(Box::new(file), allowance)? })
    }

    /// A stream of a pipe.
    pub(super) fn new(source: Reader) -> Result<Self> {
        let allowance = Allowance::default();
        Self::peek(Box::new(Pipe { source, allowance: allowance.clone() }), allowance)?
            .decompressed()
    }

    /// A stream of bytes that were never compressed.
    pub(crate) fn of_bytes(bytes: Bytes) -> Self {
        let allowance = Allowance::default();
        allowance.add_stored(bytes.len() as u64);
        Self::of_unpacked(bytes, allowance)
    }

    /// A stream of the bytes that a file with this `allowance` was decompressed to.
    pub(crate) fn of_unpacked(bytes: Bytes, allowance: Allowance) -> Self {
        Self { head: bytes, rest: None, file: None, allowance }
    }

    fn peek(mut rest: Reader, allowance: Allowance) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_LEN as u64).read_to_end(&mut head)?;
        // Do not read again after the end, or a terminal would wait for a second end of input.
        let rest = (head.len() == HEAD_LEN).then_some(rest);
        Ok(Self { head: head.into(), rest, file: None, allowance })
    }

    fn decompressed(self) -> Result<Self> {
        let allowance = self.allowance.clone();
        let (codec, decoder): (_, Reader) = match self.head[..] {
            [0x1f, 0x8b, ..] => ("gzip", Box::new(MultiGzDecoder::new(self.into_reader()))),
            // The second pattern is a skippable frame, with which pzstd starts its files.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                ("zstd", Box::new(zstd::Decoder::new(self.into_reader())?))
            }
            _ => return Ok(self),
        };
        let decompressor = Decompressor { codec, decoder, allowance: allowance.renewed() };
        Self::peek(Box::new(decompressor), allowance)
    }

    /// Makes the stream seekable, by copying it to a temporary file in `folder` if need be.
    pub(crate) fn on_disk(self, folder: &Path) -> Result<Self> {
        let allowance = self.allowance.clone();
        match self.file {
            Some(_) => Ok(self),
            None => Self::peek_at_file(spool(self.into_reader(), folder)?, allowance),
        }
    }

    /// Whether the bytes are in memory or in a plain file, so that their number is known.
    pub(super) fn has_known_len(&self) -> bool {
        self.rest.is_none() || self.file.is_some()
    }

    /// The first `HEAD_LEN` bytes, or all of a smaller file.
    pub(crate) fn head(&self) -> &[u8] {
        &self.head[..self.head.len().min(HEAD_LEN)]
    }

    pub(crate) fn into_reader(self) -> Reader {
        Box::new(Cursor::new(self.head).chain(self.rest.unwrap_or_else(|| Box::new(io::empty()))))
    }

    pub(crate) fn into_bytes(self) -> Result<Bytes> {
        let Some(mut rest) = self.rest else { return Ok(self.head) };
        #[cfg(unix)]
        if let Some(file) = &self.file {
            return read_in_parallel(file).map(Bytes::from);
        }
        let mut bytes = Vec::from(self.head);
        rest.read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// Copies `source` to an unnamed temporary file in `folder`, and rewinds that file.
pub(super) fn spool(mut source: Reader, folder: &Path) -> Result<File> {
    let mut copy = || {
        let mut file = tempfile::tempfile_in(folder)?;
        io::copy(&mut source, &mut file)?;
        file.rewind().map(|()| file)
    };
    let folder = folder.display();
    copy()
        .map_err(|cause| Error::data(format!("cannot copy it to --page-folder {folder}: {cause}")))
}

/// Reads a whole file on all threads, into huge pages. Page faults take most of the time otherwise.
#[cfg(unix)]
fn read_in_parallel(file: &File) -> Result<Vec<u8>> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    const SHARE_LEN: usize = 8 << 20;
    let len = usize::try_from(file.metadata()?.len()).unwrap_or(usize::MAX);
    let mut bytes = hedgerow_support::memory::try_zeroed(len)?;
    let shares = bytes.par_chunks_mut(SHARE_LEN).enumerate();
    shares.try_for_each(|(idx, share)| file.read_exact_at(share, (idx * SHARE_LEN) as u64))?;
    Ok(bytes)
}

/// A source of unknown size, whose allowance grows as it is read.
struct Pipe {
    source: Reader,
    allowance: Allowance,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|&len| self.allowance.add_stored(len as u64))
    }
}

/// Wraps a decompressor so that its output is limited, and so that its errors name the codec and
/// cannot be mistaken for the end of the data.
struct Decompressor {
    codec: &'static str,
    decoder: Reader,
    allowance: Allowance,
}

impl Read for Decompressor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let n_wanted = buffer.len().min(text::CHUNK_LEN);
        let len =
            self.decoder.read(&mut buffer[..n_wanted]).map_err(|cause| match cause.kind() {
                ErrorKind::Interrupted => cause,
                _ => io::Error::other(format!(
                    "the {} stream is damaged or cut short: {cause}",
                    self.codec
                )),
            })?;
        self.allowance.spend(len as u64).map(|()| len).map_err(io::Error::other)
    }
}

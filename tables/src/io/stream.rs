//! Sequential access to a file's decompressed bytes, with the first of them buffered for format
//! detection.

use std::fs::File;
use std::io::{self, Cursor, ErrorKind, Read, Seek};
use std::path::Path;

use bytes::Bytes;
use flate2::read::MultiGzDecoder;
use hedgerow_core::{Error, Result};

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
}

impl Stream {
    pub(super) fn of_file(file: File) -> Result<Self> {
        Self::peek_at_file(file)?.decompressed()
    }

    fn peek_at_file(file: File) -> Result<Self> {
        let regular = file.metadata()?.is_file().then(|| file.try_clone()).transpose()?;
        Ok(Self { file: regular, ..Self::peek(Box::new(file))? })
    }

    pub(super) fn new(source: Reader) -> Result<Self> {
        Self::peek(source)?.decompressed()
    }

    /// A stream of bytes that are already decompressed.
    pub(crate) fn of_bytes(bytes: Bytes) -> Self {
        Self { head: bytes, rest: None, file: None }
    }

    fn peek(mut rest: Reader) -> Result<Self> {
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_LEN as u64).read_to_end(&mut head)?;
        // Do not read again after the end, or a terminal would wait for a second end of input.
        let rest = (head.len() == HEAD_LEN).then_some(rest);
        Ok(Self { head: head.into(), rest, file: None })
    }

    fn decompressed(self) -> Result<Self> {
        let (codec, decoder): (_, Reader) = match self.head[..] {
            [0x1f, 0x8b, ..] => ("gzip", Box::new(MultiGzDecoder::new(self.into_reader()))),
            // The second pattern is a skippable frame, with which pzstd starts its files.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                ("zstd", Box::new(zstd::Decoder::new(self.into_reader())?))
            }
            _ => return Ok(self),
        };
        Self::peek(Box::new(Decompressor { codec, decoder }))
    }

    /// Makes the stream seekable, by copying it to a temporary file in `folder` if need be.
    pub(crate) fn on_disk(self, folder: &Path) -> Result<Self> {
        match self.file {
            Some(_) => Ok(self),
            None => Self::peek_at_file(spool(self.into_reader(), folder)?),
        }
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

/// Wraps a decompressor so that its errors name the codec, and cannot be mistaken for the end of
/// the data.
struct Decompressor {
    codec: &'static str,
    decoder: Reader,
}

impl Read for Decompressor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.decoder.read(buffer).map_err(|cause| match cause.kind() {
            ErrorKind::Interrupted => cause,
            _ => io::Error::other(format!(
                "the {} stream is damaged or cut short: {cause}",
                self.codec
            )),
        })
    }
}

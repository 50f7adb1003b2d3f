//! Random access to a file's bytes, for formats that keep their index at the end.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use hedgerow_core::Result;

use super::stream::Stream;

#[derive(Clone)]
pub(crate) enum Seekable {
    Memory(Bytes),
    File { file: Arc<Mutex<File>>, len: u64 },
}

impl Seekable {
    /// Leaves the bytes on disk, unless they come from a pipe or a decompressor.
    pub(crate) fn new(stream: Stream) -> Result<Self> {
        let Some(file) = stream.file else { return stream.into_bytes().map(Self::Memory) };
        Ok(Self::File { len: file.metadata()?.len(), file: Arc::new(Mutex::new(file)) })
    }

    pub(crate) fn len(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File { len, .. } => *len,
        }
    }

    /// Reads `len` bytes at `start`. The range is checked first, so that a damaged length cannot
    /// cause a huge allocation.
    pub(crate) fn read(&self, start: u64, len: usize) -> io::Result<Bytes> {
        if start.saturating_add(len as u64) > self.len() {
            let problem = format!("{len} bytes at {start} are past its end");
            return Err(io::Error::new(ErrorKind::UnexpectedEof, problem));
        }
        match self {
            Self::Memory(bytes) => Ok(bytes.slice(start as usize..start as usize + len)),
            Self::File { file, .. } => {
                let mut bytes = vec![0; len];
                let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(&mut bytes)?;
                Ok(bytes.into())
            }
        }
    }
}

//! Verifies the FlatBuffers in which Arrow describes schemas and batches. Parquet files carry an
//! Arrow schema too.

use arrow_ipc::Message;
use flatbuffers::{InvalidFlatbuffer, VerifierOptions};

/// The marker before the length of a message. Arrow before 0.15 wrote the length alone.
pub(super) const CONTINUATION: [u8; 4] = [0xff; 4];

/// The verifier's limits for a buffer of `len` bytes. Its parts may be shared any number of times,
/// so by default a few hundred bytes may stand for gigabytes.
pub(super) fn limits(len: usize) -> VerifierOptions {
    VerifierOptions { max_apparent_size: len.saturating_mul(64), ..VerifierOptions::default() }
}

pub(super) fn message(bytes: &[u8]) -> Result<Message<'_>, InvalidFlatbuffer> {
    arrow_ipc::root_as_message_with_opts(&limits(bytes.len()), bytes)
}

/// The offset of the FlatBuffer in a message that starts with its length.
pub(super) fn start(framed: &[u8]) -> usize {
    framed.len().min(if framed.starts_with(&CONTINUATION) { 8 } else { 4 })
}

//! What a table comes in: folders, standard input, compression and text encodings.
//!
//!   path -> `parts` -> `stream` (opened and decompressed) -> `encoding`, or `seekable`

pub(crate) mod encoding;
mod parts;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod seekable;
mod stream;

pub use parts::files_read;
pub(crate) use parts::{Key, Part, Side};
#[cfg(any(feature = "arrow", feature = "parquet"))]
pub(crate) use seekable::Seekable;
pub(crate) use stream::Stream;

/// Bytes that can be read once, in order.
pub(crate) type Reader = Box<dyn std::io::Read + Send>;

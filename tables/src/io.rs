//! Reads a table's bytes and lines: folders, standard input, compression and text encodings.
//!
//!   path -> `parts` -> `stream` (opened and decompressed) -> `encoding` -> `window`, or `seekable`

mod allowance;
mod delta_lake;
pub(crate) mod encoding;
#[cfg(any(feature = "arrow", feature = "parquet", feature = "xlsx"))]
pub(crate) mod guard;
mod parts;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod seekable;
mod stream;
pub(crate) mod text;
mod window;

pub(crate) use allowance::Allowance;
pub use parts::files_read;
pub(crate) use parts::{Part, PartitionKey, SideFileKind};
#[cfg(any(feature = "arrow", feature = "parquet"))]
pub(crate) use seekable::Seekable;
#[cfg(feature = "arrow")]
pub(crate) use stream::Reader;
pub(crate) use stream::Stream;
pub(crate) use window::{TextWindow, WINDOW_LEN};

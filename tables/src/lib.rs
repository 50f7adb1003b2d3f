//! Reads table files, request bodies and data frames as datasets, with no preparation of text
//! columns or labels. A cell means the same whichever way it comes in.
//!
//! ```
//! use hedgerow_tables::{Purpose, TableReader};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (known, new) = (folder.path().join("known.csv"), folder.path().join("new.csv"));
//! std::fs::write(&known, "id,height,soil,tree\n1,31.5,clay,oak\n2,NA,chalk,beech\n")?;
//! let data = TableReader::new().label("tree").ignore("id").read(&[known])?;
//! assert_eq!(data.schema().feature_names().unwrap(), ["height", "soil"]);
//! assert_eq!(data.schema().classes().unwrap(), ["beech", "oak"]);
//!
//! // Given a model's schema, columns are found by name and read as they were in training.
//! std::fs::write(&new, "soil,height\nclay,12\n")?;
//! let new = TableReader::new().read_for(Purpose::Prediction, data.schema(), &[new])?;
//! assert_eq!(new.schema().feature_names().unwrap(), ["height", "soil"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Layers
//!
//! Each module imports only from those above it in this list.
//!
//! | Module | Purpose |
//! |---|---|
//! | `options` | The options for reading a table |
//! | `io` | Folders, compression and its limits, encodings and lines of text |
//! | `cell` | Parsing the text of one cell |
//! | `batch` | Typed columns, and the `Source` trait that yields them |
//! | `sources` | A `Source` for each format. None knows of roles, models or workers |
//! | `parse` | Converting a batch to `f32`, and recording the kinds of cell in each column |
//! | `infer` | Each column's role, type and notation, from all rows or from a model |
//! | `driver` | The passes over the sources, into memory, pages or a stream of datasets |
//!
//! A new format implements `Source`, and is added to [`Format`] and to `sources::open`.

mod batch;
mod cell;
mod driver;
mod infer;
mod io;
mod options;
mod parse;
mod sources;
mod uri;

#[cfg(feature = "arrow")]
pub use arrow_array;
pub use batch::{Column, RawText, Strings, Value, Values};
pub use driver::{Batches, TableReader};
pub use io::files_read;
pub use options::{
    ColumnOptions, FileOptions, Format, LabelOptions, Purpose, ReadOptions, TextOptions,
    TypeOptions,
};
pub use sources::{Frame, recordio};
pub use uri::{DataUri, IndexingMode, read_saved};

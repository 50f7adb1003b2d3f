//! Reads CSV, Parquet, Arrow, `.xlsx` and LIBSVM files as datasets, with no preparation of text
//! columns or labels.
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
//! # The way through
//!
//! 1. `container` finds the files, decompresses them and decodes their text, and `detect` tells each
//!    one's format from its first bytes.
//! 2. `columns` chooses the columns to read, and the role of each.
//! 3. The format's module parses blocks of rows in parallel, into a `piece` for each column.
//! 4. `column_type` settles what each column holds from all its pieces together, so that neither
//!    the number of threads nor the way the rows are spread over files, batches or workers changes
//!    the result.
//! 5. `dense` or `libsvm` lays out the features, and `targets` adds labels and weights.
//!
//! Under a memory limit, `paged` takes these steps a batch at a time. `cluster` is what the workers
//! of a job tell each other on the way.
//!
//! A new format with named columns implements `dense::Source` and `batches::Feed`, and is added to
//! `detect` and `open`.

pub mod bare;

#[cfg_attr(not(feature = "arrow"), path = "absent/arrow.rs")]
mod arrow;
mod batches;
mod cell;
mod cluster;
mod column_type;
mod columns;
mod container;
mod csv;
mod dense;
mod detect;
#[cfg(any(feature = "arrow", feature = "parquet", feature = "xlsx"))]
mod guard;
mod libsvm;
mod open;
mod paged;
#[cfg_attr(not(feature = "parquet"), path = "absent/parquet.rs")]
mod parquet;
mod piece;
mod reader;
mod rows;
mod targets;
mod text;
mod text_stream;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod typed;
#[cfg_attr(not(feature = "xlsx"), path = "absent/xlsx.rs")]
mod xlsx;

pub use batches::Batches;
pub use container::files_read;
pub use reader::{Purpose, TableReader};

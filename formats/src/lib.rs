//! Reads CSV, Parquet and LIBSVM files as datasets, with no preparation of text columns or labels.
//!
//! ```
//! use hedgerow_formats::{Purpose, TableReader};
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
//! 1. `detect` tells a file's format from its first bytes.
//! 2. `columns` chooses the columns to read, and the role of each.
//! 3. The format's module parses blocks of rows in parallel, into a `piece` for each column.
//! 4. `column_type` settles what each column holds from all its pieces together, so that neither
//!    the number of threads nor the way the rows are spread over files changes the result.
//! 5. `dense` or `libsvm` lays out the features, and `targets` adds labels and weights.
//!
//! A new format with named columns implements `dense::Source` and is added to `detect`.

pub mod dump;

mod batches;
mod cell;
mod column_type;
mod columns;
mod csv;
mod dense;
mod detect;
mod libsvm;
#[cfg(feature = "models")]
mod models;
mod open;
#[cfg_attr(not(feature = "parquet"), path = "parquet_absent.rs")]
mod parquet;
mod piece;
mod reader;
mod rows;
mod targets;
mod text;
mod text_stream;

pub use batches::Batches;
pub use reader::{Purpose, TableReader};

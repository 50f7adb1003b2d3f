//! Tables of numbers with no names, in a format that the caller states, as SageMaker's jobs and
//! requests hold them. Nothing is guessed but a CSV file's delimiter, and text is an error.

mod csv;
mod libsvm;
mod parquet;
mod ragged;
pub mod recordio;

use std::path::Path;

use hedgerow_core::{Dataset, Error, Result, Warnings, threads};

use crate::container::Part;
use ragged::{Lead, Ragged};

/// How a bare table is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// With no header and no quotes. An empty field or `nan` is missing.
    Csv,
    /// With indices as written.
    Libsvm,
    /// One file, or several back to back. A pandas index is left out.
    Parquet,
    /// SageMaker's protobuf records, in RecordIO frames.
    RecordIo,
}

impl Format {
    /// The format that a content type such as `text/csv; charset=utf-8` stands for.
    pub fn of_content_type(content_type: &str) -> Option<Self> {
        let essence = content_type.split(';').next()?.trim().to_ascii_lowercase();
        Some(match essence.as_str() {
            "csv" | "text/csv" => Self::Csv,
            "libsvm" | "text/libsvm" | "text/x-libsvm" => Self::Libsvm,
            "parquet" | "application/x-parquet" => Self::Parquet,
            "recordio-protobuf" | recordio::CONTENT_TYPE => Self::RecordIo,
            _ => return None,
        })
    }
}

/// The value of one parameter of a content type, such as `label_size`.
pub fn content_parameter<'a>(content_type: &'a str, name: &str) -> Option<&'a str> {
    let mut pairs = content_type.split(';').skip(1).filter_map(|pair| pair.split_once('='));
    let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('"'))
}

/// Reads files or pipes whose rows start with their label.
#[derive(Clone, Debug)]
#[must_use]
pub struct BareReader {
    format: Format,
    has_csv_weights: bool,
    n_threads: usize,
    warnings: Warnings,
}

impl BareReader {
    /// A reader of this format.
    pub fn new(format: Format) -> Self {
        Self { format, has_csv_weights: false, n_threads: 0, warnings: Warnings::default() }
    }

    /// Says whether a CSV row has its weight after its label.
    pub fn csv_weights(self, has_csv_weights: bool) -> Self {
        Self { has_csv_weights, ..self }
    }

    /// Sets the number of threads. Zero means every core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads, ..self }
    }

    /// Sends warnings here, in place of standard error.
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }

    /// The rows of all the files, of which there may be none. A short row is padded with missing
    /// values, with a warning.
    pub fn read(&self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        let parts: Vec<Part> = paths.iter().map(|path| Part::new(path.as_ref().into())).collect();
        threads::install(self.n_threads, || {
            if self.format == Format::Libsvm {
                return libsvm::read_labelled(&parts, &self.warnings);
            }
            let has_weights = self.has_csv_weights && self.format == Format::Csv;
            let mut table =
                Ragged::new(if has_weights { Lead::LabelAndWeight } else { Lead::Label });
            for part in &parts {
                let read = append(self.format, &content(part)?, &part.name, &mut table);
                read.map_err(|error| error.in_file(&part.name))?;
            }
            table.warn_of_short_rows(&self.warnings);
            let n_features = table.widest();
            table.into_dataset(n_features)
        })
    }
}

/// Rows with no labels, which have been parsed and are yet to be fitted to a model.
#[derive(Debug)]
pub struct BareRows(Ragged);

impl BareRows {
    /// Parses `bytes`, which errors call `name`. A LIBSVM line may have a label, which is skipped.
    pub fn parse(format: Format, name: &str, bytes: &[u8]) -> Result<Self> {
        let mut table = Ragged::new(Lead::Nothing);
        append(format, bytes, name.as_ref(), &mut table).map_err(|error| error.in_file(name))?;
        table.check_even().map(|()| Self(table))
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.0.n_rows()
    }

    /// The number of features in the widest row.
    pub fn n_features(&self) -> usize {
        self.0.widest()
    }

    /// The rows for a model with so many features. Dense ones may lack the last, as they do for a
    /// model trained on LIBSVM whose indices start at 1, and sparse ones may lack any.
    pub fn for_features(self, n_features: usize) -> Result<Dataset<'static>> {
        let widest = self.0.widest();
        if widest > n_features || (self.0.is_dense() && widest + 1 < n_features) {
            let problem = format!("the rows have {widest} features; the model has {n_features}");
            return Err(Error::data(problem));
        }
        self.0.into_dataset(n_features)
    }
}

fn content(part: &Part) -> Result<Vec<u8>> {
    part.open().and_then(|stream| stream.into_bytes()).map_err(|error| error.in_file(&part.name))
}

fn append(format: Format, bytes: &[u8], name: &Path, table: &mut Ragged) -> Result<()> {
    match format {
        Format::Csv => csv::append(bytes, name, table),
        Format::Libsvm => libsvm::append_unlabelled(bytes, name, table),
        Format::Parquet => parquet::append(bytes, name, table),
        Format::RecordIo => recordio::append(bytes, name, table),
    }
}

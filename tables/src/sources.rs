//! Opens a file, a request body or a data frame as a [`Source`], with a module for each format.
//!
//! A source knows nothing of roles, models or workers. [`SourceHints`] tell it only what it needs
//! to find a header and to check its syntax.

mod arff;
#[cfg(feature = "arrow")]
mod arrow;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod arrow_metadata;
mod cells;
mod csv;
mod detect;
mod frame;
mod hints;
mod json;
mod libsvm;
mod memory;
#[cfg(feature = "parquet")]
mod parquet;
mod partitions;
mod preamble;
pub mod recordio;
#[cfg(any(feature = "arrow", feature = "parquet"))]
mod scale;
#[cfg(feature = "xlsx")]
mod xlsx;

use bytes::Bytes;
use hedgerow_core::{Error, Result};

use crate::batch::Source;
use crate::io::{Allowance, Part, Stream, TextWindow};
use crate::options::Format;
pub use frame::Frame;
pub(crate) use hints::{HasHeader, SourceHints};
pub(crate) use libsvm::tokens;

/// A file in memory, which can be opened any number of times.
pub(crate) struct LoadedFile<'a> {
    pub(crate) part: &'a Part,
    /// `None` for text, which has already been decoded to UTF-8.
    binary_format: Option<Format>,
    bytes: Bytes,
    allowance: Allowance,
}

impl<'a> LoadedFile<'a> {
    /// Loads the tables in `stream`. There is one, except that SageMaker's input may be empty or
    /// hold several Parquet files.
    pub(crate) fn new(
        stream: Stream,
        part: &'a Part,
        hints: &SourceHints<'_>,
    ) -> Result<Vec<Self>> {
        let (binary_format, allowance) =
            (identify(&stream, part, hints)?, stream.allowance.clone());
        let bytes = match binary_format {
            Some(_) => stream.into_bytes()?,
            None => hints.encoded(stream, part)?.into_text()?,
        };
        let tables = match binary_format {
            _ if !hints.options.is_numbers_only => vec![bytes],
            _ if bytes.trim_ascii().is_empty() => Vec::new(),
            #[cfg(feature = "parquet")]
            Some(Format::Parquet) => parquet::split(bytes),
            _ => vec![bytes],
        };
        let loaded = |bytes| Self { part, binary_format, bytes, allowance: allowance.clone() };
        Ok(tables.into_iter().map(loaded).collect())
    }

    pub(crate) fn open(&self, hints: &SourceHints<'_>) -> Result<Box<dyn Source>> {
        let (bytes, allowance) = (self.bytes.clone(), self.allowance.renewed());
        match self.binary_format {
            Some(format) => {
                open_binary(format, Stream::of_unpacked(bytes, allowance), self.part, hints)
            }
            None => open_text(TextWindow::whole(bytes), &allowance, hints),
        }
    }
}

/// Opens a file for streaming. Of a text file, about `window_len` bytes are in memory at a time.
pub(crate) fn open(
    part: &Part,
    window_len: usize,
    hints: &SourceHints<'_>,
) -> Result<Box<dyn Source>> {
    let mut stream = part.open()?;
    let Some(format) = identify(&stream, part, hints)? else {
        let allowance = stream.allowance.clone();
        let reader = hints.encoded(stream, part)?.into_reader();
        return open_text(TextWindow::streamed(reader, window_len)?, &allowance, hints);
    };
    // Parquet and Arrow files have their index at the end, and would otherwise be decompressed into
    // memory.
    let files = &hints.options.files;
    if files.memory_limit.is_some()
        && (format == Format::Parquet || stream.head().starts_with(detect::ARROW_FILE))
    {
        stream = stream.on_disk(&files.page_folder())?;
    }
    open_binary(format, stream, part, hints)
}

fn open_text(
    text: TextWindow,
    allowance: &Allowance,
    hints: &SourceHints<'_>,
) -> Result<Box<dyn Source>> {
    let format = hints.options.format.map_or_else(|| detect::text_format(text.unread()), Ok)?;
    warn_of_unused_options(format, hints);
    match format {
        Format::Libsvm => Ok(libsvm::open(text, hints)),
        Format::Json => json::open(text, allowance, hints),
        Format::Arff => arff::open(text, allowance),
        _ => csv::open(text, hints),
    }
}

fn open_binary(
    format: Format,
    stream: Stream,
    part: &Part,
    hints: &SourceHints<'_>,
) -> Result<Box<dyn Source>> {
    warn_of_unused_options(format, hints);
    let absent = |name: &str| {
        let feature = name.to_lowercase();
        Err(Error::data(format!(
            "it is {name}, which needs a build with the Cargo feature `{feature}`"
        )))
    };
    let source = match format {
        Format::RecordIo => return recordio::open(&stream.into_bytes()?, hints.needs_labels),
        Format::Xlsx => {
            #[cfg(feature = "xlsx")]
            let allowance = stream.allowance.clone();
            let zip = stream.into_bytes()?;
            detect::check_workbook(&zip)?;
            #[cfg(feature = "xlsx")]
            return xlsx::open(zip, &allowance, &part.name, hints);
            #[cfg(not(feature = "xlsx"))]
            return absent("xlsx");
        }
        #[cfg(feature = "arrow")]
        Format::Arrow => arrow::open(stream),
        #[cfg(feature = "parquet")]
        Format::Parquet => parquet::open(stream),
        other => absent(&format!("{other:?}")),
    };
    source.map(|source| partitions::with_keys(source, &part.keys))
}

/// Detects a file's binary format, or returns `None` for text. Warns of options that do not apply
/// to the format.
fn identify(stream: &Stream, part: &Part, hints: &SourceHints<'_>) -> Result<Option<Format>> {
    let SourceHints { options, warnings, .. } = hints;
    let declared = hints.encoding()?;
    let format = match options.format {
        Some(stated) if !stated.is_text() => Some(stated),
        stated => match (detect::binary_format(stream.head(), declared)?, stated) {
            (Some(found), Some(stated)) => {
                return Err(Error::data(format!("it is {found:?}, and not {stated:?}")));
            }
            (found, _) => found,
        },
    };
    let name = part.name.display();
    if options.files.encoding.is_some() && format.is_some() {
        warnings.warn(format!("--encoding is unused for {name}, which is not text"));
    }
    if options.files.sheet.is_some() && format != Some(Format::Xlsx) {
        warnings.warn(format!("--sheet is unused for {name}, which is no workbook"));
    }
    let takes_keys = matches!(format, Some(Format::Parquet | Format::Arrow));
    for (key, _) in part.keys.iter().filter(|_| !takes_keys) {
        warnings.warn(format!(
            "folders named {key}=… become a column only of Parquet and Arrow files, so they are \
             not read here"
        ));
    }
    Ok(format)
}

fn warn_of_unused_options(format: Format, hints: &SourceHints<'_>) {
    let (options, has_lines) = (&hints.options.text, matches!(format, Format::Csv | Format::Xlsx));
    for (flag, is_unused) in [
        ("--delimiter", options.delimiter.is_some() && format != Format::Csv),
        ("--skip-rows", options.skip_rows.is_some() && !has_lines),
    ] {
        if is_unused {
            hints.warnings.warn(format!("{flag} is unused for a file that is not delimited text"));
        }
    }
}

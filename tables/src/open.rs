//! From paths to open files, each in the hands of its format's module.

use std::path::Path;

use hedgerow_core::{Dataset, Error, Result, threads};
use rayon::prelude::*;

use crate::batches::Feed;
use crate::cluster::Opening;
use crate::column_type::Plan;
use crate::container::encoding::{self, Encoded};
use crate::container::{Part, Stream};
use crate::dense::Source;
use crate::detect::{ARROW_FILE, Format, TextFormat, check_workbook, detect, detect_text};
use crate::reader::{Request, TableReader};
use crate::text_stream::{TextStream, WINDOW_LEN};
use crate::{arrow, csv, dense, libsvm, parquet, xlsx};

/// What a reader has been told of its files, as against their columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileOptions {
    encoding: Option<String>,
    pub(crate) sheet: Option<String>,
    pub(crate) absent_is_zero: bool,
}

impl TableReader {
    /// Names the encoding of text files that have no byte-order mark, such as `iso-8859-2`. Unless
    /// told, the reader tells UTF-8, UTF-16 and Windows-1252 apart.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.files.encoding = Some(name.into());
        self
    }

    /// Reads this sheet of a workbook, given by its name or its position from 0, and not the first
    /// that holds a table.
    pub fn sheet(mut self, sheet: impl Into<String>) -> Self {
        self.files.sheet = Some(sheet.into());
        self
    }

    /// Reads what a LIBSVM line leaves out as zero, and not as missing. A model keeps the setting.
    /// [`Dataset::with_absent_as_zero`] says what memory that takes.
    pub fn absent_as_zero(mut self, absent_is_zero: bool) -> Self {
        self.files.absent_is_zero = absent_is_zero;
        self
    }
}

/// An open file: either one with named columns, or LIBSVM.
pub(crate) enum Opened<Table, Text> {
    Table(Table),
    Libsvm(Text),
}

impl<'a> Request<'a> {
    pub(crate) fn read(self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        let list = if self.is_solo() { Part::list } else { Part::list_share };
        let read = || {
            let mut parts = Vec::new();
            for path in paths {
                parts.extend(list(path.as_ref(), &self.options.warnings)?);
            }
            threads::install(self.options.n_threads, || match self.options.pages.memory_limit {
                Some(_) => self.fill_zeros(self.read_paged(parts)?),
                None => self.fill_zeros(self.read_whole(&parts)?),
            })
        };
        read().inspect_err(|error| self.abort(error))
    }

    fn read_whole(self, parts: &[Part]) -> Result<Dataset<'static>> {
        if self.options.pages.folder.is_some() {
            self.options.warnings.warn("--page-folder is unused without --memory-limit");
        }
        let opened: Vec<_> = parts.par_iter().map(|part| self.open(part)).collect();
        let (mut tables, mut sparse, mut opening) = (Vec::new(), Vec::new(), Opening::default());
        for (part, opened) in parts.iter().zip(opened) {
            match opened.map_err(|error| error.in_file(&part.name))? {
                Opened::Table(source) => tables.push((part, source)),
                Opened::Libsvm(text) => sparse.push((part, text)),
            }
        }
        sparse.iter().for_each(|(part, _)| opening.add_libsvm(part));
        tables.iter().try_for_each(|(part, its)| opening.add_table(part, its.heading(), self))?;
        match opening.agree(self)? {
            Some(columns) => dense::read(tables, Plan::new(columns, self)),
            None => libsvm::read(sparse, &parts.iter().collect::<Vec<_>>(), self),
        }
    }

    pub(crate) fn read_text(self, name: &str, text: Vec<u8>) -> Result<Dataset<'static>> {
        let (part, mut opening) = (Part::new(name.into()), Opening::default());
        let source = csv::open(text, self).map_err(|error| error.in_file(name))?;
        opening.add_table(&part, source.heading(), self)?;
        let columns = opening.agree(self)?.unwrap_or_default();
        dense::read(vec![(&part, source)], Plan::new(columns, self))
    }

    /// Opens a file to be read whole.
    fn open(self, part: &Part) -> Result<Opened<Box<dyn Source>, Vec<u8>>> {
        let (stream, format) = self.identify(part)?;
        let source = match format {
            Format::Parquet => parquet::open(stream, &part.keys)?,
            Format::Arrow => arrow::open(stream, &part.keys)?,
            Format::Zip => xlsx::open(workbook(stream)?, &part.name, self)?,
            Format::Text => {
                let text = self.encoded(stream, part)?.into_text()?;
                match detect_text(&text)? {
                    TextFormat::Libsvm => return Ok(Opened::Libsvm(text)),
                    TextFormat::Csv => csv::open(text, self)?,
                }
            }
        };
        self.warn_of_side_files(part);
        Ok(Opened::Table(source))
    }

    /// Opens a file to be read in batches.
    pub(crate) fn open_feed(self, part: &Part) -> Result<Opened<Box<dyn Feed>, TextStream>> {
        let ((mut stream, format), pages) = (self.identify(part)?, &self.options.pages);
        // These have their index at the end, and would otherwise be decompressed into memory.
        if pages.memory_limit.is_some()
            && (format == Format::Parquet || stream.head().starts_with(ARROW_FILE))
        {
            stream = stream.on_disk(&pages.folder())?;
        }
        let feed = match format {
            Format::Parquet => parquet::feed(stream, &part.keys)?,
            Format::Arrow => arrow::feed(stream, &part.keys)?,
            Format::Zip => xlsx::feed(workbook(stream)?, &part.name, self)?,
            Format::Text => {
                let reader = self.encoded(stream, part)?.into_reader();
                let text =
                    TextStream::with_window(reader, pages.window_len().unwrap_or(WINDOW_LEN))?;
                match detect_text(text.unread())? {
                    TextFormat::Libsvm => return Ok(Opened::Libsvm(text)),
                    TextFormat::Csv => csv::feed(text, self)?,
                }
            }
        };
        self.warn_of_side_files(part);
        Ok(Opened::Table(feed))
    }

    pub(crate) fn encoded<'p>(self, stream: Stream, part: &'p Part) -> Result<Encoded<'p>>
    where
        'a: 'p,
    {
        let told = self.options.files.encoding.as_deref().map(encoding::named).transpose()?;
        Ok(Encoded { stream, told, name: &part.name, warnings: &self.options.warnings })
    }

    /// Tells a file's format, and warns of what that format has no use for.
    fn identify(self, part: &Part) -> Result<(Stream, Format)> {
        let Encoded { stream, told, name, warnings } = self.encoded(part.open()?, part)?;
        let (format, name) = (detect(stream.head(), told)?, name.display());
        if told.is_some() && format != Format::Text {
            warnings.warn(format!("--encoding is unused for {name}, which is not text"));
        }
        if self.options.files.sheet.is_some() && format != Format::Zip {
            warnings.warn(format!("--sheet is unused for {name}, which is no workbook"));
        }
        for (key, _) in part.keys.iter().filter(|_| matches!(format, Format::Text | Format::Zip)) {
            warnings.warn(format!(
                "folders named {key}=… become a column only of Parquet and Arrow files, so they \
                 are not read here"
            ));
        }
        Ok((stream, format))
    }

    fn warn_of_side_files(self, part: &Part) {
        for (_, file) in part.side_files() {
            self.options.warnings.warn(format!(
                "{} is not read, since only LIBSVM has side files; make it a column, for --group, \
                 --weight or --base-margin",
                file.name.display()
            ));
        }
    }

    /// Whether the reader or its model takes what a sparse row leaves out for zero.
    pub(crate) fn absent_is_zero(self) -> bool {
        self.options.files.absent_is_zero || self.schema.is_some_and(|s| s.absent_is_zero())
    }

    pub(crate) fn fill_zeros(self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        match self.schema.map(|schema| schema.absent_is_zero()) {
            _ if !self.absent_is_zero() => return Ok(data),
            // The model fills them in as it scores, in no memory.
            Some(true) if !self.needs_labels() => return Ok(data),
            Some(false) => self.options.warnings.warn(
                "the model was trained without --absent-as-zero and will not keep it, so pass it \
                 for all such data",
            ),
            _ => {}
        }
        data.with_absent_as_zero()
    }
}

fn workbook(stream: Stream) -> Result<Vec<u8>> {
    let zip = stream.into_bytes()?;
    check_workbook(&zip).map(|()| zip)
}

pub(crate) fn mixed_formats(libsvm: &Path, table: &Path) -> Error {
    let (libsvm, table) = (libsvm.display(), table.display());
    Error::data(format!("{libsvm} is LIBSVM and {table} is not, so they cannot be one table"))
}

//! `TableReader`, the crate's entry point.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use hedgerow_core::data::{DateOrder, DecimalMark, Schema};
use hedgerow_core::params::ByteSize;
use hedgerow_core::{Collective, Dataset, Result, Solo, Warnings};
use hedgerow_support::threads;

use super::batches::Batches;
use super::inputs::ReadCall;
use crate::infer::{Origin, ReadContext};
use crate::options::{Delimiter, Format, Purpose, ReadOptions};
use crate::sources::Frame;

/// Reads table files, data frames and request bodies by the same rules. A file's format is detected
/// from its content. Several files or frames make one table.
///
/// A column is given by its name, in any case, or, failing that, by its position from 0.
#[derive(Clone, Debug)]
#[must_use]
pub struct TableReader {
    options: ReadOptions,
    workers: Arc<dyn Collective>,
    warnings: Warnings,
    n_threads: usize,
}

impl Default for TableReader {
    fn default() -> Self {
        let (options, warnings) = Default::default();
        Self { options, workers: Arc::new(Solo), warnings, n_threads: 0 }
    }
}

impl TableReader {
    /// A reader that takes every column for a feature.
    pub fn new() -> Self {
        Self::default()
    }

    /// A reader of SageMaker's tables: no header, the label first, and then numbers. The features
    /// get no names, a pandas index is left out, and Parquet files may be concatenated.
    pub fn numbers_only() -> Self {
        let mut reader = Self::new().header(false).label("0").decimal_mark(DecimalMark::Point);
        reader.options.is_numbers_only = true;
        reader
    }

    /// Sets one of the [`ReadOptions`] from its text, or adds an item to one that can be repeated.
    pub fn option(mut self, name: &str, text: &str) -> Result<Self> {
        self.options.set(name, text).map(|()| self)
    }

    /// Sets the tables' format, which is otherwise detected from their content.
    pub fn format(mut self, format: Format) -> Self {
        self.options.format = Some(format);
        self
    }

    /// Reads files that have no labels.
    pub fn without_labels(mut self) -> Self {
        (self.options.labels.label, self.options.is_unlabelled) = (None, true);
        self
    }

    /// Takes the labels from this column. Text labels become classes.
    pub fn label(mut self, column: impl Into<String>) -> Self {
        self.options.labels.label = Some(column.into());
        self
    }

    /// Takes survival times from this column, in place of labels. It needs [`event`](Self::event).
    pub fn time(mut self, column: impl Into<String>) -> Self {
        self.options.labels.time = Some(column.into());
        self
    }

    /// Takes from this column whether each row's event happened at its time, or was censored:
    /// 1 or 0, true or false, yes or no.
    pub fn event(mut self, column: impl Into<String>) -> Self {
        self.options.labels.event = Some(column.into());
        self
    }

    /// Names a value of the event column which means that the event happened, such as `dead` or
    /// `2`. Every value that is not named then means that the row was censored.
    pub fn event_value(mut self, value: impl Into<String>) -> Self {
        self.options.labels.event_value.0.push(value.into());
        self
    }

    /// Takes the lower bounds of survival times from this column, in place of labels. An empty one
    /// is 0. It needs [`upper`](Self::upper).
    pub fn lower(mut self, column: impl Into<String>) -> Self {
        self.options.labels.lower = Some(column.into());
        self
    }

    /// Takes the upper bounds of survival times from this column. An empty one is infinite.
    pub fn upper(mut self, column: impl Into<String>) -> Self {
        self.options.labels.upper = Some(column.into());
        self
    }

    /// Takes the rows' weights from this column.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.options.labels.weight = Some(column.into());
        self
    }

    /// Takes each row's query, for ranking, from this column. A query's rows must be together.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.options.labels.group = Some(column.into());
        self
    }

    /// Takes the rows' starting margins from this column. Call it once for each output. A model
    /// remembers the columns.
    pub fn base_margin(mut self, column: impl Into<String>) -> Self {
        self.options.columns.base_margin.0.push(column.into());
        self
    }

    /// Leaves this column out.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.options.columns.ignore.0.push(column.into());
        self
    }

    /// Reads this column as categories, or the label as classes, even if it holds numbers.
    pub fn categorical(mut self, column: impl Into<String>) -> Self {
        self.options.types.categorical.0.push(column.into());
        self
    }

    /// Gives no feature of a new model an [origin](Schema::origin), so that XGBoost's formats can
    /// hold it. Large values that lie close together are then merged, as in XGBoost.
    pub fn float32(mut self, is_float32: bool) -> Self {
        self.options.types.float32 = is_float32;
        self
    }

    /// Says whether the first line of a CSV file names its columns. By default the reader expects a
    /// header, and refuses a first line that looks like data.
    pub fn header(mut self, has_header: bool) -> Self {
        self.options.text.header = Some(has_header);
        self
    }

    /// Sets the delimiter of CSV files. A space stands for any run of spaces. By default the reader
    /// chooses among comma, tab, semicolon, pipe and spaces.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.options.text.delimiter = Some(Delimiter(delimiter));
        self
    }

    /// Skips exactly `n_lines` lines at the top of each CSV file. By default the reader skips what
    /// looks like a title above the header, with a warning.
    pub fn skip_rows(mut self, n_lines: usize) -> Self {
        self.options.text.skip_rows = Some(n_lines);
        self
    }

    /// Sets the decimal mark, which decides what `1,234` and `1.234` mean.
    pub fn decimal_mark(mut self, mark: DecimalMark) -> Self {
        self.options.text.decimal = Some(mark);
        self
    }

    /// Sets the order of day, month and year in dates such as `01/02/2024`.
    pub fn date_order(mut self, order: DateOrder) -> Self {
        self.options.text.date_order = Some(order);
        self
    }

    /// Reads this string or number as a missing value, in every column. A model remembers it.
    pub fn missing(mut self, marker: impl Into<String>) -> Self {
        self.options.text.missing.0.push(marker.into());
        self
    }

    /// Sets the encoding of text files that have no byte-order mark, such as `iso-8859-2`. By
    /// default the reader detects it.
    pub fn encoding(mut self, name: impl Into<String>) -> Self {
        self.options.files.encoding = Some(name.into());
        self
    }

    /// Reads this sheet of a workbook, given by its name or its position from 0, and not the first
    /// that holds a table.
    pub fn sheet(mut self, sheet: impl Into<String>) -> Self {
        self.options.files.sheet = Some(sheet.into());
        self
    }

    /// Reads what a LIBSVM line leaves out as zero, and not as missing. A model keeps the setting.
    /// [`Dataset::with_absent_as_zero`] says what memory that takes.
    pub fn absent_as_zero(mut self, absent_is_zero: bool) -> Self {
        self.options.files.absent_as_zero = absent_is_zero;
        self
    }

    /// Makes [`read`](Self::read) and [`read_for`](Self::read_for) keep the features on disk, so
    /// that reading and training take about this many bytes of memory. The model is the same.
    pub fn memory_limit(mut self, n_bytes: u64) -> Self {
        self.options.files.memory_limit = Some(ByteSize(n_bytes));
        self
    }

    /// Names the folder for what a [`memory_limit`](Self::memory_limit) puts on disk. By default it
    /// is the system's temporary folder. The files have no names, so none is ever left behind.
    pub fn page_folder(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.files.page_folder = Some(path.into());
        self
    }

    /// Makes reading collective: every worker must make the same call, each with its own files or
    /// frames. The result is [joined](Dataset::join), and is this worker's rows of what one process
    /// would read from all of them in rank order.
    ///
    /// A worker may have no files, or empty ones. A query's rows must all be with one worker.
    pub fn cluster(mut self, collective: Arc<dyn Collective>) -> Self {
        self.workers = collective;
        self
    }

    /// Sets the number of threads, on which the result does not depend. Zero means every core.
    pub fn threads(mut self, n_threads: usize) -> Self {
        self.n_threads = n_threads;
        self
    }

    /// Sends warnings here, in place of standard error.
    pub fn warnings(mut self, warnings: Warnings) -> Self {
        self.warnings = warnings;
        self
    }

    /// Reads labelled rows to train a new model on. Each column's type follows from its values.
    pub fn read(&self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        self.call(Origin::Files, None).read_files(paths)
    }

    /// Reads rows for a model that has this `schema`. Columns are read as they were in training,
    /// in whatever order they come, and those that the model has no use for are skipped.
    pub fn read_for(
        &self,
        purpose: Purpose,
        schema: &Schema,
        paths: &[impl AsRef<Path>],
    ) -> Result<Dataset<'static>> {
        self.call(Origin::Files, Some((purpose, schema))).read_files(paths)
    }

    /// Reads one file for prediction, as [`read_for`](Self::read_for) does, but in batches of at
    /// most `max_rows` rows and some megabytes, so that memory does not grow with the file.
    pub fn batches<'a>(
        &'a self,
        schema: &'a Schema,
        path: impl AsRef<Path>,
        max_rows: usize,
    ) -> Result<Batches<'a>> {
        let context = self.call(Origin::Files, Some((Purpose::Prediction, schema))).context;
        Batches::open(path.as_ref(), context, max_rows, self.n_threads)
    }

    /// Reads the `body` of a request for prediction, which errors call `name`.
    ///
    /// Text is in UTF-8 unless an encoding is named. CSV has a header if its first line has the
    /// model's names, and LIBSVM needs no labels. Rows that can be read but do not suit the model
    /// give an [`Error::Model`](hedgerow_core::Error::Model).
    pub fn read_bytes_for(
        &self,
        schema: &Schema,
        name: &str,
        body: Bytes,
    ) -> Result<Dataset<'static>> {
        self.call(Origin::Body, Some((Purpose::Prediction, schema))).read_body(name, body)
    }

    /// Reads frames to train a new model on. Unless the reader names a label, they have only
    /// features, and the dataset has every one of their rows.
    pub fn read_frames(&self, frames: &[Frame<'_>]) -> Result<Dataset<'static>> {
        self.call(Origin::Frames, None).read_frames(frames)
    }

    /// Reads frames for a model that has this `schema`, as [`read_for`](Self::read_for) does files.
    pub fn read_frames_for(
        &self,
        purpose: Purpose,
        schema: &Schema,
        frames: &[Frame<'_>],
    ) -> Result<Dataset<'static>> {
        self.call(Origin::Frames, Some((purpose, schema))).read_frames(frames)
    }

    /// Infers the schema that [`read_frames`](Self::read_frames) would give, without holding all
    /// the frames in memory. `frames` is called once for each pass.
    pub fn infer_schema<'f, I>(&self, mut frames: impl FnMut() -> I + Send) -> Result<Schema>
    where
        I: Iterator<Item = Result<Frame<'f>>>,
    {
        let infer = || {
            let call = self.call(Origin::Frames, None);
            call.infer_schema(&mut |visit| {
                frames().try_for_each(|frame| visit(None, &mut *frame?.open()))
            })
        };
        threads::install(self.n_threads, infer).inspect_err(|error| self.workers.abort(error))
    }

    fn call<'a>(&'a self, origin: Origin, model: Option<(Purpose, &'a Schema)>) -> ReadCall<'a> {
        let (Self { options, workers, warnings, n_threads }, (purpose, schema)) =
            (self, model.unzip());
        ReadCall {
            context: ReadContext { options, warnings, origin, schema, purpose },
            workers,
            n_threads: *n_threads,
        }
    }
}

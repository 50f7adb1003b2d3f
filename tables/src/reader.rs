//! The public face of the crate: what to read, and for what.

use std::path::Path;
use std::sync::Arc;

use hedgerow_core::data::{DateOrder, DecimalMark, Schema};
use hedgerow_core::{Collective, Dataset, Result, Warnings, threads};

use crate::batches::Batches;
use crate::columns::Role;
use crate::open::FileOptions;
use crate::paged::PageOptions;

/// Reads table files, each recognised by its content. Several files are one table.
///
/// A column is given by its name, in any case, or, failing that, by its position from 0.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct TableReader {
    pub(crate) label: Option<String>,
    pub(crate) time: Option<String>,
    pub(crate) event: Option<String>,
    pub(crate) event_values: Vec<String>,
    pub(crate) lower: Option<String>,
    pub(crate) upper: Option<String>,
    pub(crate) weight: Option<String>,
    pub(crate) group: Option<String>,
    pub(crate) base_margins: Vec<String>,
    pub(crate) ignored: Vec<String>,
    pub(crate) categorical: Vec<String>,
    pub(crate) has_header: Option<bool>,
    pub(crate) cells: CellOptions,
    pub(crate) files: FileOptions,
    pub(crate) pages: PageOptions,
    pub(crate) collective: Option<Arc<dyn Collective>>,
    pub(crate) warnings: Warnings,
    pub(crate) n_threads: usize,
}

/// What a reader has been told of how delimited text is written.
#[derive(Clone, Debug, Default)]
pub(crate) struct CellOptions {
    pub(crate) delimiter: Option<char>,
    pub(crate) n_skipped_rows: Option<usize>,
    pub(crate) decimal_mark: Option<DecimalMark>,
    pub(crate) date_order: Option<DateOrder>,
    pub(crate) missing: Vec<String>,
}

impl CellOptions {
    /// Warns of each option that a file with typed columns has no use for. Its strings are read as
    /// numbers only for a model.
    pub(crate) fn warn_if_given(&self, has_model: bool, warnings: &Warnings) {
        let flags = [
            ("--delimiter", self.delimiter.is_some()),
            ("--skip-rows", self.n_skipped_rows.is_some()),
            ("--decimal", self.decimal_mark.is_some() && !has_model),
            ("--date-order", self.date_order.is_some() && !has_model),
        ];
        for (flag, _) in flags.into_iter().filter(|&(_, is_given)| is_given) {
            warnings.warn(format!("{flag} is unused for a file that is not delimited text"));
        }
    }
}

/// Why a table is read for an existing model, which decides the columns that it must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// The features are enough.
    Prediction,
    /// The label is needed too. Unless the reader names it, it is the column that it was in
    /// training. This also suits further training.
    Evaluation,
    /// As `Evaluation`, by the reader that read the training data. The label is found under the
    /// name that it had there, and the weights may be absent.
    Validation,
}

/// One call's reader, and the model that it reads for, if any.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) options: &'a TableReader,
    pub(crate) schema: Option<&'a Schema>,
    purpose: Option<Purpose>,
}

impl TableReader {
    /// A reader that takes every column for a feature.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the labels from this column. Text labels become classes.
    pub fn label(mut self, column: impl Into<String>) -> Self {
        self.label = Some(column.into());
        self
    }

    /// Takes survival times from this column, in place of labels. It needs [`event`](Self::event).
    pub fn time(mut self, column: impl Into<String>) -> Self {
        self.time = Some(column.into());
        self
    }

    /// Takes from this column whether each row's event happened at its time, or was censored:
    /// 1 or 0, true or false, yes or no.
    pub fn event(mut self, column: impl Into<String>) -> Self {
        self.event = Some(column.into());
        self
    }

    /// Names a value of the event column which means that the event happened, such as `dead` or
    /// `2`. Every value that is not named then means that the row was censored.
    pub fn event_value(mut self, value: impl Into<String>) -> Self {
        self.event_values.push(value.into());
        self
    }

    /// Takes the lower bounds of survival times from this column, in place of labels. An empty one
    /// is 0. It needs [`upper`](Self::upper).
    pub fn lower(mut self, column: impl Into<String>) -> Self {
        self.lower = Some(column.into());
        self
    }

    /// Takes the upper bounds of survival times from this column. An empty one is infinite.
    pub fn upper(mut self, column: impl Into<String>) -> Self {
        self.upper = Some(column.into());
        self
    }

    /// Takes the rows' weights from this column.
    pub fn weight(mut self, column: impl Into<String>) -> Self {
        self.weight = Some(column.into());
        self
    }

    /// Takes each row's query, for ranking, from this column. A query's rows must be together.
    pub fn group(mut self, column: impl Into<String>) -> Self {
        self.group = Some(column.into());
        self
    }

    /// Takes the rows' starting margins from this column. Call it once for each output.
    pub fn base_margin(mut self, column: impl Into<String>) -> Self {
        self.base_margins.push(column.into());
        self
    }

    /// Leaves this column out.
    pub fn ignore(mut self, column: impl Into<String>) -> Self {
        self.ignored.push(column.into());
        self
    }

    /// Reads this column as categories, or the label as classes, even if it holds numbers.
    pub fn categorical(mut self, column: impl Into<String>) -> Self {
        self.categorical.push(column.into());
        self
    }

    /// Says whether the first line of a CSV file names its columns. Unless told, the reader
    /// expects it to, and refuses a first line that looks like data.
    pub fn header(mut self, has_header: bool) -> Self {
        self.has_header = Some(has_header);
        self
    }

    /// Names the mark between a CSV file's fields. A space stands for any run of spaces. Unless
    /// told, the reader chooses among comma, tab, semicolon and pipe.
    pub fn delimiter(mut self, delimiter: char) -> Self {
        self.cells.delimiter = Some(delimiter);
        self
    }

    /// Skips so many lines at the top of each CSV file, and no more. Unless told, the reader skips
    /// what looks like a title above the header, with a warning.
    pub fn skip_rows(mut self, n_lines: usize) -> Self {
        self.cells.n_skipped_rows = Some(n_lines);
        self
    }

    /// Names the mark that starts a fraction, which settles what `1,234` and `1.234` are.
    pub fn decimal_mark(mut self, mark: DecimalMark) -> Self {
        self.cells.decimal_mark = Some(mark);
        self
    }

    /// Names the order of dates such as `01/02/2024`.
    pub fn date_order(mut self, order: DateOrder) -> Self {
        self.cells.date_order = Some(order);
        self
    }

    /// Reads this word or number as a missing value, in every column.
    pub fn missing(mut self, word: impl Into<String>) -> Self {
        self.cells.missing.push(word.into());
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
        self.for_training().read(paths)
    }

    pub(crate) fn for_training(&self) -> Request<'_> {
        Request { options: self, schema: None, purpose: None }
    }

    /// Reads rows for a model that has this `schema`. Columns are read as they were in training,
    /// in whatever order they come, and those that the model has no use for are skipped.
    pub fn read_for(
        &self,
        purpose: Purpose,
        schema: &Schema,
        paths: &[impl AsRef<Path>],
    ) -> Result<Dataset<'static>> {
        Request { options: self, schema: Some(schema), purpose: Some(purpose) }.read(paths)
    }

    /// Reads CSV in UTF-8 for prediction, as [`read_for`](Self::read_for) would a file called `name`.
    pub fn read_csv_for(
        &self,
        schema: &Schema,
        name: &str,
        text: Vec<u8>,
    ) -> Result<Dataset<'static>> {
        let request =
            Request { options: self, schema: Some(schema), purpose: Some(Purpose::Prediction) };
        threads::install(self.n_threads, || request.read_text(name, text))
    }

    /// Reads one file for prediction, as [`read_for`](Self::read_for) does, but in batches of at
    /// most `max_rows` rows and some megabytes, so that memory does not grow with the file.
    pub fn batches<'a>(
        &'a self,
        schema: &'a Schema,
        path: impl AsRef<Path>,
        max_rows: usize,
    ) -> Result<Batches<'a>> {
        let (schema, purpose) = (Some(schema), Some(Purpose::Prediction));
        Batches::open(path.as_ref(), Request { options: self, schema, purpose }, max_rows)
    }

    /// The columns that were named to learn from.
    pub(crate) fn labels(&self) -> impl Iterator<Item = (Role, &str)> {
        let roles = [Role::Label, Role::Time, Role::Event, Role::Lower, Role::Upper];
        let names = [&self.label, &self.time, &self.event, &self.lower, &self.upper];
        roles.into_iter().zip(names).filter_map(|(role, name)| Some((role, name.as_deref()?)))
    }
}

impl Request<'_> {
    pub(crate) fn needs_labels(self) -> bool {
        self.purpose != Some(Purpose::Prediction)
    }

    pub(crate) fn is_validation(self) -> bool {
        self.purpose == Some(Purpose::Validation)
    }
}

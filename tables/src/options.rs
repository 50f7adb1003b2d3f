//! The options for reading a table. The command line's flags and Python's keywords are generated
//! from them.

use std::path::PathBuf;

use hedgerow_core::data::{DateOrder, DecimalMark};
use hedgerow_core::params::{ByteSize, ParamReader, ParamSet, ParamValue, Repeated};
use hedgerow_core::{Error, Params, Result, Warnings};

/// How to read a table.
#[derive(Clone, Debug, ParamSet)]
pub struct ReadOptions {
    #[param(flatten)]
    pub(crate) labels: LabelOptions,
    #[param(flatten)]
    pub(crate) types: TypeOptions,
    #[param(flatten)]
    pub(crate) columns: ColumnOptions,
    #[param(flatten)]
    pub(crate) text: TextOptions,
    #[param(flatten)]
    pub(crate) files: FileOptions,
    /// The format, or `None` to detect it from the content.
    #[param(skip)]
    pub(crate) format: Option<Format>,
    /// Whether columns go by position and hold plain numbers, as SageMaker's do.
    #[param(skip)]
    pub(crate) is_numbers_only: bool,
    #[param(skip)]
    pub(crate) is_unlabelled: bool,
}

/// Columns (each by name, or by position from 0)
#[derive(Clone, Debug, ParamSet)]
pub struct LabelOptions {
    /// The column to predict; text becomes classes. A LIBSVM line starts with its own
    #[param(value_name = "COL")]
    pub(crate) label: Option<String>,
    /// For survival, the column of times, in place of --label
    #[param(value_name = "COL")]
    pub(crate) time: Option<String>,
    /// The column that says whether the event happened at that time: 1 or 0, true or false, yes or no
    #[param(value_name = "COL")]
    pub(crate) event: Option<String>,
    /// The value of --event which means that it happened, such as dead or 2; repeat it for several
    pub(crate) event_value: Repeated,
    /// For survival, the column of the earliest that each event may have happened; empty is 0
    #[param(value_name = "COL")]
    pub(crate) lower: Option<String>,
    /// The column of the latest that it may have happened; empty is no limit
    #[param(value_name = "COL")]
    pub(crate) upper: Option<String>,
    /// The column of row weights
    #[param(value_name = "COL")]
    pub(crate) weight: Option<String>,
    /// For ranking, the column of each row's query. A query's rows must be together
    #[param(value_name = "COL")]
    pub(crate) group: Option<String>,
}

/// Columns (each by name, or by position from 0)
#[derive(Clone, Debug, ParamSet)]
pub struct TypeOptions {
    /// A column to read as categories, or a label as classes, whatever it holds; repeatable
    #[param(value_name = "COL")]
    pub(crate) categorical: Repeated,
    /// Round large numbers and times to 32-bit floats as they are, so that XGBoost's formats can hold the model
    pub(crate) float32: bool,
}

/// Columns (each by name, or by position from 0)
#[derive(Clone, Debug, ParamSet)]
pub struct ColumnOptions {
    /// The column of margins that rows start from; repeat it for each output. The model keeps this
    #[param(value_name = "COL")]
    pub(crate) base_margin: Repeated,
    /// A column to leave out; repeat it for several
    #[param(value_name = "COL")]
    pub(crate) ignore: Repeated,
}

/// Text (needed only where a file is ambiguous)
#[derive(Clone, Debug, ParamSet)]
pub struct TextOptions {
    /// The first line names the columns, even if it looks like data
    pub(crate) header: Option<bool>,
    /// Skip N lines at the top, and no more
    #[param(value_name = "N")]
    pub(crate) skip_rows: Option<usize>,
    /// The field delimiter: comma, semicolon, tab, pipe, space, or the character itself
    #[param(value_name = "MARK")]
    pub(crate) delimiter: Option<Delimiter>,
    /// The decimal mark, point or comma, which decides what 1,234 and 1.234 mean
    #[param(value_name = "MARK")]
    pub(crate) decimal: Option<DecimalMark>,
    /// The order of a date such as 01/02/2024: dmy, mdy or ymd
    #[param(value_name = "ORDER")]
    pub(crate) date_order: Option<DateOrder>,
    /// A string or number that stands for a missing value; repeat it for several. The model keeps this
    #[param(value_name = "VALUE")]
    pub(crate) missing: Repeated,
}

/// Files (a folder is read as its parts, and - is standard input)
#[derive(Clone, Debug, ParamSet)]
pub struct FileOptions {
    /// The encoding of text files, such as iso-8859-2. By default it is detected
    #[param(value_name = "NAME")]
    pub(crate) encoding: Option<String>,
    /// The sheet of a workbook, by name or by position from 0. By default the first with a table
    #[param(value_name = "NAME")]
    pub(crate) sheet: Option<String>,
    /// What a LIBSVM line leaves out is zero, and not missing. The model keeps this
    pub(crate) absent_as_zero: bool,
    /// Keep the rows on disk, so as to take about this much memory, such as 500MB. The model is the same
    #[param(value_name = "SIZE")]
    pub(crate) memory_limit: Option<ByteSize>,
    /// Where --memory-limit keeps the rows. By default the system's temporary folder
    #[param(value_name = "DIR")]
    pub(crate) page_folder: Option<PathBuf>,
}

impl ReadOptions {
    /// Sets one option from its text, or adds an item to one that can be repeated.
    pub fn set(&mut self, name: &str, text: &str) -> Result<()> {
        if !Self::docs().iter().any(|doc| doc.name == name) {
            return Err(Error::param(name, "it is not an option for tables"));
        }
        // `ParamReader` trims values, which would erase these two delimiters.
        let text = match (name, text) {
            ("delimiter", " ") => "space",
            ("delimiter", "\t") => "tab",
            _ => text,
        };
        self.apply(&ParamReader::new(Params::new().set(name, text), Warnings::silent()))
    }
}

impl FileOptions {
    pub(crate) fn page_folder(&self) -> PathBuf {
        self.page_folder.clone().unwrap_or_else(std::env::temp_dir)
    }
}

/// The character between the fields of delimited text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Delimiter(pub(crate) char);

impl ParamValue for Delimiter {
    fn parse(text: &str) -> Option<Self> {
        Some(Self(match text {
            "comma" => ',',
            "semicolon" => ';',
            "tab" | "\\t" => '\t',
            "pipe" => '|',
            "space" => ' ',
            _ => text.parse().ok()?,
        }))
    }

    fn expected() -> String {
        "comma, semicolon, tab, pipe, space or one character".to_owned()
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

/// The file format of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Delimited text.
    Csv,
    /// Lines of `label index:value ...`.
    Libsvm,
    /// A list of records, or one record after another.
    Json,
    /// Weka's Attribute-Relation File Format.
    Arff,
    /// Apache Parquet.
    Parquet,
    /// Arrow IPC, as a file or a stream.
    Arrow,
    /// An Excel workbook.
    Xlsx,
    /// SageMaker's protobuf records, in RecordIO frames.
    RecordIo,
}

impl Format {
    pub(crate) fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Libsvm | Self::Json | Self::Arff)
    }
}

/// Why a table is read for an existing model, which decides the columns that it must have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// The features are enough.
    Prediction,
    /// The label is needed too. By default it is the same column as in training. This purpose also
    /// suits further training.
    Evaluation,
    /// Like `Evaluation`, for the reader that read the training data. The label is found by its
    /// name in training, and the weights may be absent.
    Validation,
}

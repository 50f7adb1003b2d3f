//! Table files, read as the command line reads them.

use std::path::PathBuf;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{ByteSize, Error, Result, Schema};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::parse_word;
use crate::model::Model;
use crate::warnings::detached;

/// What a table's columns are to be read like.
#[derive(FromPyObject)]
pub(crate) enum Like {
    Model(Py<Model>),
    Dataset(Py<Dataset>),
}

impl Like {
    fn schema(&self) -> &Schema {
        match self {
            Self::Model(model) => model.get().model.schema(),
            Self::Dataset(data) => data.get().0.schema(),
        }
    }
}

/// `options` are `read_table`'s keyword arguments as text, with a pair for each item of a list.
#[pyfunction]
pub(crate) fn read_table(
    py: Python<'_>,
    paths: Vec<PathBuf>,
    options: Vec<(String, String)>,
    like: Option<Like>,
    is_labelled: bool,
    n_threads: usize,
) -> PyResult<Dataset> {
    let read = |warnings| {
        let reader = TableReader::new().threads(n_threads).warnings(warnings);
        let reader =
            options.iter().try_fold(reader, |reader, (name, text)| set(reader, name, text))?;
        let purpose = if is_labelled { Purpose::Evaluation } else { Purpose::Prediction };
        match &like {
            Some(like) => reader.read_for(purpose, like.schema(), &paths),
            None => reader.read(&paths),
        }
    };
    detached(py, read).map(Dataset)
}

fn set(reader: TableReader, name: &str, text: &str) -> Result<TableReader> {
    let refusal = |expected| Error::data(format!("{name} is {text:?}; expected {expected}"));
    Ok(match name {
        "label" => reader.label(text),
        "time" => reader.time(text),
        "event" => reader.event(text),
        "event_value" => reader.event_value(text),
        "lower" => reader.lower(text),
        "upper" => reader.upper(text),
        "weight" => reader.weight(text),
        "group" => reader.group(text),
        "base_margin" => reader.base_margin(text),
        "ignore" => reader.ignore(text),
        "categorical" => reader.categorical(text),
        "missing" => reader.missing(text),
        "encoding" => reader.encoding(text),
        "sheet" => reader.sheet(text),
        "header" => reader.header(parse_word(name, text)?),
        "absent_as_zero" => reader.absent_as_zero(parse_word(name, text)?),
        "skip_rows" => reader.skip_rows(parse_word(name, text)?),
        "memory_limit" => reader.memory_limit(parse_word::<ByteSize>(name, text)?.0),
        "page_folder" => reader.page_folder(text),
        "delimiter" => reader.delimiter(text.parse().map_err(|_| refusal("one character"))?),
        "decimal" => reader.decimal_mark(text.parse()?),
        "date_order" => reader.date_order(text.parse()?),
        _ => return Err(Error::data(format!("{name} is not an option for tables"))),
    })
}

//! Data frames, handed to the table reader as buffers.

use hedgerow::formats::{Column, Frame, TableReader};
use hedgerow::{Error, Result, Warnings};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::arrow;
use crate::buffers::Buffer;

/// `Frame` in `_rows.py`.
pub(crate) enum Buffers<'py> {
    Columns { n_rows: usize, columns: Vec<Buffer<'py>> },
    Arrow(arrow::Table),
}

impl<'py> Buffers<'py> {
    pub(crate) fn of(frame: &Bound<'py, PyAny>) -> PyResult<Self> {
        let (n_rows, content): (usize, Bound<'py, PyAny>) = frame.extract()?;
        let Ok(columns) = content.cast::<PyList>() else {
            return arrow::Table::import(&content).map(Self::Arrow);
        };
        let columns = columns.iter().map(|column| Buffer::of(&column)).collect::<PyResult<_>>()?;
        Ok(Self::Columns { n_rows, columns })
    }

    /// The positions of the columns that hold strings.
    fn string_columns(&self) -> Vec<usize> {
        match self {
            Self::Columns { columns, .. } => {
                (0..columns.len()).filter(|&idx| columns[idx].has_strings()).collect()
            }
            Self::Arrow(table) => table.string_columns(),
        }
    }

    /// The frame, which borrows what it can. It can be taken only once.
    pub(crate) fn take(&mut self, names: Option<&[String]>) -> Result<Frame<'_>> {
        match self {
            Self::Columns { n_rows, columns } => assemble(
                *n_rows,
                names,
                columns.iter_mut().map(|one| (one.is_ordered(), one.take())),
            ),
            Self::Arrow(table) => table.frame(names),
        }
    }

    /// As `take`, but it borrows nothing.
    pub(crate) fn into_frame(self, names: Option<&[String]>) -> Result<Frame<'static>> {
        match self {
            Self::Columns { n_rows, columns } => {
                let columns = columns.into_iter().map(|one| (one.is_ordered(), one.into_column()));
                assemble(n_rows, names, columns)
            }
            Self::Arrow(table) => table.frame(names),
        }
    }
}

/// Each of `columns` comes after whether it is ordered.
fn assemble<'a>(
    n_rows: usize,
    names: Option<&[String]>,
    columns: impl ExactSizeIterator<Item = (bool, Option<Column<'a>>)>,
) -> Result<Frame<'a>> {
    if let Some(n_names) = names.map(<[String]>::len).filter(|&n_names| n_names != columns.len()) {
        let n_columns = columns.len();
        return Err(Error::data(format!("got {n_names} feature names for {n_columns} columns")));
    }
    let mut frame = Frame::new(n_rows);
    for (column_idx, (is_ordered, column)) in columns.enumerate() {
        let name = names.map(|names| names[column_idx].clone());
        match column {
            Some(column) if is_ordered => frame.push_ordered(name, column)?,
            Some(column) => frame.push(name, column)?,
            None => frame.push_unreadable(name, "values that are not numbers, text or times"),
        }
    }
    Ok(frame)
}

/// A reader of frames that have this `missing` marker.
pub(crate) fn reader(missing: Option<f64>, n_threads: usize, warnings: Warnings) -> TableReader {
    let reader = TableReader::new().threads(n_threads).warnings(warnings);
    missing.iter().map(f64::to_string).fold(reader, TableReader::missing)
}

/// Has `reader` take the strings of each column that `is_declared` for categories, whatever they
/// spell. A column of numbers is left alone, since it holds codes.
pub(crate) fn declare_categorical(
    reader: TableReader,
    frame: &Buffers<'_>,
    names: Option<&[String]>,
    is_declared: impl Fn(usize) -> bool,
) -> TableReader {
    let name = |idx: usize| names.and_then(|all| all.get(idx).cloned()).unwrap_or(idx.to_string());
    let declared = frame.string_columns().into_iter().filter(|&idx| is_declared(idx));
    declared.map(name).fold(reader, TableReader::categorical)
}

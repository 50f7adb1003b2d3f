//! One column of a data frame, in any of the layouts of `Buffer` in `_buffers.py`.

use std::borrow::Cow;
use std::sync::Arc;

use hedgerow::formats::{Column, Value, Values};
use hedgerow::{Error, Unit};
use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::arrow;
use crate::errors::OrRaise;

/// The categories of a dictionary column. Python keeps them for the next frame that has the same.
#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct Levels(Arc<Column<'static>>);

#[pymethods]
impl Levels {
    #[new]
    fn new(levels: &Bound<'_, PyAny>) -> PyResult<Self> {
        let column = Buffer::of(levels)?.into_column();
        let refusal = || Error::data("categories must be numbers or text");
        column.map(|column| Self(Arc::new(column))).ok_or_else(refusal).or_raise()
    }
}

/// A column's values. Plain numbers stay in NumPy's memory.
pub(crate) enum Buffer<'py> {
    Floats(PyReadonlyArray1<'py, f32>),
    Doubles(PyReadonlyArray1<'py, f64>),
    Integers(PyReadonlyArray1<'py, i64>),
    Owned(Column<'static>),
    /// A dictionary whose levels go from lowest to highest.
    Ordered(Column<'static>),
    /// A column that cannot be read, which is an error only if the column is needed.
    Unreadable,
    /// The column has been moved into a frame.
    Taken,
}

impl<'py> Buffer<'py> {
    pub(crate) fn of(buffer: &Bound<'py, PyAny>) -> PyResult<Self> {
        if let Ok(tagged) = buffer.cast::<PyTuple>() {
            return Self::of_tagged(tagged);
        }
        if let Ok(cells) = buffer.cast::<PyList>() {
            return Ok(read_cells(cells)?.map_or(Self::Unreadable, Self::Owned));
        }
        Ok(if let Ok(array) = buffer.cast() {
            Self::Floats(contiguous(array)?)
        } else if let Ok(array) = buffer.cast() {
            Self::Doubles(contiguous(array)?)
        } else if let Ok(array) = buffer.cast() {
            Self::Integers(contiguous(array)?)
        } else if buffer.is_none() {
            Self::Unreadable
        } else {
            Self::Owned(Values::Booleans(copied(buffer)?).into())
        })
    }

    fn of_tagged(tagged: &Bound<'py, PyTuple>) -> PyResult<Self> {
        let item = |idx| tagged.get_item(idx);
        let column = match item(0)?.extract::<&str>()? {
            "dictionary" => {
                let levels = Arc::clone(&item(2)?.cast::<Levels>()?.get().0);
                Some(Values::Dictionary { codes: copied(&item(1)?)?, levels }.into())
            }
            "ordered" => {
                return Ok(Self::of(&item(1)?)?
                    .into_column()
                    .map_or(Self::Unreadable, Self::Ordered));
            }
            "masked" => {
                let nulls = Some(copied(&item(2)?)?);
                Self::of(&item(1)?)?.into_column().map(|column| Column { nulls, ..column })
            }
            "arrow" => Column::from_arrow(&arrow::import_array(&item(1)?)?).ok(),
            unit => {
                let (ticks, per_unit) = (copied(&item(1)?)?, item(2)?.extract()?);
                Some(Values::Times { ticks, unit: time_unit(unit), per_unit }.into())
            }
        };
        Ok(column.map_or(Self::Unreadable, Self::Owned))
    }

    pub(crate) fn is_ordered(&self) -> bool {
        matches!(self, Self::Ordered(_))
    }

    /// A column of objects that are all missing counts as one of strings.
    pub(crate) fn has_strings(&self) -> bool {
        let Self::Owned(column) = self else { return false };
        match &column.values {
            Values::Strings(_) => true,
            Values::Mixed(cells) => {
                cells.iter().any(|cell| matches!(cell, Value::String(_)))
                    || cells.iter().all(|cell| matches!(cell, Value::Null))
            }
            _ => false,
        }
    }

    /// The column, which borrows what it can, or nothing if it is unreadable. It can be taken only once.
    pub(crate) fn take(&mut self) -> Option<Column<'_>> {
        let values = match self {
            Self::Floats(array) => Values::Floats(array.as_slice().ok()?.into()),
            Self::Doubles(array) => Values::Doubles(array.as_slice().ok()?.into()),
            Self::Integers(array) => Values::Integers(array.as_slice().ok()?.into()),
            _ => return std::mem::replace(self, Self::Taken).into_column(),
        };
        Some(values.into())
    }

    /// As `take`, but it borrows nothing.
    pub(crate) fn into_column(self) -> Option<Column<'static>> {
        let values = match self {
            Self::Floats(array) => Values::Floats(array.to_vec().ok()?.into()),
            Self::Doubles(array) => Values::Doubles(array.to_vec().ok()?.into()),
            Self::Integers(array) => Values::Integers(array.to_vec().ok()?.into()),
            Self::Owned(column) | Self::Ordered(column) => return Some(column),
            Self::Unreadable | Self::Taken => return None,
        };
        Some(values.into())
    }
}

fn contiguous<'py, T: Element>(
    array: &Bound<'py, PyArray1<T>>,
) -> PyResult<PyReadonlyArray1<'py, T>> {
    match array.is_contiguous() && array.is_aligned() {
        true => Ok(array.try_readonly()?),
        false => Ok(array.call_method0("copy")?.extract()?),
    }
}

fn copied<T: Element + Copy>(array: &Bound<'_, PyAny>) -> PyResult<Cow<'static, [T]>> {
    Ok(contiguous::<T>(array.cast()?)?.as_slice()?.to_vec().into())
}

fn time_unit(tag: &str) -> Unit {
    match tag {
        "date" => Unit::Date,
        "timestamp" => Unit::Timestamp,
        _ => Unit::Time,
    }
}

/// A column of Python objects, or nothing if one of them has no value that a model could use.
fn read_cells(cells: &Bound<'_, PyList>) -> PyResult<Option<Column<'static>>> {
    let mut as_cell = None;
    let mut values = Vec::with_capacity(cells.len());
    for cell in cells {
        let mut value = plain_value(&cell)?;
        if value.is_none() {
            let as_cell = match &as_cell {
                Some(function) => function,
                None => as_cell.insert(cell.py().import("hedgerow._buffers")?.getattr("as_cell")?),
            };
            let cell = as_cell.call1((cell,))?;
            value = match cell.cast::<PyTuple>() {
                Ok(time) => {
                    let (unit, number): (String, f64) = time.extract()?;
                    Some(Value::Time(number, time_unit(&unit)))
                }
                Err(_) => plain_value(&cell)?,
            };
        }
        let Some(value) = value else { return Ok(None) };
        values.push(value);
    }
    Ok(Some(Values::Mixed(values).into()))
}

fn plain_value(cell: &Bound<'_, PyAny>) -> PyResult<Option<Value<'static>>> {
    Ok(Some(if let Ok(text) = cell.cast::<PyString>() {
        Value::String(text.to_str()?.as_bytes().to_vec().into())
    } else if let Ok(number) = cell.cast::<PyFloat>() {
        if number.value().is_nan() { Value::Null } else { Value::Double(number.value()) }
    } else if let Ok(truth) = cell.cast::<PyBool>() {
        Value::Boolean(truth.is_true())
    } else if cell.is_instance_of::<PyInt>() {
        cell.extract().map(Value::Integer).or_else(|_| cell.extract().map(Value::Double))?
    } else if cell.is_none() {
        Value::Null
    } else {
        return Ok(None);
    }))
}

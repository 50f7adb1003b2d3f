//! Takes over the buffers of Polars and PyArrow, through Arrow's C stream interface.

#![allow(unsafe_code)]

use std::sync::Arc;

use arrow_array::ffi_stream::{ArrayStreamReader, FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, RecordBatchReader};
use arrow_schema::{ArrowError, Field, Schema, SchemaRef};
use hedgerow::formats::Frame;
use hedgerow::{Error, Result};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::errors::OrRaise;

/// A table's batches, which share its memory.
pub(crate) struct Table {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

impl Table {
    pub(crate) fn import(table: &Bound<'_, PyAny>) -> PyResult<Self> {
        let reader = RecordBatchStreamReader::try_new(take_stream(table)?);
        let read = reader.and_then(|reader| {
            Ok(Self { schema: reader.schema(), batches: reader.collect::<Result<_, _>>()? })
        });
        read.map_err(Error::data).or_raise()
    }

    pub(crate) fn string_columns(&self) -> Vec<usize> {
        let fields = self.schema.fields();
        (0..fields.len()).filter(|&idx| fields[idx].data_type().is_string()).collect()
    }

    /// The table as a frame, with these names for its columns or else its own.
    pub(crate) fn frame(&self, names: Option<&[String]>) -> Result<Frame<'static>> {
        let fields = self.schema.fields();
        let Some(names) = names.filter(|names| !fields.iter().map(|f| f.name()).eq(*names)) else {
            return Frame::from_arrow(Arc::clone(&self.schema), self.batches.clone());
        };
        let renamed = fields.iter().zip(names).map(|(own, name)| Field::clone(own).with_name(name));
        let schema = Arc::new(Schema::new(renamed.collect::<Vec<_>>()));
        let batches = self.batches.iter().map(|batch| {
            let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
            RecordBatch::try_new_with_options(schema.clone(), batch.columns().to_vec(), &options)
        });
        let batches = batches.collect::<Result<_, ArrowError>>().map_err(Error::data)?;
        Frame::from_arrow(schema, batches)
    }
}

/// The array of a column that has one chunk.
pub(crate) fn import_array(column: &Bound<'_, PyAny>) -> PyResult<ArrayRef> {
    let mut reader =
        ArrayStreamReader::try_new(take_stream(column)?).map_err(Error::data).or_raise()?;
    match (reader.next(), reader.next()) {
        (Some(array), None) => array.map_err(Error::data).or_raise(),
        _ => Err(Error::data("an Arrow column must come as one chunk")).or_raise(),
    }
}

fn take_stream(source: &Bound<'_, PyAny>) -> PyResult<FFI_ArrowArrayStream> {
    let capsule = source.call_method0(pyo3::intern!(source.py(), "__arrow_c_stream__"))?;
    let pointer = capsule.cast::<PyCapsule>()?.pointer_checked(Some(c"arrow_array_stream"))?;
    // SAFETY: By Arrow's PyCapsule interface, a capsule of this name points to a valid stream, which
    // its consumer may move out. The capsule is alive, and is left holding a released stream.
    Ok(unsafe { FFI_ArrowArrayStream::from_raw(pointer.cast().as_ptr()) })
}

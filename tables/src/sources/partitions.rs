//! Adds the constant columns that a file gets from Hive partition folders, which are named
//! `key=value`.

use std::borrow::Cow;
use std::sync::Arc;

use hedgerow_core::Result;

use crate::batch::{Batch, Column, Field, Header, Source, Value, Values};
use crate::io::PartitionKey;

struct Partition {
    file: Box<dyn Source>,
    header: Header,
    /// The constant value of each added column. These follow the file's own columns.
    values: Vec<Arc<Column<'static>>>,
}

/// Wraps `file` to add a column for each key that it does not store itself. The values are raw
/// text, so their types are inferred as in CSV.
pub(super) fn with_keys(file: Box<dyn Source>, keys: &[PartitionKey]) -> Box<dyn Source> {
    if keys.is_empty() {
        return file;
    }
    let (mut header, mut values) = (file.header().clone(), Vec::new());
    for (key, value) in keys {
        if header.fields.iter().all(|field| field.name != *key) {
            header.fields.push(Field::named(key.clone()));
            let value = Value::RawText(value.clone().into_bytes().into());
            values.push(Arc::new(Values::Mixed(vec![value]).into()));
        }
    }
    Box::new(Partition { file, header, values })
}

impl Source for Partition {
    fn header(&self) -> &Header {
        &self.header
    }

    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>> {
        let n_stored = self.file.header().fields.len();
        let stored: Vec<usize> =
            positions.iter().copied().filter(|&position| position < n_stored).collect();
        let mut batches = self.file.next_batches(&stored, max_rows)?;
        for batch in &mut batches {
            for (slot, &position) in positions.iter().enumerate().filter(|&(_, &at)| at >= n_stored)
            {
                let levels = Arc::clone(&self.values[position - n_stored]);
                let values = Values::Dictionary { codes: vec![0; batch.rows.end].into(), levels };
                batch.columns.insert(slot, Cow::Owned(values.into()));
            }
        }
        Ok(batches)
    }
}

//! The source for a data frame, whose columns are borrowed from the library that owns them.

use std::sync::Arc;

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;

use super::memory::InMemory;
use crate::batch::{Column, Field, Header, LineNumbers, Source, Usage, Values};

/// Typed columns in memory, for [`TableReader::read_frames`](crate::TableReader::read_frames).
///
/// ```
/// use hedgerow_tables::{Frame, TableReader, Values};
///
/// let mut frame = Frame::new(2);
/// frame.push(Some("height".into()), Values::Floats(vec![31.5, 12.0].into()).into())?;
/// frame.push(Some("country".into()), Values::Strings(["NA", "ZA"].iter().collect()).into())?;
/// let data = TableReader::new().read_frames(&[frame])?;
/// assert_eq!(data.schema().find_level(1, "NA"), Some(0));
/// # Ok::<(), hedgerow_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Frame<'a> {
    header: Header,
    n_rows: usize,
    columns: Vec<Column<'a>>,
    /// Record batches, in place of `columns`. They are converted a batch at a time, so that the
    /// data is not held twice.
    #[cfg(feature = "arrow")]
    arrow: Option<(super::arrow::Layout, Vec<arrow_array::RecordBatch>)>,
}

impl<'a> Frame<'a> {
    /// A frame with no columns yet.
    pub fn new(n_rows: usize) -> Self {
        Self {
            header: Header::named(Vec::new(), "row"),
            n_rows,
            columns: Vec::new(),
            #[cfg(feature = "arrow")]
            arrow: None,
        }
    }

    /// A frame of these record batches. A dictionary's order is kept, except for a Polars
    /// `Categorical`, whose order is arbitrary.
    #[cfg(feature = "arrow")]
    pub fn from_arrow(
        schema: arrow_schema::SchemaRef,
        batches: Vec<arrow_array::RecordBatch>,
    ) -> Result<Self> {
        if batches.iter().any(|batch| batch.schema_ref().fields() != schema.fields()) {
            return Err(Error::data("a record batch has other columns than its frame"));
        }
        let (layout, header) = super::arrow::Layout::new(schema.fields(), batches.first())?;
        let n_rows = batches.iter().map(|batch| batch.num_rows()).fold(0, usize::saturating_add);
        Ok(Self { header, n_rows, columns: Vec::new(), arrow: Some((layout, batches)) })
    }

    /// Adds a column. If any column has no name, all are matched by position. A dictionary column
    /// is categorical, with its levels in the dictionary's order.
    pub fn push(&mut self, name: Option<String>, column: Column<'a>) -> Result<()> {
        let mut field = Field::default();
        let mut is_valid = has_rows(&column, self.n_rows);
        if let Values::Dictionary { codes, levels } = &column.values {
            let n_levels = levels.n_rows();
            is_valid &= has_rows(levels, n_levels)
                && !matches!(levels.values, Values::Dictionary { .. })
                && codes.iter().all(|&code| i64::from(code) < n_levels as i64);
            (field.is_categorical, field.levels) = (true, Some(Arc::clone(levels)));
        }
        #[cfg(feature = "arrow")]
        let is_valid = is_valid && self.arrow.is_none();
        if !is_valid {
            let (position, n_rows) = (self.columns.len(), self.n_rows);
            return Err(Error::data(format!(
                "column {position} needs {n_rows} rows as its frame has, and a level for each code"
            )));
        }
        self.add(name, field, column);
        limits::check("columns", self.columns.len(), limits::MAX_FEATURES)
    }

    /// As [`push`](Self::push), for a dictionary column whose levels go from lowest to highest.
    pub fn push_ordered(&mut self, name: Option<String>, column: Column<'a>) -> Result<()> {
        self.push(name, column)?;
        self.header.fields[self.columns.len() - 1].is_ordered = true;
        Ok(())
    }

    /// Adds a column of an unsupported type, which is an error only if it is read. `what` describes
    /// its values, such as "lists".
    pub fn push_unreadable(&mut self, name: Option<String>, what: &'static str) {
        let field = Field { usage: Usage::Unreadable(what), ..Field::default() };
        self.add(name, field, Values::Nulls(self.n_rows).into());
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    pub(crate) fn n_cells(&self) -> usize {
        self.n_rows.saturating_mul(self.header.fields.len())
    }

    /// Opens the frame as a source. Messages number its rows from 0, as Python does.
    pub(crate) fn open(&self) -> Box<dyn Source + '_> {
        #[cfg(feature = "arrow")]
        if let Some((layout, batches)) = &self.arrow {
            let batches = batches.iter().cloned().map(Ok);
            return super::arrow::of_frame(layout.clone(), self.header.clone(), batches);
        }
        Box::new(InMemory::borrowed(
            &self.header,
            &self.columns,
            LineNumbers::consecutive(self.n_rows, 0),
        ))
    }

    fn add(&mut self, name: Option<String>, field: Field, column: Column<'a>) {
        self.header.is_named &= name.is_some();
        self.header.fields.push(Field { name: name.unwrap_or_default(), ..field });
        self.columns.push(column);
    }
}

fn has_rows(column: &Column<'_>, n_rows: usize) -> bool {
    column.n_rows() == n_rows && column.nulls.as_ref().is_none_or(|nulls| nulls.len() == n_rows)
}

//! Builds a table from typed cells that arrive one at a time, as those of JSON, ARFF and workbooks
//! do.

use std::sync::Arc;

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;

use super::memory::InMemory;
use crate::batch::{Column, Header, LineNumbers, Source, Value, Values};
use crate::io::Allowance;

/// A table may omit `SPARE_CELLS` cells, plus `SPARE_PER_CELL` for each cell that it has.
const SPARE_CELLS: usize = 1 << 20;
const SPARE_PER_CELL: usize = 256;

/// The index of a value in the table's pool, which many cells may share.
pub(super) type Code = i32;
pub(super) const NULL: Code = -1;

#[derive(Default)]
pub(super) struct CellTable {
    values: Vec<Value<'static>>,
    /// Each cell's row, column and value.
    cells: Vec<(usize, usize, Code)>,
    lines: LineNumbers,
}

impl CellTable {
    pub(super) fn add_value(&mut self, value: Value<'_>) -> Result<Code> {
        limits::check("cells", self.values.len(), Code::MAX as usize)?;
        self.values.push(value.into_owned());
        Ok((self.values.len() - 1) as Code)
    }

    #[cfg(feature = "xlsx")]
    pub(super) fn value(&self, code: Code) -> Value<'_> {
        usize::try_from(code).map_or(Value::Null, |idx| self.values[idx].borrowed())
    }

    /// Sets a cell of the current row.
    pub(super) fn put(&mut self, position: usize, code: Code) {
        self.cells.push((self.lines.n_rows(), position, code));
    }

    pub(super) fn end_row(&mut self, line: usize) {
        self.lines.push(line);
    }

    /// Finishes the table. `absent` gives a column's value in the rows that have no cell for it.
    pub(super) fn into_source(
        self,
        header: Header,
        absent: impl Fn(usize) -> Code,
        allowance: &Allowance,
    ) -> Result<Box<dyn Source>> {
        let (n_rows, n_columns, n_cells) =
            (self.lines.n_rows(), header.fields.len(), self.cells.len());
        check_density(n_cells, n_rows, n_columns)?;
        allowance.check_cells((n_rows * n_columns) as u64)?;
        let mut codes: Vec<_> =
            (0..n_columns).map(|position| vec![absent(position); n_rows]).collect();
        self.cells.into_iter().for_each(|(row, position, code)| codes[position][row] = code);
        let levels = Arc::new(Column::from(Values::Mixed(self.values)));
        let column = |codes: Vec<Code>| {
            Column::from(Values::Dictionary { codes: codes.into(), levels: Arc::clone(&levels) })
        };
        let columns: Vec<_> = codes.into_iter().map(column).collect();
        allowance.spend(columns.iter().map(Column::text_len).sum())?;
        Ok(Box::new(InMemory::new(header, columns, self.lines)))
    }
}

/// Refuses a table that is too sparse, so that a small file cannot expand to a huge dense one.
pub(super) fn check_density(n_cells: usize, n_rows: usize, n_columns: usize) -> Result<()> {
    limits::check("columns", n_columns, limits::MAX_FEATURES)?;
    if n_rows.saturating_mul(n_columns) > SPARE_CELLS + SPARE_PER_CELL * n_cells {
        return Err(Error::data(format!(
            "it has {n_cells} cells strewn over {n_rows} rows and {n_columns} columns, too few for \
             a table; save such data as LIBSVM"
        )));
    }
    Ok(())
}

//! The source of a table whose columns are all in memory.

use std::borrow::Cow;

use hedgerow_core::Result;

use crate::batch::{Batch, Column, Header, LineNumbers, Source, SparseEntries};

pub(super) struct InMemory<'a> {
    header: Cow<'a, Header>,
    columns: Cow<'a, [Column<'a>]>,
    entries: Option<SparseEntries>,
    lines: LineNumbers,
    n_read: usize,
}

impl<'a> InMemory<'a> {
    pub(super) fn new(header: Header, columns: Vec<Column<'a>>, lines: LineNumbers) -> Self {
        Self {
            header: Cow::Owned(header),
            columns: columns.into(),
            entries: None,
            lines,
            n_read: 0,
        }
    }

    pub(super) fn borrowed(
        header: &'a Header,
        columns: &'a [Column<'a>],
        lines: LineNumbers,
    ) -> Self {
        let header = Cow::Borrowed(header);
        Self { header, columns: columns.into(), entries: None, lines, n_read: 0 }
    }

    pub(super) fn with_entries(self, entries: SparseEntries) -> Self {
        Self { entries: Some(entries), ..self }
    }
}

impl Source for InMemory<'_> {
    fn header(&self) -> &Header {
        &self.header
    }

    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>> {
        let rows = self.n_read..self.lines.n_rows().min(self.n_read.saturating_add(max_rows));
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        self.n_read = rows.end;
        let all: &[Column<'_>] = &self.columns;
        let columns = positions.iter().map(|&position| Cow::Borrowed(&all[position])).collect();
        let lines = self.lines.select(std::slice::from_ref(&rows));
        Ok(vec![Batch { columns, rows, entries: self.entries.as_ref().map(Cow::Borrowed), lines }])
    }
}

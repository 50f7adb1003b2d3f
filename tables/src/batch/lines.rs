//! Where in its file each row stands, for messages.

use std::ops::Range;

/// The line, or the row of a sheet, of each of some consecutive rows.
#[derive(Clone, Debug, Default)]
pub(crate) struct Lines {
    /// A row and its line, wherever that is not the line after the last row's.
    runs: Vec<(usize, usize)>,
    n_rows: usize,
}

impl Lines {
    pub(crate) fn consecutive(n_rows: usize, first_line: usize) -> Self {
        Self { runs: vec![(0, first_line)], n_rows }
    }

    pub(crate) fn n_rows(&self) -> usize {
        self.n_rows
    }

    #[inline]
    pub(crate) fn push(&mut self, line: usize) {
        if self.runs.last().is_none_or(|&(row, first)| first + (self.n_rows - row) != line) {
            self.runs.push((self.n_rows, line));
        }
        self.n_rows += 1;
    }

    /// Turns lines that were counted from 0 into the file's.
    pub(crate) fn starting_at(mut self, first_line: usize) -> Self {
        self.runs.iter_mut().for_each(|(_, line)| *line += first_line);
        self
    }

    pub(crate) fn line(&self, row: usize) -> usize {
        let (first_row, line) = self.runs[self.runs.partition_point(|run| run.0 <= row) - 1];
        line + (row - first_row)
    }

    /// The lines of only these rows, which ascend.
    pub(crate) fn select(&self, ranges: &[Range<usize>]) -> Self {
        let mut selected = Self::default();
        for rows in ranges.iter().filter(|rows| !rows.is_empty()) {
            let later = &self.runs[self.runs.partition_point(|run| run.0 <= rows.start)..];
            let inside = later.iter().copied().take_while(|run| run.0 < rows.end);
            let runs = std::iter::once((rows.start, self.line(rows.start))).chain(inside);
            selected
                .runs
                .extend(runs.map(|(row, line)| (selected.n_rows + row - rows.start, line)));
            selected.n_rows += rows.len();
        }
        selected
    }

    /// The first row and line of each run of consecutive lines.
    pub(crate) fn runs(&self) -> &[(usize, usize)] {
        &self.runs
    }
}

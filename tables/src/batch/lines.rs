//! Maps rows to their line numbers in a file, for error messages.

use std::ops::Range;

/// The line number (or a sheet's row number) of each row of a batch, run-length encoded.
#[derive(Clone, Debug, Default)]
pub(crate) struct LineNumbers {
    /// The first row and the first line of each run of consecutive lines.
    runs: Vec<(usize, usize)>,
    n_rows: usize,
}

impl LineNumbers {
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

    /// Shifts line numbers that count from 0 so that they count from `first_line`.
    pub(crate) fn starting_at(mut self, first_line: usize) -> Self {
        self.runs.iter_mut().for_each(|(_, line)| *line += first_line);
        self
    }

    pub(crate) fn line(&self, row: usize) -> usize {
        let (first_row, line) = self.runs[self.runs.partition_point(|run| run.0 <= row) - 1];
        line + (row - first_row)
    }

    /// The line numbers of only the rows in `ranges`, which must ascend.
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

//! Warns of blank lines and empty rows, which can misalign predictions with the lines of a file.

use hedgerow_core::Warnings;

/// The line numbers of the first blank line, the first row of empty fields, and the last row.
#[derive(Clone, Copy, Default)]
pub(super) struct BlankLines {
    pub(super) first_blank_line: Option<usize>,
    pub(super) first_empty_row: Option<usize>,
    pub(super) last_row: Option<usize>,
}

impl BlankLines {
    /// Merges the record of `later` text, whose line numbers count from `first_line`.
    pub(super) fn append(&mut self, later: Self, first_line: usize) {
        let in_file = |line: Option<usize>| Some(first_line + line?);
        self.first_blank_line = self.first_blank_line.or(in_file(later.first_blank_line));
        self.first_empty_row = self.first_empty_row.or(in_file(later.first_empty_row));
        self.last_row = in_file(later.last_row).or(self.last_row);
    }

    pub(super) fn warn(&self, warnings: &Warnings) {
        if let Some(line) = self.first_blank_line.filter(|&line| Some(line) < self.last_row) {
            warnings.warn(format!(
                "line {line} is blank; blank lines get no prediction, so those for later rows move up"
            ));
        }
        if let Some(line) = self.first_empty_row {
            warnings.warn(format!(
                "line {line} has only empty fields; such rows are scored with every value missing, \
                 so that predictions line up with the rows"
            ));
        }
    }
}

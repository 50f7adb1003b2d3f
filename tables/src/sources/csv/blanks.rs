//! Blank lines and empty rows, which may put predictions out of step with a file's lines.

use hedgerow_core::Warnings;

/// The lines at which predictions may stop matching what their reader takes for the rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Blanks {
    pub(super) first_blank_line: Option<usize>,
    pub(super) first_empty_row: Option<usize>,
    pub(super) last_row: Option<usize>,
}

impl Blanks {
    /// Takes in those of later text, whose lines are counted from `first_line`.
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

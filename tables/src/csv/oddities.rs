//! Rows that are read, or skipped, but that their author may have meant otherwise.

use hedgerow_core::Warnings;

use super::scanner::Scanner;
use crate::cell::{is_one_of, quoted, trimmed};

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

/// The last of a file's text so far, which stands for all of it in the search for totals.
#[derive(Default)]
pub(super) struct Tail(Vec<u8>);

impl Tail {
    pub(super) fn push(&mut self, text: &[u8]) {
        const LEN: usize = 1 << 18;
        self.0.extend(&text[text.len().saturating_sub(LEN)..]);
        self.0.drain(..self.0.len().saturating_sub(LEN));
    }

    pub(super) fn warn(&self, delimiter: u8, warnings: &Warnings) {
        warn_of_totals(&self.0, delimiter, warnings);
    }
}

/// Warns if the last of these rows starts with a word such as `Total`.
pub(super) fn warn_of_totals(rows: &[u8], delimiter: u8, warnings: &Warnings) {
    const WORDS: [&str; 8] =
        ["total", "totals", "grand total", "sum", "summe", "gesamt", "average", "mean"];
    let is_filled = |&byte: &u8| byte != delimiter && !byte.is_ascii_whitespace();
    let Some(end) = rows.iter().rposition(is_filled) else { return };
    let start = memchr::memrchr2(b'\n', b'\r', &rows[..end]).map_or(0, |at| at + 1);
    let Some(offset) = rows[start..].iter().position(is_filled) else { return };
    let mut scanner = Scanner::new(rows, start + offset, delimiter);
    let word = trimmed(scanner.field().unwrap_or_default());
    // A word that other rows have too is a category.
    if is_one_of(word.strip_suffix(b":").unwrap_or(word), &WORDS)
        && memchr::memmem::find(&rows[..start], word).is_none()
    {
        warnings.warn(format!(
            "the last row starts with {}, and is read as data; remove it if it sums up the others",
            quoted(word)
        ));
    }
}

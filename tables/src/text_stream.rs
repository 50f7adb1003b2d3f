//! A window on a file of text, which moves on by whole rows.

use std::io::Read;

use hedgerow_core::Result;

use crate::container::{Reader, encoding};
use crate::text::{self, Fault};

/// How much is read ahead: enough for several threads to share.
pub(crate) const WINDOW_LEN: usize = 8 * text::CHUNK_LEN;

pub(crate) struct TextStream<R = Reader> {
    source: R,
    window: Vec<u8>,
    window_len: usize,
    is_exhausted: bool,
    /// Where in the window the unread text starts, and on which line of the file.
    at: usize,
    line: usize,
}

impl<R: Read> TextStream<R> {
    pub(crate) fn new(source: R) -> Result<Self> {
        Self::with_window(source, WINDOW_LEN)
    }

    pub(crate) fn with_window(source: R, window_len: usize) -> Result<Self> {
        let window = Vec::new();
        let mut stream = Self { source, window, window_len, is_exhausted: false, at: 0, line: 1 };
        stream.fill(window_len)?;
        Ok(stream)
    }

    /// What has been read ahead.
    pub(crate) fn unread(&self) -> &[u8] {
        &self.window[self.at..]
    }

    pub(crate) fn is_at_end(&self) -> bool {
        self.is_exhausted && self.unread().is_empty()
    }

    /// Passes some of the unread text, and returns it with the number of its first line.
    pub(crate) fn pass(&mut self, len: usize) -> (&[u8], usize) {
        let (passed, first_line) = (&self.window[self.at..][..len], self.line);
        (self.at, self.line) = (self.at + len, first_line + text::count_line_ends(passed));
        (passed, first_line)
    }

    /// The length of the next whole rows: from `min_rows` to `max_rows` of them, or all that are
    /// left. Given the `delimiter` of its fields, a row may hold line ends within quotes.
    pub(crate) fn measure_rows(
        &mut self,
        [min_rows, max_rows]: [usize; 2],
        delimiter: Option<u8>,
    ) -> Result<usize> {
        if self.unread().len() < self.window_len / 2 {
            self.fill(self.window_len)?;
        }
        loop {
            let unread = self.unread();
            let ends = row_ends(unread, delimiter).take(max_rows);
            let (n_rows, len) = ends.fold((0, 0), |(n_rows, _), end| (n_rows + 1, end));
            if self.is_exhausted && n_rows < max_rows {
                return Ok(unread.len());
            }
            if n_rows >= min_rows {
                return Ok(len);
            }
            let too_long = |problem| Fault { line: n_rows, problem }.into_error(self.line);
            text::check_line_len(unread.len() - len).map_err(too_long)?;
            self.fill(unread.len() + (unread.len() / 2).max(self.window_len))?;
        }
    }

    /// Reads until there are `len` unread bytes, or no more.
    fn fill(&mut self, len: usize) -> Result<()> {
        if !self.is_exhausted {
            self.window.drain(..std::mem::take(&mut self.at));
            let n_wanted = len - self.window.len();
            self.window.reserve_exact(n_wanted);
            let n_read = (&mut self.source).take(n_wanted as u64).read_to_end(&mut self.window);
            let n_read =
                n_read.map_err(|error| encoding::locate(error, &self.window, self.line))?;
            self.is_exhausted = n_read < n_wanted;
        }
        Ok(())
    }
}

/// Where each row of `text` that surely ends in it does so.
fn row_ends(text: &[u8], delimiter: Option<u8>) -> impl Iterator<Item = usize> {
    let starts_field = move |at: usize, delimiter| {
        let before = text[..at].iter().rfind(|&&byte| byte != b' ');
        before.is_none_or(|byte| [delimiter, b'\n', b'\r'].contains(byte))
    };
    // A doubled quote closes the quotes and at once opens them again.
    let (mut is_quoted, mut closed_at) = (false, None);
    memchr::memchr3_iter(b'\n', b'\r', b'"', text).filter_map(move |at| {
        match text[at..] {
            [b'"', ..] if is_quoted => (is_quoted, closed_at) = (false, Some(at + 1)),
            [b'"', ..] => is_quoted = closed_at == Some(at) || starts_field(at, delimiter?),
            // A CR at the very end may be the first half of a CRLF.
            [b'\r'] | [b'\r', b'\n', ..] => {}
            _ => return (!is_quoted).then_some(at + 1),
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_come_whole_and_with_their_lines_through_any_window() {
        let rows = [
            (1, "\"a\nb\",\"\"\"\r\n\"\"\"\r\n"),
            (4, "5\" disk,x\r"),
            (5, "\r\n"),
            (6, "1, \"x,\ny\" \n"),
            (8, "\"\",last"),
        ];
        let text: String = rows.iter().map(|(_, row)| *row).collect();
        for window_len in 1..=text.len() + 1 {
            let mut stream = TextStream::with_window(text.as_bytes(), window_len).unwrap();
            for (line, row) in rows {
                let len = stream.measure_rows([1, 1], Some(b',')).unwrap();
                assert_eq!(stream.pass(len), (row.as_bytes(), line), "window of {window_len}");
            }
            assert!(stream.is_at_end());
        }
    }
}

//! A sliding window over a text file, which advances by whole rows.

use std::io::{self, Read};
use std::ops::Range;

use bytes::Bytes;
use hedgerow_core::Result;

use super::encoding;
use super::stream::Reader;
use super::text::{self, LineError, Parsed};

/// The bytes read ahead from a stream: enough for several threads to share.
pub(crate) const WINDOW_LEN: usize = 8 << 20;
/// Text in memory is parsed this many chunks at a time for each thread: enough to balance the
/// threads, and few enough to still be in cache when their fields are parsed.
const CHUNKS_PER_THREAD: usize = 4;

pub(crate) struct TextWindow {
    text: Text,
    /// The offset and the line number at which the unread text starts.
    at: usize,
    line: usize,
}

enum Text {
    Whole(Bytes),
    /// `source` becomes `None` when it ends.
    Streamed {
        source: Option<Reader>,
        window: Vec<u8>,
        window_len: usize,
    },
}

/// Rows that were parsed a chunk at a time, each chunk with the number of its first line.
pub(crate) type Chunks<T> = Vec<(T, usize)>;

impl TextWindow {
    /// A window over all of `text`, which must be UTF-8.
    pub(crate) fn whole(text: Bytes) -> Self {
        Self { at: text::start(&text), line: 1, text: Text::Whole(text) }
    }

    /// A window of about `window_len` bytes over `source`, which must yield UTF-8.
    pub(crate) fn streamed(source: Reader, window_len: usize) -> Result<Self> {
        let text = Text::Streamed { source: Some(source), window: Vec::new(), window_len };
        let mut stream = Self { text, at: 0, line: 1 };
        stream.fill(window_len)?;
        stream.at = text::start(stream.unread());
        Ok(stream)
    }

    /// The text that is buffered and not yet consumed.
    pub(crate) fn unread(&self) -> &[u8] {
        &self.text.bytes()[self.at..]
    }

    /// The buffer to which the offsets from the last [`parse_rows`](Self::parse_rows) refer.
    pub(crate) fn text(&self) -> &[u8] {
        self.text.bytes()
    }

    /// Reads to the end of the file, and returns all the unread text.
    pub(crate) fn rest(&mut self) -> Result<&[u8]> {
        while matches!(self.text, Text::Streamed { source: Some(_), .. }) {
            self.fill(2 * self.unread().len() + 1)?;
        }
        Ok(self.unread())
    }

    /// At least the next `n_lines` whole lines, or all that are left. They are not consumed.
    pub(crate) fn top(&mut self, n_lines: usize) -> Result<&[u8]> {
        let len = self.measure_rows([n_lines, usize::MAX], None)?;
        Ok(&self.unread()[..len])
    }

    /// Consumes `len` bytes, which must be whole lines.
    pub(crate) fn skip(&mut self, len: usize) {
        self.line += text::count_line_ends(&self.unread()[..len]);
        self.at += len;
    }

    /// Parses and consumes the next rows: at most `max_rows` if the text is streamed. With a
    /// `delimiter`, the text is CSV, whose rows may have line ends within quotes.
    pub(crate) fn parse_rows<'a, T: Send>(
        &'a mut self,
        (max_rows, delimiter): (usize, Option<u8>),
        chunk_len: usize,
        parse: impl Fn(&'a [u8], Range<usize>) -> Result<Parsed<T>, LineError> + Sync,
    ) -> Result<Chunks<T>> {
        let len = self.measure_rows([1, max_rows], delimiter)?;
        let text = &self.text.bytes()[..self.at + len];
        let end = match self.text {
            Text::Whole(_) if len > chunk_len => text
                .len()
                .min(self.at + CHUNKS_PER_THREAD * rayon::current_num_threads() * chunk_len),
            _ => text.len(),
        };
        let rows = (self.at..end, self.line);
        let parsed = text::parse_chunks(text, rows, chunk_len, |chunk| parse(text, chunk))?;
        (self.at, self.line) = (parsed.end, self.line + parsed.n_lines);
        Ok(parsed.rows)
    }

    /// The length in bytes of the next `min_rows` to `max_rows` whole rows, or of all that are
    /// left.
    fn measure_rows(
        &mut self,
        [min_rows, max_rows]: [usize; 2],
        delimiter: Option<u8>,
    ) -> Result<usize> {
        let Text::Streamed { window_len, .. } = self.text else { return Ok(self.unread().len()) };
        if self.unread().len() < window_len / 2 {
            self.fill(window_len)?;
        }
        loop {
            let unread = self.unread();
            let ends = row_ends(unread, delimiter).take(max_rows);
            let (n_rows, len) = ends.fold((0, 0), |(n_rows, _), end| (n_rows + 1, end));
            if n_rows < max_rows && matches!(self.text, Text::Streamed { source: None, .. }) {
                return Ok(unread.len());
            }
            if n_rows >= min_rows {
                return Ok(len);
            }
            let too_long = |problem| text::error_at(self.line + n_rows, problem);
            text::check_line_len(unread.len() - len).map_err(too_long)?;
            self.fill(unread.len() + (unread.len() / 2).max(window_len))?;
        }
    }

    /// Reads until `len` unread bytes are buffered, or the source ends.
    fn fill(&mut self, len: usize) -> Result<()> {
        let Text::Streamed { source, window, .. } = &mut self.text else { return Ok(()) };
        let Some(reader) = source else { return Ok(()) };
        window.drain(..std::mem::take(&mut self.at));
        let n_wanted = len - window.len();
        window.try_reserve_exact(n_wanted).map_err(io::Error::from)?;
        let n_read = reader.take(n_wanted as u64).read_to_end(window);
        if n_read.map_err(|error| encoding::locate(error, window, self.line))? < n_wanted {
            *source = None;
        }
        Ok(())
    }
}

impl Text {
    fn bytes(&self) -> &[u8] {
        match self {
            Self::Whole(text) => text,
            Self::Streamed { window, .. } => window,
        }
    }
}

/// The end offset of each row that is certainly complete within `text`.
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
            let source = Box::new(std::io::Cursor::new(text.clone()));
            let mut window = TextWindow::streamed(source, window_len).unwrap();
            for (line, row) in rows {
                let len = window.measure_rows([1, 1], Some(b',')).unwrap();
                assert_eq!((&window.unread()[..len], window.line), (row.as_bytes(), line));
                window.skip(len);
            }
            assert!(window.rest().unwrap().is_empty());
        }
    }
}

//! Splits text into lines, and parses chunks of it in parallel.
//!
//! The text is cut into chunks at line ends, and each chunk is parsed speculatively, as if a row
//! started there. That is wrong if the line end is within quotes, which shows when the previous
//! chunk runs past its own end. Only then is a chunk parsed again, from the true start of a row.
//!
//!   a,"x ⏎ | y" ⏎ b,z ⏎      the first chunk ends after `y" ⏎`, so the second restarts at `b`

use std::fmt::Display;
use std::io::{self, ErrorKind, Read};
use std::ops::Range;

use hedgerow_core::{Error, Result};
use hedgerow_support::threads;

/// The bytes in a chunk: enough to dwarf the cost of a task, and few enough to balance the threads.
pub(crate) const CHUNK_LEN: usize = 1 << 20;
pub(super) const MAX_LINE_LEN: usize = 256 << 20;

/// The offset of the text after any byte-order mark.
pub(crate) fn start(text: &[u8]) -> usize {
    const MARK: &[u8] = "\u{feff}".as_bytes();
    if text.starts_with(MARK) { MARK.len() } else { 0 }
}

/// The offset of the end of the line that contains `at`.
pub(crate) fn line_end(text: &[u8], at: usize) -> usize {
    memchr::memchr2(b'\n', b'\r', &text[at..]).map_or(text.len(), |offset| at + offset)
}

/// The offset of the line after the one that ends at `end`, in LF, CRLF, CR or the end of the text.
pub(crate) fn next_line(text: &[u8], end: usize) -> usize {
    match text[end..] {
        [] => end,
        [b'\r', b'\n', ..] => end + 2,
        _ => end + 1,
    }
}

pub(crate) fn count_line_ends(text: &[u8]) -> usize {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}

pub(crate) fn check_line_len(len: usize) -> Result<(), String> {
    if len > MAX_LINE_LEN {
        return Err(format!("it is {len} bytes long; the limit is {MAX_LINE_LEN}"));
    }
    Ok(())
}

/// A reader that fails within a line that is too long, before all of it is in memory. JSON may be
/// all on one line, so the end of an object counts as the end of a line.
pub(super) struct LineLimit<R> {
    pub(super) source: R,
    /// The bytes since the last end of a line.
    pub(super) len: usize,
}

impl<R: Read> Read for LineLimit<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let n_wanted = buffer.len().min(CHUNK_LEN);
        let n_read = self.source.read(&mut buffer[..n_wanted])?;
        let last_end = memchr::memrchr3(b'\n', b'\r', b'}', &buffer[..n_read]);
        self.len = last_end.map_or(self.len + n_read, |at| n_read - at - 1);
        if self.len > MAX_LINE_LEN {
            let problem = format!("it is too long; the limit is {MAX_LINE_LEN} bytes");
            return Err(io::Error::new(ErrorKind::InvalidData, problem));
        }
        Ok(n_read)
    }
}

/// An error in a chunk, whose line number counts from 0 at the start of that chunk.
pub(crate) struct LineError {
    pub(crate) line: usize,
    pub(crate) problem: String,
}

impl LineError {
    pub(crate) fn into_error(self, first_line: usize) -> Error {
        error_at(first_line + self.line, self.problem)
    }
}

/// An error about a line, counted from 1.
pub(crate) fn error_at(line: usize, problem: impl Display) -> Error {
    Error::data(format!("line {line}: {problem}"))
}

/// The rows that start in one range of a text.
pub(crate) struct Parsed<T> {
    pub(crate) rows: T,
    /// The offset at which the next row starts.
    pub(crate) end: usize,
    pub(crate) n_lines: usize,
}

/// Parses the rows of `text` that start in `range`, which begins on `first_line`. Returns each
/// chunk's rows with the number of its first line, or the earliest error in the text.
pub(crate) fn parse_chunks<T: Send>(
    text: &[u8],
    (range, first_line): (Range<usize>, usize),
    chunk_len: usize,
    parse: impl Fn(Range<usize>) -> Result<Parsed<T>, LineError> + Sync,
) -> Result<Parsed<Vec<(T, usize)>>> {
    let mut chunks = Vec::new();
    let mut at = range.start;
    while at < range.end {
        let end = next_line(text, line_end(text, (range.end - 1).min(at + chunk_len)));
        chunks.push(at..end);
        at = end;
    }
    let guesses = threads::map(&chunks, |chunk| parse(chunk.clone()));

    let (mut at, mut line) = (range.start, first_line);
    let confirm = |(chunk, guess): (Range<usize>, Result<Parsed<T>, LineError>)| {
        let parsed = if chunk.start == at { guess } else { parse(at..chunk.end.max(at)) };
        let parsed = parsed.map_err(|line_error| line_error.into_error(line))?;
        let first_line = line;
        (at, line) = (parsed.end, line + parsed.n_lines);
        Ok((parsed.rows, first_line))
    };
    let rows = chunks.into_iter().zip(guesses).map(confirm).collect::<Result<_>>()?;
    Ok(Parsed { rows, end: at, n_lines: line - first_line })
}

/// Each line of `text`, after any byte-order mark.
pub(crate) fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = start(text);
    std::iter::from_fn(move || {
        let (start, end) = (at, line_end(text, at));
        at = next_line(text, end);
        (start < text.len()).then(|| &text[start..end])
    })
}

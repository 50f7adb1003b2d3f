//! Finds where each field of a chunk of text starts, so that it can be read a column at a time.
//!
//! An ordinary row has every field on one line, and its delimiters are found 64 bytes at once. Any
//! other row goes through a [`Scanner`], which is the plain twin.

use std::ops::Range;

use super::blanks::Blanks;
use super::scanner::{Blank, Scanner};
use crate::batch::{Column, Lines, RawText, Values};
use crate::cell::trimmed;
use crate::io::text::{self, Fault, Parsed};

const BLOCK_LEN: usize = 64;

/// How to read the rows of one file.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) n_columns: usize,
    /// More than the columns, where the header ends in delimiters.
    pub(super) max_fields: usize,
    /// A spreadsheet writes a blank row as `,,,`. It has no label, but it can have a prediction,
    /// and must, for the output to line up with the input.
    pub(super) keeps_empty_rows: bool,
}

/// The rows that start in one chunk.
pub(super) struct Grid {
    layout: Layout,
    /// Where the chunk starts in the text, which `starts` count from.
    origin: usize,
    /// For each row, where each of its fields starts, and where one more would.
    starts: Vec<u32>,
    pub(super) lines: Lines,
    pub(super) blanks: Blanks,
}

impl Layout {
    pub(super) fn scan(self, text: &[u8], chunk: Range<usize>) -> Result<Parsed<Grid>, Fault> {
        let (lines, blanks) = Default::default();
        let starts = Vec::with_capacity(chunk.len() / 4 + self.n_columns);
        let mut grid = Grid { layout: self, origin: chunk.start, starts, lines, blanks };
        let mut scanner = Scanner::new(text, chunk.start, self.delimiter);
        while scanner.at < chunk.end {
            let (start, line, n_before) = (scanner.at, scanner.line, grid.starts.len());
            match scanner.skip_blank_row() {
                None => {}
                Some(Blank::Fields(n_fields))
                    if self.keeps_empty_rows && n_fields >= self.n_columns =>
                {
                    grid.blanks.first_empty_row.get_or_insert(line);
                    (scanner.at, scanner.line) = (start, line);
                }
                Some(_) => {
                    grid.blanks.first_blank_line.get_or_insert(line);
                    continue;
                }
            }
            match grid.take_ordinary_row(text, start) {
                Some(end) if grid.starts.len() - n_before == self.max_fields + 1 => {
                    grid.starts.truncate(n_before + self.n_columns + 1);
                    (scanner.at, scanner.line) = (text::next_line(text, end), line + 1);
                }
                _ => {
                    grid.starts.truncate(n_before);
                    grid.take_any_row(&mut scanner).map_err(|problem| Fault { line, problem })?;
                }
            }
            grid.lines.push(line);
            grid.blanks.last_row = Some(line);
        }
        Ok(Parsed { rows: grid, end: scanner.at, n_lines: scanner.line })
    }
}

impl Grid {
    /// `text` is what the chunk was scanned from.
    pub(super) fn column<'a>(&'a self, text: &'a [u8], position: usize) -> Column<'a> {
        let (text, stride) = (&text[self.origin..], self.layout.n_columns + 1);
        Values::RawText(RawText { text, starts: &self.starts, stride, position }).into()
    }

    /// Takes the fields of the row at `start` and returns its end, unless it is not ordinary.
    #[inline]
    fn take_ordinary_row(&mut self, text: &[u8], start: usize) -> Option<usize> {
        let delimiter = Some(self.layout.delimiter).filter(|&own| own != b' ')?;
        let next_mark = |at: usize| {
            let end =
                memchr::memchr3(b'\n', b'\r', b'"', &text[at..]).map_or(text.len(), |len| at + len);
            text::check_line_len(end + 2 - start).is_ok().then_some(end)
        };
        self.push_start(start);
        let mut at = start;
        loop {
            let end = next_mark(at)?;
            self.take_delimiters(text, at..end);
            if text.get(end) != Some(&b'"') {
                self.push_start(end + 1);
                return Some(end);
            }
            // A quote opens at the start of a field, or where one has just closed if it is doubled.
            let closing = next_mark(end + 1).filter(|_| end == at || text[end - 1] == delimiter)?;
            match text[closing..] {
                [b'"'] | [b'"', b'"' | b'\n' | b'\r', ..] => at = closing + 1,
                [b'"', next, ..] if next == delimiter => at = closing + 1,
                _ => return None,
            }
        }
    }

    /// Starts a field after each delimiter in `range`.
    #[inline]
    fn take_delimiters(&mut self, text: &[u8], range: Range<usize>) {
        for at in range.clone().step_by(BLOCK_LEN) {
            let past_end = u64::MAX.unbounded_shl((range.end - at).min(BLOCK_LEN) as u32);
            let mut left = places_of(self.layout.delimiter, &text[at..]) & !past_end;
            let after_first_byte = (at + 1 - self.origin) as u32;
            // A known count lets the vector make room once.
            self.starts.extend((0..left.count_ones()).map(|_| {
                let place = left.trailing_zeros();
                left &= left - 1;
                after_first_byte + place
            }));
        }
    }

    fn take_any_row(&mut self, scanner: &mut Scanner<'_>) -> Result<(), String> {
        let Layout { n_columns, max_fields, .. } = self.layout;
        let (start, mut n_fields, mut is_too_long) = (scanner.at, 0, false);
        loop {
            if n_fields < n_columns {
                self.push_start(scanner.at);
            }
            let field = scanner.field()?;
            is_too_long |= n_fields >= max_fields && !trimmed(field).is_empty();
            n_fields += 1;
            text::check_line_len(scanner.at - start)?;
            if n_fields == n_columns {
                self.push_start(scanner.at + 1);
            }
            if !scanner.next_field() {
                break;
            }
        }
        let advice = match n_fields {
            _ if is_too_long => {
                "put quotes round any value that holds the delimiter, or see --delimiter and \
                 --skip-rows"
            }
            _ if n_fields < n_columns => {
                "complete the row, or remove it if it is a note or was cut short"
            }
            _ => return Ok(()),
        };
        Err(format!("it has {n_fields} fields, but the first row has {max_fields}; {advice}"))
    }

    #[inline]
    fn push_start(&mut self, at: usize) {
        self.starts.push((at - self.origin) as u32);
    }
}

/// A bit for each of the first 64 bytes of `text` that is `byte`.
#[inline]
fn places_of(byte: u8, text: &[u8]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(block) = text.first_chunk() {
        #[allow(unsafe_code)]
        // SAFETY: every x86-64 processor has the feature.
        return unsafe { places_by_sse2(byte, block) };
    }
    plain_places_of(byte, text)
}

fn plain_places_of(byte: u8, text: &[u8]) -> u64 {
    let block = &text[..text.len().min(BLOCK_LEN)];
    memchr::memchr_iter(byte, block).fold(0, |places, at| places | 1 << at)
}

#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "sse2")]
fn places_by_sse2(byte: u8, block: &[u8; BLOCK_LEN]) -> u64 {
    use std::arch::x86_64::*;

    let quarters: [__m128i; 4] = bytemuck::cast(*block);
    let places =
        |own| _mm_movemask_epi8(_mm_cmpeq_epi8(own, _mm_set1_epi8(byte.cast_signed()))) as u64;
    quarters.into_iter().rev().fold(0, |all, quarter| all << 16 | places(quarter))
}

#[cfg(test)]
mod tests {
    use hedgerow_core::random::RandomKey;

    use super::*;

    /// Each row's fields, or the problem, as a [`Scanner`] alone reads them.
    fn plain_twin(text: &[u8]) -> Result<Vec<Vec<u8>>, String> {
        let (mut scanner, mut fields) = (Scanner::new(text, 0, b','), Vec::new());
        while scanner.at < text.len() {
            let n_before = fields.len();
            if scanner.skip_blank_row().is_none() {
                fields.push(trimmed(scanner.field()?).to_vec());
                while scanner.next_field() {
                    fields.push(trimmed(scanner.field()?).to_vec());
                }
                if fields.len() < n_before + 2
                    || fields.drain(n_before + 2..).any(|own| !own.is_empty())
                {
                    return Err("another width".to_owned());
                }
            }
        }
        Ok(fields)
    }

    #[test]
    fn random_rows_read_as_the_plain_twin_reads_them() {
        let long = "x".repeat(61);
        let pieces = ["a", "\"", "\"\"", "\"b,c\"", " ", ",", ",", "\n", "\r\n", &long];
        let layout =
            Layout { delimiter: b',', n_columns: 2, max_fields: 2, keeps_empty_rows: false };
        for key in (0..20_000).map(RandomKey::new) {
            let piece = |idx| pieces[key.below(idx as u64, pieces.len())];
            let text: String = (0..key.child(0).below(0, 10)).map(piece).collect();
            let text = text.as_bytes();
            assert_eq!(places_of(b',', text), plain_places_of(b',', text));
            let fields =
                layout.scan(text, 0..text.len()).ok().map(|Parsed { rows: grid, .. }| {
                    let field = |row, position| {
                        grid.column(text, position).get(row).spelling().into_owned()
                    };
                    (0..grid.lines.n_rows())
                        .flat_map(|row| [field(row, 0), field(row, 1)])
                        .collect()
                });
            assert_eq!(fields, plain_twin(text).ok(), "{:?}", str::from_utf8(text));
        }
    }
}

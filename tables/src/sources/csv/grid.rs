//! Finds where each field of a chunk of text starts, so that it can be read a column at a time.
//!
//! An ordinary row has every field and no quotes, and its delimiters are found 64 bytes at once.
//! Any other row goes through a [`Scanner`], which is the plain twin. Its fields are not in the text
//! as they stand, so from the first such row on the chunk is copied.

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
    /// What stands in for the chunk, if any of its rows is not ordinary.
    copy: Option<Vec<u8>>,
    /// For each row, where each of its fields starts, and where one more would.
    starts: Vec<u32>,
    pub(super) lines: Lines,
    pub(super) blanks: Blanks,
}

impl Layout {
    pub(super) fn scan(self, text: &[u8], chunk: Range<usize>) -> Result<Parsed<Grid>, Fault> {
        let (copy, lines, blanks) = Default::default();
        let starts = Vec::with_capacity(chunk.len() / 4 + self.n_columns);
        let mut grid = Grid { layout: self, origin: chunk.start, copy, starts, lines, blanks };
        let mut scanner = Scanner::new(text, chunk.start, self.delimiter);
        while scanner.at < chunk.end {
            let (start, line) = (scanner.at, scanner.line);
            match scanner.skip_blank_row() {
                None if grid.take_ordinary_row(text, &mut scanner) => {}
                None => {
                    grid.take_any_row(text, &mut scanner)
                        .map_err(|problem| Fault { line, problem })?;
                }
                Some(Blank::Fields(n_fields))
                    if self.keeps_empty_rows && n_fields >= self.n_columns =>
                {
                    grid.blanks.first_empty_row.get_or_insert(line);
                    let copy = grid.copy.get_or_insert_with(|| text[chunk.start..start].to_vec());
                    grid.starts.extend((copy.len() as u32..).take(self.n_columns + 1));
                    copy.resize(copy.len() + self.n_columns, self.delimiter);
                }
                Some(_) => {
                    grid.blanks.first_blank_line.get_or_insert(line);
                    continue;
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
        let text = self.copy.as_deref().unwrap_or(&text[self.origin..]);
        let stride = self.layout.n_columns + 1;
        Values::RawText(RawText { text, starts: &self.starts, stride, position }).into()
    }

    /// Takes the row that `scanner` is at, and says whether it was ordinary enough.
    #[inline]
    fn take_ordinary_row(&mut self, text: &[u8], scanner: &mut Scanner<'_>) -> bool {
        let Layout { delimiter, n_columns, max_fields, .. } = self.layout;
        let rest = &text[scanner.at..];
        let len = memchr::memchr3(b'\n', b'\r', b'"', rest).unwrap_or(rest.len());
        if delimiter == b' '
            || rest.get(len) == Some(&b'"')
            || text::check_line_len(len + 2).is_err()
        {
            return false;
        }
        let start = self.copy.as_ref().map_or(scanner.at - self.origin, Vec::len);
        let n_before = self.starts.len();
        self.starts.push(start as u32);
        for offset in (0..len).step_by(BLOCK_LEN) {
            let past_row = u64::MAX.unbounded_shl((len - offset).min(BLOCK_LEN) as u32);
            let delimiters = places_of(delimiter, &rest[offset..]) & !past_row;
            // A known count lets the vector make room once.
            let (after_block_start, mut left) = ((start + offset + 1) as u32, delimiters);
            self.starts.extend((0..delimiters.count_ones()).map(|_| {
                let place = left.trailing_zeros();
                left &= left - 1;
                after_block_start + place
            }));
        }
        let is_ordinary = self.starts.len() - n_before == max_fields;
        self.starts.push((start + len + 1) as u32);
        self.starts.truncate(n_before + if is_ordinary { n_columns + 1 } else { 0 });
        if is_ordinary {
            if let Some(copy) = &mut self.copy {
                copy.extend_from_slice(&rest[..len]);
                copy.push(b'\n');
            }
            scanner.at += len;
            scanner.next_field();
        }
        is_ordinary
    }

    fn take_any_row(&mut self, text: &[u8], scanner: &mut Scanner<'_>) -> Result<(), String> {
        let Layout { delimiter, n_columns, max_fields, .. } = self.layout;
        let (start, mut n_fields, mut is_too_long) = (scanner.at, 0, false);
        let copy = self.copy.get_or_insert_with(|| text[self.origin..start].to_vec());
        loop {
            let field = scanner.field()?;
            if n_fields < n_columns {
                self.starts.push(copy.len() as u32);
                copy.extend_from_slice(field);
                copy.push(delimiter);
            }
            is_too_long |= n_fields >= max_fields && !trimmed(field).is_empty();
            n_fields += 1;
            text::check_line_len(scanner.at - start)?;
            if !scanner.next_field() {
                break;
            }
        }
        self.starts.push(copy.len() as u32);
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
}

/// A bit for each of the first 64 bytes of `text` that is `byte`.
#[inline]
fn places_of(byte: u8, text: &[u8]) -> u64 {
    let Some(block) = text.first_chunk::<BLOCK_LEN>() else {
        return text.iter().rev().fold(0, |places, &own| places << 1 | u64::from(own == byte));
    };
    // The multiplication gathers the lowest bits of eight bytes into the top one.
    let gathered = |flags: [u8; 8]| {
        (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let flags: [[u8; 8]; 8] = bytemuck::cast(block.map(|own| u8::from(own == byte)));
    u64::from_le_bytes(flags.map(gathered))
}

//! Finds the offset of each field in a chunk of CSV, so that the chunk can be parsed a column at a
//! time.
//!
//! An *ordinary* row has all its fields on one line, and its delimiters are found 64 bytes at a
//! time. Any other row goes through a [`Scanner`], which is also the scalar reference in tests.

use std::ops::Range;

use super::blanks::BlankLines;
use super::scanner::{Blank, Scanner};
use crate::batch::{Column, LineNumbers, RawText, Values};
use crate::cell::trimmed;
use crate::io::text::{self, LineError, Parsed};

const BLOCK_LEN: usize = 64;

/// How the rows of one file are split into fields.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) n_columns: usize,
    /// The number of fields in a row. It exceeds `n_columns` if the header ends in delimiters.
    pub(super) max_fields: usize,
    /// Whether to keep a row such as `,,,`, which is how a spreadsheet writes a blank row.
    /// Prediction keeps it, so that the output lines up with the input.
    pub(super) keeps_empty_rows: bool,
}

/// The field offsets of the rows that start in one chunk.
pub(super) struct FieldOffsets {
    layout: Layout,
    /// The chunk's offset in the text. `starts` are relative to it.
    origin: usize,
    /// For each row, the offset of each field and then one offset past the last field's delimiter.
    starts: Vec<u32>,
    pub(super) lines: LineNumbers,
    pub(super) blanks: BlankLines,
}

impl Layout {
    pub(super) fn scan(
        self,
        text: &[u8],
        chunk: Range<usize>,
    ) -> Result<Parsed<FieldOffsets>, LineError> {
        let (lines, blanks) = Default::default();
        let starts = Vec::with_capacity(chunk.len() / 4 + self.n_columns);
        let mut offsets = FieldOffsets { layout: self, origin: chunk.start, starts, lines, blanks };
        let mut scanner = Scanner::new(text, chunk.start, self.delimiter);
        while scanner.at < chunk.end {
            let (start, line, n_before) = (scanner.at, scanner.line, offsets.starts.len());
            match scanner.skip_blank_row() {
                None => {}
                Some(Blank::Fields(n_fields))
                    if self.keeps_empty_rows && n_fields >= self.n_columns =>
                {
                    offsets.blanks.first_empty_row.get_or_insert(line);
                    (scanner.at, scanner.line) = (start, line);
                }
                Some(_) => {
                    offsets.blanks.first_blank_line.get_or_insert(line);
                    continue;
                }
            }
            match offsets.take_ordinary_row(text, start) {
                Some(end) if offsets.starts.len() - n_before == self.max_fields + 1 => {
                    offsets.starts.truncate(n_before + self.n_columns + 1);
                    (scanner.at, scanner.line) = (text::next_line(text, end), line + 1);
                }
                _ => {
                    offsets.starts.truncate(n_before);
                    offsets
                        .take_any_row(&mut scanner)
                        .map_err(|problem| LineError { line, problem })?;
                }
            }
            offsets.lines.push(line);
            offsets.blanks.last_row = Some(line);
        }
        Ok(Parsed { rows: offsets, end: scanner.at, n_lines: scanner.line })
    }
}

impl FieldOffsets {
    /// The column at `position`. `text` must be the text that was scanned.
    pub(super) fn column<'a>(&'a self, text: &'a [u8], position: usize) -> Column<'a> {
        let (text, stride) = (&text[self.origin..], self.layout.n_columns + 1);
        Values::RawText(RawText { text, starts: &self.starts, stride, position }).into()
    }

    /// Records the fields of the row at `start` and returns its end, or `None` if the row is not
    /// ordinary.
    #[inline]
    fn take_ordinary_row(&mut self, text: &[u8], start: usize) -> Option<usize> {
        let delimiter = Some(self.layout.delimiter).filter(|&mark| mark != b' ')?;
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
            // A quote may open only at the start of a field, or right after a closing quote (a
            // doubled quote).
            let closing = next_mark(end + 1).filter(|_| end == at || text[end - 1] == delimiter)?;
            match text[closing..] {
                [b'"'] | [b'"', b'"' | b'\n' | b'\r', ..] => at = closing + 1,
                [b'"', next, ..] if next == delimiter => at = closing + 1,
                _ => return None,
            }
        }
    }

    /// Records a field start after each delimiter in `range`.
    #[inline]
    fn take_delimiters(&mut self, text: &[u8], range: Range<usize>) {
        for at in range.clone().step_by(BLOCK_LEN) {
            let past_end = u64::MAX.unbounded_shl((range.end - at).min(BLOCK_LEN) as u32);
            let mut left = match_mask(self.layout.delimiter, &text[at..]) & !past_end;
            let after_first_byte = (at + 1 - self.origin) as u32;
            // An iterator of known length lets the vector reserve space once.
            self.starts.extend((0..left.count_ones()).map(|_| {
                let bit = left.trailing_zeros();
                left &= left - 1;
                after_first_byte + bit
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

/// A mask with a bit set for each of the first 64 bytes of `text` that equals `byte`.
#[inline]
fn match_mask(byte: u8, text: &[u8]) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if let Some(block) = text.first_chunk() {
        #[allow(unsafe_code)]
        // SAFETY: every x86-64 processor has SSE2.
        return unsafe { match_mask_sse2(byte, block) };
    }
    #[cfg(target_arch = "aarch64")]
    if let Some(block) = text.first_chunk() {
        #[allow(unsafe_code)]
        // SAFETY: every 64-bit ARM processor has NEON.
        return unsafe { match_mask_neon(byte, block) };
    }
    match_mask_scalar(byte, text)
}

fn match_mask_scalar(byte: u8, text: &[u8]) -> u64 {
    let block = &text[..text.len().min(BLOCK_LEN)];
    memchr::memchr_iter(byte, block).fold(0, |mask, at| mask | 1 << at)
}

#[cfg(target_arch = "x86_64")]
#[inline]
#[target_feature(enable = "sse2")]
fn match_mask_sse2(byte: u8, block: &[u8; BLOCK_LEN]) -> u64 {
    use std::arch::x86_64::*;

    let quarters: [__m128i; 4] = bytemuck::cast(*block);
    let mask = |quarter| {
        _mm_movemask_epi8(_mm_cmpeq_epi8(quarter, _mm_set1_epi8(byte.cast_signed()))) as u64
    };
    quarters.into_iter().rev().fold(0, |all, quarter| all << 16 | mask(quarter))
}

#[cfg(target_arch = "aarch64")]
#[inline]
#[target_feature(enable = "neon")]
fn match_mask_neon(byte: u8, block: &[u8; BLOCK_LEN]) -> u64 {
    use std::arch::aarch64::*;

    // A match keeps the bit of its place among eight, and adding neighbours three times joins those.
    let places = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
    let bits = |quarter| vandq_u8(vceqq_u8(quarter, vdupq_n_u8(byte)), places);
    let [a, b, c, d]: [uint8x16_t; 4] = bytemuck::cast(*block);
    let fours = vpaddq_u8(vpaddq_u8(bits(a), bits(b)), vpaddq_u8(bits(c), bits(d)));
    vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)))
}

#[cfg(test)]
mod tests {
    use hedgerow_core::random::RandomKey;

    use super::*;

    /// The first two fields of each row, or an error, as a [`Scanner`] alone reads them.
    fn scan_only(text: &[u8]) -> Result<Vec<Vec<u8>>, String> {
        let (mut scanner, mut fields) = (Scanner::new(text, 0, b','), Vec::new());
        while scanner.at < text.len() {
            let n_before = fields.len();
            if scanner.skip_blank_row().is_none() {
                fields.push(trimmed(scanner.field()?).to_vec());
                while scanner.next_field() {
                    fields.push(trimmed(scanner.field()?).to_vec());
                }
                if fields.len() < n_before + 2
                    || fields.drain(n_before + 2..).any(|field| !field.is_empty())
                {
                    return Err("another width".to_owned());
                }
            }
        }
        Ok(fields)
    }

    #[test]
    fn random_rows_match_the_scanner() {
        let long = "x".repeat(61);
        let pieces = ["a", "\"", "\"\"", "\"b,c\"", " ", ",", ",", "\n", "\r\n", &long];
        let layout =
            Layout { delimiter: b',', n_columns: 2, max_fields: 2, keeps_empty_rows: false };
        for key in (0..20_000).map(RandomKey::new) {
            let piece = |idx| pieces[key.below(idx as u64, pieces.len())];
            let text: String = (0..key.child(0).below(0, 10)).map(piece).collect();
            let text = text.as_bytes();
            assert_eq!(match_mask(b',', text), match_mask_scalar(b',', text));
            let fields =
                layout.scan(text, 0..text.len()).ok().map(|Parsed { rows: offsets, .. }| {
                    let field = |row, position| {
                        offsets.column(text, position).get(row).to_text().into_owned()
                    };
                    (0..offsets.lines.n_rows())
                        .flat_map(|row| [field(row, 0), field(row, 1)])
                        .collect()
                });
            assert_eq!(fields, scan_only(text).ok(), "{:?}", str::from_utf8(text));
        }
    }
}

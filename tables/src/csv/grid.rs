//! Reads runs of ordinary rows, which have no quotes and every field, in two steps.
//!
//! The first finds where each field ends, and the second reads a column at a time. No field then
//! waits for the one before it, and branches follow one column's habits. Reading a row at a time with
//! a [`Scanner`] is the plain twin.

use hedgerow_core::simd;

use super::scanner::Scanner;
use crate::cell::Decimals;
use crate::piece::{Kind, Piece};
use crate::text;

/// The fields held at once, so that they and their text stay in the L1 cache, unless that would be
/// too few rows to be worth a loop for each column.
const HELD_FIELDS: usize = 1536;
const MIN_HELD_ROWS: usize = 16;
const BLOCK_LEN: usize = 64;

/// Rows whose fields have been found and not yet read.
pub(super) struct Grid<'a> {
    text: &'a [u8],
    delimiter: u8,
    /// The piece for each of the file's columns.
    slots: &'a [Option<usize>],
    /// For each row, where each of its fields starts, and where one more would.
    starts: Vec<usize>,
    decimals: Decimals,
}

impl<'a> Grid<'a> {
    pub(super) fn new(text: &'a [u8], delimiter: u8, slots: &'a [Option<usize>]) -> Self {
        Self { text, delimiter, slots, starts: Vec::new(), decimals: Decimals::default() }
    }

    /// Takes the row that `scanner` is at, and says whether it was ordinary enough.
    #[inline]
    pub(super) fn take_row(&mut self, scanner: &mut Scanner<'_>) -> bool {
        // Any other delimiter could be padding, or part of a number.
        if !matches!(self.delimiter, b',' | b';' | b'\t' | b'|') || !is_tuned() {
            return false;
        }
        let (start, rest) = (scanner.at, &self.text[scanner.at..]);
        let is_whole_row =
            |&len: &usize| rest[len] != b'"' && text::check_line_len(len + 2).is_ok();
        let Some(len) = memchr::memchr3(b'\n', b'\r', b'"', rest).filter(is_whole_row) else {
            return false;
        };
        let Some(blocks) = rest.as_chunks().0.get(..len.div_ceil(BLOCK_LEN)) else { return false };
        let n_held = self.starts.len();
        self.starts.push(start);
        for (offset, block) in (0..).step_by(BLOCK_LEN).zip(blocks) {
            let past_row = u64::MAX.unbounded_shl((len - offset).min(BLOCK_LEN) as u32);
            let mut delimiters = places_of(self.delimiter, block) & !past_row;
            while delimiters != 0 {
                self.starts.push(start + offset + delimiters.trailing_zeros() as usize + 1);
                delimiters &= delimiters - 1;
            }
        }
        if self.starts.len() - n_held != self.slots.len() {
            self.starts.truncate(n_held);
            return false;
        }
        self.starts.push(start + len + 1);
        scanner.at += len;
        scanner.next_field();
        true
    }

    pub(super) fn is_full(&self) -> bool {
        self.starts.len() >= HELD_FIELDS.max(MIN_HELD_ROWS * self.slots.len())
    }

    /// Adds the rows that it holds to `pieces`.
    pub(super) fn empty_into(&mut self, pieces: &mut [Piece]) {
        if self.starts.is_empty() {
            return;
        }
        for (position, slot) in self.slots.iter().enumerate() {
            let Some(piece) = slot.map(|slot| &mut pieces[slot]) else { continue };
            let rows = self.starts.chunks_exact(self.slots.len() + 1);
            let fields = rows.map(|starts| starts[position]..starts[position + 1] - 1);
            if piece.kind == Kind::Text {
                fields.for_each(|field| piece.push_text(&self.text[field]));
                continue;
            }
            self.decimals.read(self.text, fields.clone());
            if piece.push_at_once(&self.decimals) {
                continue;
            }
            for (idx, text) in fields.map(|field| &self.text[field]).enumerate() {
                match self.decimals.number(idx, text) {
                    Some(number) => piece.push_plain(number),
                    None => piece.push_text(text),
                }
            }
        }
        self.starts.clear();
    }
}

/// Whether [`Decimals`] has a kernel here. Without one, a row at a time is faster.
#[inline]
fn is_tuned() -> bool {
    cfg!(target_arch = "x86_64") && !simd::is_plain()
}

/// A bit for each byte of `block` that is `byte`.
#[inline]
fn places_of(byte: u8, block: &[u8; BLOCK_LEN]) -> u64 {
    // The multiplication gathers the lowest bits of eight bytes into the top one.
    let gathered = |flags: [u8; 8]| {
        (u64::from_le_bytes(flags).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
    };
    let flags: [[u8; 8]; 8] = bytemuck::cast(block.map(|own| u8::from(own == byte)));
    u64::from_le_bytes(flags.map(gathered))
}

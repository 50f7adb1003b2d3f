//! Parses the rows that start in one chunk of text.

use std::ops::Range;

use super::grid::Grid;
use super::oddities::Blanks;
use super::scanner::{Blank, Scanner};
use crate::cell::{Notation, trimmed};
use crate::columns::{Column, Heading};
use crate::piece::{Kind, Piece};
use crate::rows::Block;
use crate::text::{self, Fault, Parsed};

pub(super) struct RowParser<'a> {
    delimiter: u8,
    columns: &'a [Column<'a>],
    notations: &'a [Notation],
    /// The piece for each of the file's columns.
    slots: Vec<Option<usize>>,
    /// A row may stop short of the nameless columns that a delimiter after the header makes.
    min_fields: usize,
    /// A spreadsheet writes a blank row as `,,,`. It has no label, but it can have a prediction,
    /// and must, for the output to line up with the input.
    keeps_empty_rows: bool,
}

impl<'a> RowParser<'a> {
    pub(super) fn new(
        (heading, delimiter): (&Heading, u8),
        columns: &'a [Column<'a>],
        notations: &'a [Notation],
        keeps_empty_rows: bool,
    ) -> Self {
        let mut slots = vec![None; heading.n_columns()];
        columns.iter().enumerate().for_each(|(slot, column)| slots[column.position] = Some(slot));
        let n_used = slots.iter().rposition(Option::is_some).map_or(0, |position| position + 1);
        let min_fields = n_used.max(heading.n_to_last_name());
        Self { delimiter, columns, notations, slots, min_fields, keeps_empty_rows }
    }

    pub(super) fn parse(
        &self,
        text: &[u8],
        chunk: Range<usize>,
    ) -> Result<Parsed<(Block, Blanks)>, Fault> {
        let n_lines = memchr::memchr_iter(b'\n', &text[chunk.clone()]).count() + 1;
        let n_rows = n_lines.min(chunk.len() / self.slots.len() + 1);
        let piece = |(slot, column): (usize, &Column)| {
            let notation = self.notations.get(slot).cloned().unwrap_or_default();
            Piece::in_notation(column.kind, notation, n_rows)
        };
        let mut block = Block::new(self.columns.iter().enumerate().map(piece).collect());
        let mut blanks = Blanks::default();
        let mut scanner = Scanner::new(text, chunk.start, self.delimiter);
        let mut grid = Grid::new(text, self.delimiter, &self.slots);
        while scanner.at < chunk.end {
            let line = scanner.line;
            match scanner.skip_blank_row() {
                None if grid.take_row(&mut scanner) => {
                    if grid.is_full() {
                        grid.empty_into(&mut block.pieces);
                    }
                }
                None => {
                    grid.empty_into(&mut block.pieces);
                    let parsed = self.parse_row(&mut scanner, &mut block.pieces);
                    parsed.map_err(|problem| Fault { line, problem })?;
                }
                Some(Blank::Fields) if self.keeps_empty_rows => {
                    grid.empty_into(&mut block.pieces);
                    blanks.first_empty_row.get_or_insert(line);
                    block.pieces.iter_mut().for_each(Piece::push_gap);
                }
                Some(_) => {
                    blanks.first_blank_line.get_or_insert(line);
                    continue;
                }
            }
            block.add_rows(1, line);
            blanks.last_row = Some(line);
        }
        grid.empty_into(&mut block.pieces);
        Ok(Parsed { rows: (block, blanks), end: scanner.at, n_lines: scanner.line })
    }

    #[inline]
    fn parse_row(&self, scanner: &mut Scanner<'_>, pieces: &mut [Piece]) -> Result<(), String> {
        let (start, mut n_fields, mut is_too_long) = (scanner.at, 0, false);
        loop {
            match self.slots.get(n_fields) {
                Some(&Some(slot)) => {
                    let piece = &mut pieces[slot];
                    match if piece.kind == Kind::Text { None } else { scanner.number() } {
                        Some(number) => piece.push_plain(number),
                        None => piece.push_text(scanner.field()?),
                    }
                }
                Some(None) => drop(scanner.field()?),
                None => is_too_long |= !trimmed(scanner.field()?).is_empty(),
            }
            n_fields += 1;
            if !scanner.next_field() {
                break;
            }
        }
        if is_too_long || n_fields < self.min_fields {
            return Err(self.wrong_width(n_fields));
        }
        text::check_line_len(scanner.at - start)
    }

    #[cold]
    fn wrong_width(&self, n_fields: usize) -> String {
        let advice = match n_fields > self.slots.len() {
            true => {
                "put quotes round any value that holds the delimiter, or see --delimiter and \
                 --skip-rows"
            }
            false => "complete the row, or remove it if it is a note or was cut short",
        };
        format!("it has {n_fields} fields, but the first row has {}; {advice}", self.slots.len())
    }
}

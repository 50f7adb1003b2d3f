//! The first rows of a file as one delimiter parts them, and the header that they seem to have.

use super::scanner::Scanner;
use crate::cell::{is_value, trimmed};
use crate::columns::is_same_name;
use crate::text;

/// The most rows that are looked at, and the most fields of each that are parsed.
const MAX_RECORDS: usize = 100;
const MAX_PARSED: usize = 16;

/// A row that is not blank.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    /// Where it starts, and on which line.
    pub(super) start: (usize, usize),
    follows_blank: bool,
    pub(super) n_fields: usize,
    /// The fields up to the last that is not empty.
    reach: usize,
    n_filled: usize,
    /// Its numbers, dates and times.
    n_values: usize,
    pub(super) has_wanted_names: bool,
}

pub(super) struct Sample {
    pub(super) delimiter: u8,
    pub(super) records: Vec<Record>,
}

impl Sample {
    /// The rows of `text` from `start`. `wanted` are names that the header should have.
    pub(super) fn new(text: &[u8], start: (usize, usize), delimiter: u8, wanted: &[&str]) -> Self {
        let mut scanner = Scanner::new(text, start.0, delimiter);
        let (mut records, mut follows_blank) = (Vec::new(), false);
        scanner.line = start.1;
        while scanner.at < text.len() && records.len() < MAX_RECORDS {
            if scanner.skip_blank_row().is_some() {
                follows_blank = true;
                continue;
            }
            let start = (scanner.at, scanner.line);
            let record = Record::read(&mut scanner, wanted).unwrap_or_else(|| {
                // A title may have a stray quote, and so may any line under the wrong delimiter.
                scanner.at = text::next_line(text, text::line_end(text, start.0));
                scanner.line = start.1 + 1;
                Record { n_fields: 1, reach: 1, n_filled: 1, ..Record::default() }
            });
            records.push(Record {
                start,
                follows_blank: std::mem::take(&mut follows_blank),
                ..record
            });
        }
        Self { delimiter, records }
    }

    /// How well the delimiter explains the rows; more is better. The share of values tells
    /// `1,5;2,5` from `1,a;b,2`.
    pub(super) fn merit(&self) -> impl Ord + use<> {
        let header = self.named_header();
        let body = self.body();
        let n_values: usize = body.iter().map(|record| record.n_values).sum();
        let n_parsed: usize = body.iter().map(|record| record.n_fields.min(MAX_PARSED)).sum();
        let spans_body =
            |idx: usize| body.first().is_none_or(|its| its.reach <= self.records[idx].n_fields);
        let heads_rows = header.is_some_and(|idx| self.heads_next(idx) && spans_body(idx));
        (header.is_some(), heads_rows, body.len(), 100 * n_values / n_parsed.max(1))
    }

    /// The record that is most likely the header. Those before it are a title or notes.
    pub(super) fn header(&self) -> usize {
        let by_shape = || {
            let fullest = self.body().iter().max_by_key(|record| record.n_filled)?;
            let idx = self.records.iter().position(|record| record.could_head(fullest))?;
            (self.records[idx].n_values == 0).then_some(idx)
        };
        self.named_header().or_else(by_shape).unwrap_or(0)
    }

    /// The longest run of rows with one number of fields, if that is more than one.
    fn body(&self) -> &[Record] {
        let runs = self.records.chunk_by(|a, b| a.n_fields == b.n_fields);
        runs.filter(|run| run[0].n_fields > 1).max_by_key(|run| run.len()).unwrap_or_default()
    }

    fn named_header(&self) -> Option<usize> {
        let is_named = |&idx: &usize| self.records[idx].has_wanted_names && self.follows_notes(idx);
        let mut named = (0..self.records.len()).filter(is_named);
        named.clone().find(|&idx| self.heads_next(idx)).or_else(|| named.next())
    }

    fn heads_next(&self, idx: usize) -> bool {
        self.records.get(idx + 1).is_none_or(|next| self.records[idx].could_head(next))
    }

    /// Whether the records before this one are unlike a table, of which it could be a mere row.
    fn follows_notes(&self, idx: usize) -> bool {
        let record = &self.records[idx];
        let heads_values =
            record.n_values == 0 && self.records.get(idx + 1).is_some_and(|next| next.n_values > 0);
        let is_note =
            |its: &Record| its.n_filled < record.n_filled || heads_values && its.n_values == 0;
        record.follows_blank && record.n_values == 0 || self.records[..idx].iter().all(is_note)
    }
}

impl Record {
    fn read(scanner: &mut Scanner<'_>, wanted: &[&str]) -> Option<Self> {
        let (mut record, mut absent) = (Self::default(), wanted.to_vec());
        loop {
            let field = trimmed(scanner.field().ok()?);
            record.n_fields += 1;
            if !field.is_empty() {
                (record.reach, record.n_filled) = (record.n_fields, record.n_filled + 1);
                record.n_values += usize::from(record.n_fields <= MAX_PARSED && is_value(field));
                let field = str::from_utf8(field).unwrap_or_default();
                absent.retain(|name| !is_same_name(name, field));
            }
            if !scanner.next_field() {
                let has_wanted_names = absent.is_empty() && !wanted.is_empty();
                return Some(Self { has_wanted_names, ..record });
            }
        }
    }

    fn could_head(&self, row: &Self) -> bool {
        row.reach <= self.n_fields && self.reach <= row.n_fields && 2 * self.n_filled > row.n_filled
    }
}

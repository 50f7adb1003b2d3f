//! Finds the header among the first rows of delimited text or of a sheet, below any title or notes.

use hedgerow_core::{Error, Result};

use super::hints::{HasHeader, SourceHints};
use crate::batch::{Field, Header, Value};
use crate::cell::{Cell, is_same_name, is_value, missing_or_string, quoted, trimmed};

/// The most rows that are examined, and the most fields of each that are parsed as values.
pub(super) const MAX_RECORDS: usize = 100;
const MAX_PARSED: usize = 16;

/// A summary of one non-blank row.
#[derive(Clone, Copy, Default)]
pub(super) struct Record {
    /// The row's offset or index, by which its source can read it again.
    pub(super) start: usize,
    pub(super) line: usize,
    pub(super) follows_blank: bool,
    n_fields: usize,
    /// The number of fields up to the last non-empty one.
    reach: usize,
    n_filled: usize,
    /// The number of fields that are numbers, dates or times.
    n_values: usize,
    /// A bit for each expected column name that the row contains.
    names_found: u32,
}

impl Record {
    /// Adds the row's next cell. `names` are the column names that the header should have.
    pub(super) fn add(&mut self, cell: &Value<'_>, names: &[&str]) {
        self.n_fields += 1;
        let text = match cell {
            Value::RawText(text) => trimmed(text).into(),
            other => other.to_text(),
        };
        if !text.is_empty() {
            (self.reach, self.n_filled) = (self.n_fields, self.n_filled + 1);
            self.n_values += usize::from(self.n_fields <= MAX_PARSED && is_value(&text));
            let text = str::from_utf8(&text).unwrap_or_default();
            for (idx, name) in names.iter().enumerate() {
                self.names_found |= u32::from(is_same_name(name, text)) << idx;
            }
        }
    }

    /// Whether this record's shape suits a header for `row`.
    fn could_head(&self, row: &Self) -> bool {
        row.reach <= self.n_fields && self.reach <= row.n_fields && 2 * self.n_filled > row.n_filled
    }
}

/// Summaries of a table's first rows.
pub(super) struct Preamble {
    pub(super) records: Vec<Record>,
    /// The number of column names that the records were searched for.
    pub(super) n_names: usize,
}

impl Preamble {
    /// Scores the delimiter that split these rows; higher is better. The last criterion, the share
    /// of fields that are values, tells `1,5;2,5` from `1,a;b,2`.
    pub(super) fn score(&self) -> impl Ord + use<> {
        let body = self.body();
        let n_values: usize = body.iter().map(|record| record.n_values).sum();
        let n_parsed: usize = body.iter().map(|record| record.n_fields.min(MAX_PARSED)).sum();
        (
            self.named_header().is_some(),
            self.heads_rows(),
            body.len(),
            100 * n_values / n_parsed.max(1),
        )
    }

    /// Whether most rows have the same number of fields, and there is a header or some value among
    /// them.
    pub(super) fn is_plainly_a_table(&self) -> bool {
        let body = self.body();
        2 * body.len() > self.records.len()
            && (self.heads_rows() || body.iter().any(|record| record.n_values > 0))
    }

    /// Whether each row after the first is a single value, such as `2024-01-31 09:30`.
    pub(super) fn is_one_column_of_values(&self) -> bool {
        let rows = self.records.iter().rev().take(self.records.len().max(2) - 1);
        rows.into_iter().all(|record| (record.n_fields, record.n_values) == (1, 1))
    }

    /// The table's header, and the record that it came from, if any. `cells` reads a record's
    /// fields.
    pub(super) fn header(
        &self,
        cells: impl Fn(&Record) -> Result<Vec<Vec<u8>>>,
        unit: &'static str,
        hints: &SourceHints<'_>,
    ) -> Result<(Header, Option<Record>)> {
        let skipped = hints.options.text.skip_rows;
        let Some(top) = self.records.first() else {
            return Err(Error::data(match skipped {
                Some(n_rows @ 1..) => format!("it is empty after --skip-rows {n_rows}"),
                _ => "it is empty".to_owned(),
            }));
        };
        // Half of the names are enough, so that a misspelt header is refused and not scored as
        // data.
        let has_some_names = 2 * top.names_found.count_ones() as usize >= self.n_names.max(1);
        let is_named = has_some_names || self.named_header().is_some();
        if hints.has_header == HasHeader::No || hints.has_header == HasHeader::IfNamed && !is_named
        {
            return Ok((Header::unnamed(top.n_fields, unit), None));
        }
        let idx = if skipped.is_none() { self.likely_header() } else { 0 };
        let (record, next) = (&self.records[idx], self.records.get(idx + 1));
        let refusal = |problem| Error::data(format!("{unit} {}: {problem}", record.line));
        let names = cells(record)?;
        if !self.has_names(record) {
            if hints.has_header == HasHeader::Expected {
                let second = next.and_then(|next| cells(next).ok()).unwrap_or_default();
                check_is_no_data(&names, &second).map_err(refusal)?;
            }
            check_is_no_title(&names, record, next).map_err(refusal)?;
        }
        if idx > 0 {
            hints.warnings.warn(format!(
                "{unit} {} is taken for the header, and what is above it, from {}, is skipped; \
                 --skip-rows {} confirms that",
                record.line,
                quoted(cells(top).unwrap_or_default().join(&b' ').trim_ascii()),
                record.line - 1
            ));
        }
        // Empty fields after the last name come from trailing delimiters, and are not columns.
        let n_columns = record.reach.max(next.map_or(0, |next| next.reach));
        let field = |name: Vec<u8>| Field::named(String::from_utf8_lossy(&name).into_owned());
        Ok((
            Header::named(names.into_iter().take(n_columns).map(field).collect(), unit),
            Some(*record),
        ))
    }

    /// The index of the record that is most likely the header. Earlier records are a title or
    /// notes.
    fn likely_header(&self) -> usize {
        let by_shape = || {
            let fullest = self.body().iter().max_by_key(|record| record.n_filled)?;
            let idx = self.records.iter().position(|record| record.could_head(fullest))?;
            (self.records[idx].n_values == 0).then_some(idx)
        };
        self.named_header().or_else(by_shape).unwrap_or(0)
    }

    /// The longest run of rows that have the same number of fields, if that number is above one.
    fn body(&self) -> &[Record] {
        let runs = self.records.chunk_by(|a, b| a.n_fields == b.n_fields);
        runs.filter(|run| run[0].n_fields > 1).max_by_key(|run| run.len()).unwrap_or_default()
    }

    fn has_names(&self, record: &Record) -> bool {
        self.n_names > 0 && record.names_found.count_ones() as usize == self.n_names
    }

    /// The index of the record that has all the expected names and is placed as a header would be.
    fn named_header(&self) -> Option<usize> {
        let is_named = |&idx: &usize| self.has_names(&self.records[idx]) && self.follows_notes(idx);
        let mut named = (0..self.records.len()).filter(is_named);
        named.clone().find(|&idx| self.heads_next(idx)).or_else(|| named.next())
    }

    fn heads_rows(&self) -> bool {
        let spans_body = |idx: usize| {
            self.body().first().is_none_or(|row| row.reach <= self.records[idx].n_fields)
        };
        self.named_header().is_some_and(|idx| self.heads_next(idx) && spans_body(idx))
    }

    fn heads_next(&self, idx: usize) -> bool {
        self.records.get(idx + 1).is_none_or(|next| self.records[idx].could_head(next))
    }

    /// Whether the records before `idx` look like notes. If not, record `idx` may be a row of data
    /// that happens to hold the names.
    fn follows_notes(&self, idx: usize) -> bool {
        let record = &self.records[idx];
        let heads_values =
            record.n_values == 0 && self.records.get(idx + 1).is_some_and(|next| next.n_values > 0);
        let is_note = |earlier: &Record| {
            earlier.n_filled < record.n_filled || heads_values && earlier.n_values == 0
        };
        record.follows_blank && record.n_values == 0 || self.records[..idx].iter().all(is_note)
    }
}

fn check_is_no_data(first: &[Vec<u8>], second: &[Vec<u8>]) -> Result<(), String> {
    let is_name = |field: &[u8]| missing_or_string(field) == Cell::String;
    let names_values =
        first.iter().zip(second).any(|(name, x)| is_name(name) && !is_value(name) && is_value(x));
    match first.iter().find(|field| is_value(field)) {
        Some(value) if !names_values => Err(format!(
            "it holds {}, so it looks like data and not like a header; pass --no-header, or \
             --header if these are the columns' names, or --skip-rows N if those come later",
            quoted(value)
        )),
        _ => Ok(()),
    }
}

fn check_is_no_title(
    names: &[Vec<u8>],
    record: &Record,
    next: Option<&Record>,
) -> Result<(), String> {
    match names {
        _ if record.n_filled <= 1 && names.len().max(next.map_or(0, |next| next.n_fields)) > 2 => {
            Err(format!(
                "it holds only {}, where the columns' names were expected; --skip-rows N skips a \
                 title, and --no-header says that there are no names",
                quoted(names.concat())
            ))
        }
        [only] if only.split(|&byte| byte == b' ').count() > 2 => Err(format!(
            "{} has no comma, tab, semicolon or pipe between columns; --delimiter names another \
             mark, or space, and --skip-rows N skips a title",
            quoted(only)
        )),
        _ => Ok(()),
    }
}

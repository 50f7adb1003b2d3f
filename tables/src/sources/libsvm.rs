//! The source for LIBSVM text. A line is `label[:weight] [qid:number] index:value ...`, and `#`
//! starts a comment.
//!
//! As in XGBoost, indices are used as written and an absent entry is missing. Memory is
//! proportional to the stored values, however large the indices are.

use std::borrow::Cow;
use std::ops::Range;

use hedgerow_core::{Result, Warnings};
use hedgerow_support::limits;

use super::hints::SourceHints;
use crate::batch::{
    Batch, Column, Header, LineNumbers, Source, SparseEntries, Usage, Value, Values,
};
use crate::cell::{Cell, classify, quoted};
use crate::io::TextWindow;
use crate::io::text::{self, LineError, Parsed};

const COLUMNS: [(&str, Usage); 3] =
    [("label", Usage::Label), ("weight", Usage::Weight), ("qid", Usage::Query)];
const QID: &[u8] = b"qid:";

struct Libsvm {
    text: TextWindow,
    header: Header,
    syntax: Syntax,
    n_empty_entries: usize,
    warnings: Warnings,
}

#[derive(Clone, Copy)]
struct Syntax {
    /// Whether a line may have no label. A leading `1:2` is then an entry, and not a label with a
    /// weight.
    is_label_optional: bool,
    /// Whether the caller declared the format. The text may then not be LIBSVM at all, and errors
    /// say so.
    is_stated: bool,
    /// Whether `8:` is a missing value, as in SageMaker's own sample data.
    takes_empty_values: bool,
}

#[derive(Default)]
struct Rows<'a> {
    /// The values of each of [`COLUMNS`], up to the last row that has one.
    columns: [Vec<Value<'a>>; 3],
    entries: SparseEntries,
    lines: LineNumbers,
    n_empty_entries: usize,
}

/// Whether text looks like LIBSVM: its first line with two tokens is a label and an entry, and any
/// earlier lines are only labels.
pub(super) fn recognises(sample: &[u8]) -> bool {
    for line in text::lines(sample) {
        let mut tokens = tokens(line);
        let Some(first) = tokens.next() else { continue };
        if !is_number(split_entry(first).map_or(first, |(label, _)| label)) {
            return false;
        }
        if let Some(entry) = tokens.next() {
            return split_entry(entry)
                .is_some_and(|(key, _)| key == b"qid" || index(key).is_some());
        }
    }
    false
}

pub(super) fn open(text: TextWindow, hints: &SourceHints<'_>) -> Box<dyn Source> {
    let syntax = Syntax {
        is_label_optional: hints.is_request,
        is_stated: hints.options.format.is_some()
            && (hints.is_request || hints.options.is_numbers_only),
        takes_empty_values: hints.options.is_numbers_only,
    };
    let (header, warnings) = (Header::sparse(&COLUMNS, "line"), hints.warnings.clone());
    Box::new(Libsvm { text, header, syntax, n_empty_entries: 0, warnings })
}

impl Source for Libsvm {
    fn header(&self) -> &Header {
        &self.header
    }

    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>> {
        let Self { text, syntax, n_empty_entries, warnings, .. } = self;
        let parse = |text, chunk| syntax.parse_chunk(text, chunk);
        let chunks = text.parse_rows((max_rows, None), text::CHUNK_LEN, parse)?;
        if chunks.is_empty() && *n_empty_entries > 0 {
            warnings.warn(format!("entries with no value are read as missing: {n_empty_entries}"));
        }
        let batches = chunks.into_iter().map(|(mut rows, first_line)| {
            *n_empty_entries += rows.n_empty_entries;
            let n_rows = rows.lines.n_rows();
            let column = |&position: &usize| match std::mem::take(&mut rows.columns[position]) {
                values if values.is_empty() => Column::from(Values::Nulls(n_rows)),
                mut values => {
                    values.resize(n_rows, Value::Null);
                    Values::Mixed(values).into()
                }
            };
            let batch =
                Batch::new(positions.iter().map(column), rows.lines.starting_at(first_line));
            Batch { entries: Some(Cow::Owned(rows.entries)), ..batch }
        });
        Ok(batches.collect())
    }
}

impl Syntax {
    fn parse_chunk(self, text: &[u8], chunk: Range<usize>) -> Result<Parsed<Rows<'_>>, LineError> {
        let (mut rows, mut at, mut line) = (Rows::default(), chunk.start, 0);
        while at < chunk.end {
            let end = text::line_end(text, at);
            let line_error = |problem| LineError { line, problem };
            text::check_line_len(end - at).map_err(line_error)?;
            if self.parse_line(&text[at..end], &mut rows).map_err(line_error)? {
                rows.lines.push(line);
            }
            (at, line) = (text::next_line(text, end), line + 1);
        }
        Ok(Parsed { rows, end: at, n_lines: line })
    }

    /// Parses a line into `rows`. Returns false if the line is blank.
    fn parse_line<'a>(self, line: &'a [u8], rows: &mut Rows<'a>) -> Result<bool, String> {
        let not_libsvm =
            || format!("{} is not LIBSVM, which is `label index:value ...`", quoted(line));
        let mut tokens = tokens(line).peekable();
        let Some(&first) = tokens.peek() else { return Ok(false) };
        let mut put = |position: usize, value| {
            rows.columns[position].resize(rows.lines.n_rows(), Value::Null);
            rows.columns[position].push(value);
        };
        match split_entry(first) {
            Some(_) if self.is_label_optional => {}
            Some((label, weight)) => {
                let weight = fast_float2::parse(weight).ok().filter(|_| label != b"qid");
                let expected = "a label, or label:weight (any number will do for prediction)";
                let problem = || format!("it starts with {}; expected {expected}", quoted(first));
                put(1, Value::Double(weight.ok_or_else(problem)?));
                put(0, Value::RawText(label.into()));
                tokens.next();
            }
            None if self.is_stated && !is_number(first) => return Err(not_libsvm()),
            None => {
                put(0, Value::RawText(first.into()));
                tokens.next();
            }
        }
        if let Some(token) = tokens.next_if(|token| token.starts_with(QID)) {
            let id = str::from_utf8(&token[QID.len()..]).ok().and_then(|id| id.parse::<u64>().ok());
            let problem =
                || format!("it holds {}; expected a whole number as its qid", quoted(token));
            put(2, Value::Integer(id.ok_or_else(problem)?.into()));
        }
        for token in tokens {
            let refusal = |expected: &str| format!("it holds {}; {expected}", quoted(token));
            let malformed = || refusal("expected index:value, such as 3:0.5");
            let no_entry = || if self.is_stated { not_libsvm() } else { malformed() };
            let (key, value) = split_entry(token).ok_or_else(no_entry)?;
            rows.entries.indices.push(match index(key) {
                Some(index) if index < limits::MAX_FEATURES => index as u32,
                Some(_) => {
                    return Err(refusal(&format!("an index is below {}", limits::MAX_FEATURES)));
                }
                None if key == b"qid" => return Err(refusal("put one qid, right after the label")),
                None => return Err(malformed()),
            });
            rows.n_empty_entries += usize::from(value.is_empty());
            rows.entries.values.push(match classify(value) {
                Cell::Number(number) => number,
                Cell::String => return Err(malformed()),
                _ if value.is_empty() && !self.takes_empty_values => return Err(malformed()),
                Cell::Missing | Cell::MissingAmongNumbers => f64::NAN,
            });
        }
        rows.entries.end_row().map(|()| true)
    }
}

/// The whitespace-separated tokens of a line, up to any comment.
pub(crate) fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let content = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    content.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

fn split_entry(token: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = token.iter().position(|&byte| byte == b':')?;
    Some((&token[..colon], &token[colon + 1..]))
}

fn is_number(text: &[u8]) -> bool {
    fast_float2::parse::<f64, _>(text).is_ok()
}

/// Parses a run of digits, saturating on overflow.
fn index(digits: &[u8]) -> Option<usize> {
    let push = |sum: usize, byte: &u8| {
        byte.is_ascii_digit().then(|| sum.saturating_mul(10).saturating_add((byte - b'0').into()))
    };
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}

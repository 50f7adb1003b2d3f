//! Detects a file's delimiter, by splitting its first rows with each candidate and scoring the
//! results.

use hedgerow_core::{Error, Result};
use hedgerow_support::limits;

use super::scanner::Scanner;
use crate::batch::Value;
use crate::io::text;
use crate::sources::hints::{HasHeader, SourceHints};
use crate::sources::preamble::{MAX_RECORDS, Preamble, Record};

/// The usual delimiters, in order of preference.
const DELIMITERS: [u8; 4] = *b",\t;|";
/// The sample is `TOP_LEN` bytes, extended to a line end, and at least `TOP_LINES` lines.
const TOP_LEN: usize = 1 << 18;
pub(super) const TOP_LINES: usize = 4;

/// The given or detected delimiter, and the first rows after any that are skipped.
pub(super) fn sample(text: &[u8], hints: &SourceHints<'_>) -> Result<(u8, Preamble)> {
    let options = &hints.options.text;
    let after_line = |at| text::next_line(text, text::line_end(text, at));
    let (mut at, mut line) = (0, 1);
    let declared = excel_delimiter(&text[..text::line_end(text, 0)]);
    let n_skipped = options.skip_rows.unwrap_or(0).max(declared.is_some().into());
    while at < text.len() && (line <= n_skipped || matches!(text[at], b'\n' | b'\r')) {
        (at, line) = (after_line(at), line + 1);
    }
    text::check_line_len(text::line_end(text, at) - at)
        .map_err(|cause| text::error_at(line, cause))?;
    let after_lines = (0..TOP_LINES).fold(at, |at, _| after_line(at));
    let top = &text[..after_lines.max(after_line(text.len().min(at + TOP_LEN)))];

    let names = hints.header_names();
    let sample = |delimiter| Ok((delimiter, records(top, (at, line), delimiter, &names)?));
    if let Some(delimiter) = options.delimiter.map(|given| check(given.0)).transpose()?.or(declared)
    {
        return sample(delimiter);
    }
    let occurs = |delimiter: &u8| memchr::memchr(*delimiter, &top[at..]).is_some();
    // All delimiters that never occur give one column, so it is enough to try one of them.
    let (present, absent): (Vec<u8>, Vec<u8>) = DELIMITERS.into_iter().partition(occurs);
    let usual = present.into_iter().chain(absent.into_iter().take(1));
    let mut best = sample(usual.clone().next().unwrap_or(DELIMITERS[0]))?;
    // Spaces and colons are common within fields too, so they need stronger evidence.
    let takes_colons =
        hints.options.is_numbers_only || (hints.is_request && hints.has_header == HasHeader::No);
    let unusual =
        [b' ', b':'].into_iter().filter(|mark| occurs(mark) && (*mark == b' ' || takes_colons));
    for delimiter in usual.skip(1).chain(unusual) {
        let other = sample(delimiter)?;
        let is_credible = DELIMITERS.contains(&delimiter)
            || other.1.is_plainly_a_table() && !best.1.is_one_column_of_values();
        if is_credible && other.1.score() > best.1.score() {
            best = other;
        }
    }
    Ok(best)
}

/// Summarises the first rows of `text` from the offset `start`, which is on `line`.
fn records(
    text: &[u8],
    (start, line): (usize, usize),
    delimiter: u8,
    names: &[&str],
) -> Result<Preamble> {
    let first_line = &text[start..text::line_end(text, start)];
    let n_delimiters = memchr::memchr_iter(delimiter, first_line).count();
    limits::check("columns", n_delimiters, limits::MAX_FEATURES)?;
    let mut scanner = Scanner::new(text, start, delimiter);
    let (mut records, mut follows_blank) = (Vec::new(), false);
    scanner.line = line;
    while scanner.at < text.len() && records.len() < MAX_RECORDS {
        if scanner.skip_blank_row().is_some() {
            follows_blank = true;
            continue;
        }
        let mut empty = Record::default();
        (empty.start, empty.line) = (scanner.at, scanner.line);
        empty.follows_blank = std::mem::take(&mut follows_blank);
        records.push(read_record(&mut scanner, empty, names).unwrap_or_else(|| {
            // A title may have a stray quote, and so may any line under the wrong delimiter.
            let end = text::line_end(text, empty.start);
            (scanner.at, scanner.line) = (text::next_line(text, end), empty.line + 1);
            empty.add(&Value::RawText(text[empty.start..end].into()), &[]);
            empty
        }));
    }
    Ok(Preamble { records, n_names: names.len() })
}

fn read_record(scanner: &mut Scanner<'_>, mut record: Record, names: &[&str]) -> Option<Record> {
    loop {
        record.add(&Value::RawText(scanner.field().ok()?.into()), names);
        if !scanner.next_field() {
            return Some(record);
        }
    }
}

/// The delimiter that a first line such as `sep=;` names.
fn excel_delimiter(line: &[u8]) -> Option<u8> {
    match line.strip_prefix(b"\"").unwrap_or(line).strip_prefix(b"sep=")? {
        [delimiter] | [delimiter, b'"'] => check(char::from(*delimiter)).ok(),
        _ => None,
    }
}

fn check(delimiter: char) -> Result<u8> {
    let is_mark = delimiter.is_ascii_punctuation() && !"\".+-".contains(delimiter);
    if is_mark || delimiter == '\t' || delimiter == ' ' {
        return Ok(delimiter as u8);
    }
    let expected = "a tab, a space, or an ASCII mark other than a quote, a point or a sign";
    Err(Error::param("--delimiter", format!("got {delimiter:?}; expected {expected}")))
}

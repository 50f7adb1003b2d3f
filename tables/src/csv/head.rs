//! The top of a delimited file: its delimiter, any title, and its header if it has one.

use hedgerow_core::{Error, Result, limits};

use super::sample::{Record, Sample};
use super::scanner::Scanner;
use crate::cell::{Cell, gap_or_word, is_value, quoted, trimmed};
use crate::columns::{Heading, is_positional};
use crate::reader::Request;
use crate::text::{self, Fault};

/// In order of preference.
const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];
/// The top is so many bytes, to the end of their line, and at least so many lines.
const TOP_LEN: usize = 1 << 18;
pub(super) const TOP_LINES: usize = 4;

pub(super) struct Head {
    pub(super) delimiter: u8,
    pub(super) heading: Heading,
    /// Where the rows start, and on which line.
    pub(super) rows_start: (usize, usize),
}

impl Head {
    pub(super) fn read(text: &[u8], request: Request<'_>) -> Result<Self> {
        let options = request.options;
        let sample = sample(text, request)?;
        let (delimiter, records) = (sample.delimiter, &sample.records[..]);
        let Some(top) = records.first() else {
            return Err(Error::data(match options.cells.n_skipped_rows {
                Some(n_rows @ 1..) => format!("it is empty after --skip-rows {n_rows}"),
                _ => "it is empty".to_owned(),
            }));
        };
        let expects_header =
            options.has_header.unwrap_or(!request.schema.is_some_and(is_positional));
        let records = match expects_header && options.cells.n_skipped_rows.is_none() {
            true => &records[sample.header()..],
            false => records,
        };
        let first = records[0];
        let (fields, after_first) = fields(text, first.start, delimiter)?;
        if !expects_header {
            let heading = Heading::unnamed(fields.len()).delimited_by(delimiter);
            return Ok(Self { delimiter, heading, rows_start: first.start });
        }
        let at_first_line = |problem| Fault { line: 0, problem }.into_error(first.start.1);
        if options.has_header.is_none() && !first.has_wanted_names {
            let next = records.get(1).and_then(|its| self::fields(text, its.start, delimiter).ok());
            check_is_no_data(&fields, &next.unwrap_or_default().0).map_err(at_first_line)?;
        }
        let names = names(fields, &first, records.get(1)).map_err(at_first_line)?;
        if first.start != top.start {
            let (title, line) =
                (&text[top.start.0..text::line_end(text, top.start.0)], first.start.1);
            options.warnings.warn(format!(
                "line {line} is taken for the header, and what is above it, from {}, is skipped; \
                 --skip-rows {} confirms that",
                quoted(title),
                line - 1
            ));
        }
        let heading = Heading::named(names).delimited_by(delimiter);
        Ok(Self { delimiter, heading, rows_start: after_first })
    }
}

/// Where the top of `text` ends, if it starts at `start`.
pub(super) fn top_end(text: &[u8], start: usize) -> usize {
    let after_line = |at| text::next_line(text, text::line_end(text, at));
    let after_lines = (0..TOP_LINES).fold(start, |at, _| after_line(at));
    after_lines.max(after_line(text.len().min(start + TOP_LEN)))
}

/// The first rows that are not skipped, parted by the delimiter that was named or that suits them.
fn sample(text: &[u8], request: Request<'_>) -> Result<Sample> {
    let options = &request.options.cells;
    let (mut at, mut line) = (text::start(text), 1);
    let excels = excels_delimiter(&text[at..text::line_end(text, at)]);
    let n_skipped = options.n_skipped_rows.unwrap_or(0).max(excels.is_some().into());
    while at < text.len() && (line <= n_skipped || matches!(text[at], b'\n' | b'\r')) {
        (at, line) = (text::next_line(text, text::line_end(text, at)), line + 1);
    }
    let first_line = &text[at..text::line_end(text, at)];
    text::check_line_len(first_line.len())
        .map_err(|problem| Fault { line: 0, problem }.into_error(line))?;

    let (top, wanted) = (&text[..top_end(text, at)], wanted_names(request));
    let sample = |delimiter| Sample::new(top, (at, line), delimiter, &wanted);
    if let Some(delimiter) = options.delimiter.map(check_delimiter).transpose()?.or(excels) {
        return Ok(sample(delimiter));
    }
    // Those that never occur all give one column, so one of them will do.
    let (present, absent): (Vec<u8>, Vec<u8>) =
        DELIMITERS.iter().partition(|&&delimiter| memchr::memchr(delimiter, &top[at..]).is_some());
    let samples = present.into_iter().chain(absent.into_iter().take(1)).map(sample);
    Ok(samples.rev().max_by_key(Sample::merit).unwrap_or_else(|| sample(DELIMITERS[0])))
}

/// The delimiter that a first line such as `sep=;` names.
fn excels_delimiter(line: &[u8]) -> Option<u8> {
    match line.strip_prefix(b"\"").unwrap_or(line).strip_prefix(b"sep=")? {
        [delimiter] | [delimiter, b'"'] => check_delimiter(char::from(*delimiter)).ok(),
        _ => None,
    }
}

fn check_delimiter(delimiter: char) -> Result<u8> {
    let is_mark = delimiter.is_ascii_punctuation() && !"\".+-".contains(delimiter);
    if is_mark || delimiter == '\t' || delimiter == ' ' {
        return Ok(delimiter as u8);
    }
    let expected = "a tab, a space, or an ASCII mark other than a quote, a point or a sign";
    Err(Error::param("--delimiter", format!("got {delimiter:?}; expected {expected}")))
}

/// Some of the names that the header must have.
fn wanted_names(request: Request<'_>) -> Vec<&str> {
    match request.schema.filter(|schema| !is_positional(schema)).and_then(|s| s.feature_names()) {
        Some(names) => names.iter().take(8).map(String::as_str).collect(),
        None => {
            let names = request.options.labels().map(|(_, name)| name);
            names.filter(|name| name.parse::<usize>().is_err()).collect()
        }
    }
}

type Fields = Vec<Vec<u8>>;

/// The fields of the row at `start`, and where the next starts.
fn fields(text: &[u8], start: (usize, usize), delimiter: u8) -> Result<(Fields, (usize, usize))> {
    let line = &text[start.0..text::line_end(text, start.0)];
    limits::check("columns", memchr::memchr_iter(delimiter, line).count(), limits::MAX_FEATURES)?;
    let (mut scanner, mut fields) = (Scanner::new(text, start.0, delimiter), Vec::new());
    loop {
        let field = scanner.field();
        let field = field.map_err(|problem| Fault { line: 0, problem }.into_error(start.1))?;
        fields.push(trimmed(field).to_vec());
        limits::check("columns", fields.len(), limits::MAX_FEATURES)?;
        if !scanner.next_field() {
            return Ok((fields, (scanner.at, start.1 + scanner.line)));
        }
    }
}

fn check_is_no_data(first: &Fields, second: &Fields) -> Result<(), String> {
    let is_name = |field: &[u8]| gap_or_word(field) == Cell::Word;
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

fn names(header: Fields, record: &Record, next: Option<&Record>) -> Result<Vec<String>, String> {
    let n_filled = header.iter().filter(|field| !field.is_empty()).count();
    let is_wide = header.len().max(next.map_or(0, |next| next.n_fields)) > 2;
    if !record.has_wanted_names && n_filled <= 1 && is_wide {
        return Err(format!(
            "it holds only {}, where the columns' names were expected; --skip-rows N skips a \
             title, and --no-header says that there are no names",
            quoted(header.concat())
        ));
    }
    if let [only] = &header[..]
        && !record.has_wanted_names
        && only.split(|&byte| byte == b' ').count() > 2
    {
        return Err(format!(
            "{} has no comma, tab, semicolon or pipe between columns; --delimiter names another \
             mark, or space, and --skip-rows N skips a title",
            quoted(only)
        ));
    }
    let name = |field| {
        String::from_utf8(field).map_err(|error| {
            format!("a column is named {}; save the file as UTF-8", quoted(error.as_bytes()))
        })
    };
    header.into_iter().map(name).collect()
}

//! The top of a delimited file: its delimiter, its width, and whether it has a header.

use hedgerow_core::{Error, Result, limits};

use super::scanner::Scanner;
use crate::cell::{Cell, classify, quoted};
use crate::columns::{Heading, is_positional};
use crate::reader::Request;
use crate::text::{self, Fault};

/// In order of preference.
const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];

pub(super) struct Head {
    pub(super) delimiter: u8,
    pub(super) heading: Heading,
    /// Where the rows start, and on which line.
    pub(super) rows_start: (usize, usize),
}

struct Record {
    fields: Vec<Vec<u8>>,
    line: usize,
}

impl Head {
    pub(super) fn read(text: &[u8], request: Request<'_>) -> Result<Self> {
        let start = text::start(text);
        let delimiter = delimiter(text)?;
        let mut scanner = Scanner::new(text, start, delimiter);
        let Some(first) = record(&mut scanner, text.len())? else {
            return Err(Error::data("it is empty"));
        };
        let after_first = (scanner.at, scanner.line + 1);
        let second = record(&mut scanner, text.len())?;
        let second = second.as_ref().map_or(&[][..], |record| &record.fields);

        let at_first_line = |problem| Fault { line: first.line, problem }.into_error(1);
        if !has_header(&first.fields, second, request).map_err(at_first_line)? {
            let heading = Heading::unnamed(first.fields.len());
            return Ok(Self { delimiter, heading, rows_start: (start, 1) });
        }
        let names = names(&first.fields, second).map_err(at_first_line)?;
        Ok(Self { delimiter, heading: Heading::named(names), rows_start: after_first })
    }
}

/// The delimiter that the first line has most of, outside quotes.
pub(super) fn delimiter(text: &[u8]) -> Result<u8> {
    let text = text[text::start(text)..].trim_ascii_start();
    let mut counts = [0; 256];
    let mut is_quoted = false;
    for (len, &byte) in text.iter().enumerate() {
        text::check_line_len(len).map_err(|problem| Fault { line: 0, problem }.into_error(1))?;
        match byte {
            b'"' => is_quoted = !is_quoted,
            _ if is_quoted => {}
            b'\n' | b'\r' => break,
            _ => counts[usize::from(byte)] += 1,
        }
    }
    let count = |delimiter: &u8| counts[usize::from(*delimiter)];
    let delimiter = DELIMITERS.into_iter().rev().max_by_key(count).unwrap_or(b',');
    limits::check("columns", count(&delimiter), limits::MAX_FEATURES)?;
    Ok(delimiter)
}

/// The next row that is not blank.
fn record(scanner: &mut Scanner<'_>, end: usize) -> Result<Option<Record>> {
    while scanner.at < end && scanner.skip_blank_line(false) {}
    let (line, mut fields) = (scanner.line, Vec::new());
    if scanner.at == end {
        return Ok(None);
    }
    loop {
        let field = scanner.field().map_err(|problem| Fault { line, problem }.into_error(1))?;
        fields.push(field.trim_ascii().to_vec());
        limits::check("columns", fields.len(), limits::MAX_FEATURES)?;
        if !scanner.next_field() {
            return Ok(Some(Record { fields, line }));
        }
    }
}

fn has_header(first: &[Vec<u8>], second: &[Vec<u8>], request: Request<'_>) -> Result<bool, String> {
    if let Some(has_header) = request.options.has_header {
        return Ok(has_header);
    }
    if request.schema.is_some_and(is_positional) {
        return Ok(false);
    }
    let is_number = |field: &[u8]| matches!(classify(field), Cell::Number(_));
    let names_numbers =
        first.iter().zip(second).any(|(name, x)| classify(name) == Cell::Word && is_number(x));
    let features = request.schema.and_then(|schema| schema.feature_names());
    let names_features = features.is_some_and(|names| {
        names.iter().take(8).all(|name| first.iter().any(|field| field == name.as_bytes()))
    });
    match first.iter().find(|field| is_number(field)) {
        Some(number) if !names_numbers && !names_features => Err(format!(
            "it holds {}, so it looks like data and not like a header; pass --no-header, or \
             --header if these are the columns' names",
            quoted(number)
        )),
        _ => Ok(true),
    }
}

fn names(header: &[Vec<u8>], next: &[Vec<u8>]) -> Result<Vec<String>, String> {
    let n_filled = |fields: &[Vec<u8>]| fields.iter().filter(|field| !field.is_empty()).count();
    if n_filled(header) <= 1 && header.len().max(next.len()) > 2 {
        return Err(format!(
            "it holds only {}, where the columns' names were expected; remove any title or \
             comment above the header",
            quoted(header.concat())
        ));
    }
    if let [only] = header
        && only.split(|&byte| byte == b' ').count() > 2
    {
        return Err(format!(
            "{} has no comma, tab, semicolon or pipe between columns; use one of those, and \
             remove any title or comment above the header",
            quoted(only)
        ));
    }
    let name = |field: &Vec<u8>| {
        String::from_utf8(field.clone())
            .map_err(|_| format!("a column is named {}; save the file as UTF-8", quoted(field)))
    };
    header.iter().map(name).collect()
}

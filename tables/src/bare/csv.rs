//! CSV with no header and no quotes.

use std::ops::Range;
use std::path::Path;

use hedgerow_core::Result;

use super::ragged::{Lead, Ragged};
use crate::cell::quoted;
use crate::rows::Block;
use crate::text::{self, Fault, Parsed};

/// The first of these that the first line has parts the fields.
const DELIMITERS: &[u8] = b",\t; :|";

pub(super) fn append(text: &[u8], file: &Path, table: &mut Ragged) -> Result<()> {
    let (text, lead) = (&text[text::start(text)..], table.lead);
    let top = text.trim_ascii_start();
    let first_line = top[..text::line_end(top, 0)].trim_ascii_end();
    let delimiter = *DELIMITERS.iter().find(|mark| first_line.contains(mark)).unwrap_or(&b',');
    let parse = |chunk| parse_chunk(text, chunk, delimiter, lead);
    let mut blocks = Vec::new();
    for ((block, rows), first_line) in text::parse_chunks(text, (0, 1), text::CHUNK_LEN, parse)? {
        blocks.push(block.starting_at(first_line));
        table.extend(rows);
    }
    table.place(file, "line", blocks)
}

fn parse_chunk(
    text: &[u8],
    chunk: Range<usize>,
    delimiter: u8,
    lead: Lead,
) -> Result<Parsed<(Block, Ragged)>, Fault> {
    let (mut block, mut rows) = (Block::new(Vec::new()), Ragged::new(lead));
    let (mut at, mut line) = (chunk.start, 0);
    while at < chunk.end {
        let (end, fault) = (text::line_end(text, at), |problem| Fault { line, problem });
        text::check_line_len(end - at).map_err(fault)?;
        if !text[at..end].trim_ascii().is_empty() {
            parse_line(&text[at..end], delimiter, &mut rows).map_err(fault)?;
            block.add_rows(1, line);
        }
        (at, line) = (text::next_line(text, end), line + 1);
    }
    Ok(Parsed { rows: (block, rows), end: at, n_lines: line })
}

fn parse_line(line: &[u8], delimiter: u8, rows: &mut Ragged) -> Result<(), String> {
    let line = if delimiter == b' ' { line.trim_ascii() } else { line };
    let mut values = line.split(|&byte| byte == delimiter).enumerate().map(value);
    let mut required = |what| {
        let value = values.next().transpose()?.filter(|value| !value.is_nan());
        value.ok_or_else(|| format!("it has no {what}"))
    };
    if rows.lead != Lead::Nothing {
        rows.labels.push(required("label")?);
    }
    if rows.lead == Lead::LabelAndWeight {
        rows.weights.push(required("weight")?);
    }
    for value in values {
        rows.values.push(value?);
    }
    rows.end_dense_row();
    Ok(())
}

fn value((column, field): (usize, &[u8])) -> Result<f32, String> {
    let refusal =
        |expected| format!("column {column} holds {}; expected {expected}", quoted(field));
    // Through `f64`, so that a number is rounded as every other reader rounds it.
    match fast_float2::parse::<f64, _>(field.trim_ascii()).map(|number| number as f32) {
        Ok(number) if number.is_infinite() => Err(refusal("a finite number")),
        Ok(number) => Ok(number),
        Err(_) if field.trim_ascii().is_empty() => Ok(f32::NAN),
        Err(_) => Err(refusal("a number or nothing, with no header, text or quotes")),
    }
}

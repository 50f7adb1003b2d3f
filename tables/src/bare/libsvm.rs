//! LIBSVM that is known to be that, and has no side files.

use std::path::Path;

use hedgerow_core::{Dataset, Result, Warnings};

use super::content;
use super::ragged::Ragged;
use crate::TableReader;
use crate::container::Part;
use crate::libsvm::{self, parse_entry, repeated, split_entry, tokens};
use crate::rows::Block;
use crate::text::{self, Fault};

pub(super) fn read_labelled(parts: &[Part], warnings: &Warnings) -> Result<Dataset<'static>> {
    let read = |part| {
        let mut text = content(part)?;
        check_top(&text).map_err(|error| error.in_file(&part.name))?;
        if let n_empty @ 1.. = blank_empty_entries(&mut text) {
            let name = part.name.display();
            warnings.warn(format!("{name}: entries with no value are read as missing: {n_empty}"));
        }
        Ok((part, text))
    };
    let files = parts.iter().map(read).collect::<Result<_>>()?;
    libsvm::read(files, &[], TableReader::new().warnings(warnings.clone()).for_training())
}

/// Overwrites entries such as `8:` with spaces, and counts them. AWS's own sample data has one.
fn blank_empty_entries(text: &mut [u8]) -> usize {
    let is_last = |&colon: &usize| text.get(colon + 1).is_none_or(u8::is_ascii_whitespace);
    let entry = |colon: usize| {
        let before = text[..colon].iter().rposition(|byte| !byte.is_ascii_digit())?;
        (before + 1 < colon && matches!(text[before], b' ' | b'\t')).then_some(before + 1..=colon)
    };
    let entries: Vec<_> =
        memchr::memchr_iter(b':', text).filter(is_last).filter_map(entry).collect();
    entries.iter().for_each(|entry| text[entry.clone()].fill(b' '));
    entries.len()
}

/// Refuses a file that is plainly in another format, which is the usual mistake.
fn check_top(text: &[u8]) -> Result<()> {
    const N_LINES: usize = 10;
    const N_QUOTED: usize = 50;
    let is_number = |text: &[u8]| fast_float2::parse::<f64, _>(text).is_ok();
    for (line_idx, line) in lines(text).enumerate().take(N_LINES) {
        let mut tokens = tokens(line);
        let has_label = tokens.next().is_none_or(|first| match split_entry(first) {
            Some((label, weight)) => is_number(label) && is_number(weight),
            None => is_number(first),
        });
        if !has_label || tokens.any(|token| split_entry(token).is_none()) {
            let start = String::from_utf8_lossy(&line[..line.len().min(4 * N_QUOTED)]);
            let start: String = start.chars().take(N_QUOTED).collect();
            let problem = format!("{start:?} is not LIBSVM, which is `label index:value ...`");
            return Err(Fault { line: line_idx, problem }.into_error(1));
        }
    }
    Ok(())
}

/// A line with no entries is a row too. A blank one is not.
pub(super) fn append_unlabelled(text: &[u8], file: &Path, table: &mut Ragged) -> Result<()> {
    let (mut block, mut indices) = (Block::new(Vec::new()), Vec::new());
    for (line_idx, line) in
        lines(text).enumerate().filter(|(_, line)| tokens(line).next().is_some())
    {
        let fault = |problem| Fault { line: line_idx, problem }.into_error(1);
        indices.clear();
        for token in tokens(line).filter(|token| !is_label_or_query(token)) {
            let (index, value) = parse_entry(token).map_err(fault)?;
            indices.push(index);
            table.values.push(value as f32);
        }
        if let Some(index) = repeated(&indices) {
            return Err(fault(format!("it has the index {index} twice; keep one")));
        }
        table.end_sparse_row(&indices, indices.iter().max().map_or(0, |&last| last as usize + 1));
        block.add_rows(1, line_idx + 1);
    }
    table.place(file, "line", vec![block])
}

/// Other text with no colon is refused, since a line of CSV would otherwise be a row of nothing.
fn is_label_or_query(token: &[u8]) -> bool {
    token.starts_with(b"qid:") || fast_float2::parse::<f64, _>(token).is_ok()
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = text::start(text);
    std::iter::from_fn(move || {
        let (start, end) = (at, text::line_end(text, at));
        at = text::next_line(text, end);
        (start < text.len()).then(|| &text[start..end])
    })
}

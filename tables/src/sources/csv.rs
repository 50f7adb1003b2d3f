//! Delimited text: CSV as in RFC 4180, and the same with tabs, semicolons, pipes or spaces.

mod blanks;
mod delimiter;
mod offsets;
mod scanner;

use hedgerow_core::{Result, Warnings};
use hedgerow_support::limits;

use super::hints::{HasHeader, SourceHints};
use crate::batch::{Batch, Header, Source};
use crate::cell::trimmed;
use crate::io::{TextWindow, text};
use blanks::BlankLines;
use offsets::{FieldOffsets, Layout};
use scanner::Scanner;

/// A chunk has at least this many bytes for each column, so that a wide table's chunks have enough
/// rows to pay for their overhead. `MAX_CHUNK_LEN` keeps offsets within 32 bits.
const CHUNK_LEN_PER_COLUMN: usize = 2048;
const MAX_CHUNK_LEN: usize = 1 << 28;

struct Csv {
    text: TextWindow,
    header: Header,
    layout: Layout,
    chunk_len: usize,
    /// The field offsets that the latest batches borrow.
    chunks: Vec<FieldOffsets>,
    blanks: BlankLines,
    warnings: Warnings,
}

pub(super) fn open(mut text: TextWindow, hints: &SourceHints<'_>) -> Result<Box<dyn Source>> {
    // Buffer enough lines for the header and the rows under it, however long they are.
    let n_skipped = hints.options.text.skip_rows.unwrap_or(0);
    let top = text.top(n_skipped.saturating_add(2 * delimiter::TOP_LINES))?;
    let (header, layout, rows_start) = match plain_width(top, hints) {
        Some(n_columns) => (Header::unnamed(n_columns, "line"), (b',', n_columns), 0),
        None => read_header(top, hints)?,
    };
    text.skip(rows_start);
    let ((delimiter, max_fields), n_columns) = (layout, header.fields.len());
    limits::check("columns", n_columns, limits::MAX_FEATURES)?;
    Ok(Box::new(Csv {
        text,
        header: Header { delimiter: Some(delimiter), ..header },
        layout: Layout { delimiter, n_columns, max_fields, keeps_empty_rows: hints.is_prediction },
        chunk_len: (n_columns * CHUNK_LEN_PER_COLUMN).clamp(text::CHUNK_LEN, MAX_CHUNK_LEN),
        chunks: Vec::new(),
        blanks: BlankLines::default(),
        warnings: hints.warnings.clone(),
    }))
}

/// The number of fields in a request whose first line is plain numbers between commas. Such a
/// request skips layout detection, which would take longer than scoring it.
fn plain_width(top: &[u8], hints: &SourceHints<'_>) -> Option<usize> {
    let (options, line) = (&hints.options.text, &top[..text::line_end(top, 0)]);
    let is_plain = hints.is_request
        && matches!(hints.has_header, HasHeader::No | HasHeader::IfNamed)
        && (options.delimiter.is_none() && options.skip_rows.is_none())
        && line.iter().any(|&byte| byte.is_ascii_digit() || byte == b',')
        && line.iter().all(|byte| matches!(byte, b'+'..=b'.' | b'0'..=b'9' | b'e' | b'E'));
    let n_columns = memchr::memchr_iter(b',', line).count() + 1;
    (is_plain && n_columns <= limits::MAX_FEATURES).then_some(n_columns)
}

/// Returns the header, the delimiter with the number of fields in the first row, and the offset of
/// the data rows.
fn read_header(top: &[u8], hints: &SourceHints<'_>) -> Result<(Header, (u8, usize), usize)> {
    let (delimiter, sample) = delimiter::sample(top, hints)?;
    let row = |start, line| {
        fields(top, start, delimiter).map_err(|problem| text::error_at(line, problem))
    };
    let (header, record) =
        sample.header(|record| Ok(row(record.start, record.line)?.0), "line", hints)?;
    let first = record.unwrap_or(sample.records[0]);
    let (fields, end) = row(first.start, first.line)?;
    Ok((header, (delimiter, fields.len()), if record.is_some() { end } else { first.start }))
}

/// The fields of the row at `start`, and the offset of the next row.
fn fields(text: &[u8], start: usize, delimiter: u8) -> Result<(Vec<Vec<u8>>, usize), String> {
    let (mut scanner, mut fields) = (Scanner::new(text, start, delimiter), Vec::new());
    loop {
        fields.push(trimmed(scanner.field()?).to_vec());
        if !scanner.next_field() {
            return Ok((fields, scanner.at));
        }
    }
}

impl Source for Csv {
    fn header(&self) -> &Header {
        &self.header
    }

    fn next_batches(&mut self, positions: &[usize], max_rows: usize) -> Result<Vec<Batch<'_>>> {
        let Self { text, layout, chunk_len, chunks, blanks, warnings, .. } = self;
        chunks.clear();
        let rows = (max_rows, Some(layout.delimiter));
        let mut first_lines = Vec::new();
        for (offsets, line) in
            text.parse_rows(rows, *chunk_len, |text, chunk| layout.scan(text, chunk))?
        {
            blanks.append(offsets.blanks, line);
            chunks.push(offsets);
            first_lines.push(line);
        }
        if chunks.is_empty() && layout.keeps_empty_rows {
            blanks.warn(warnings);
        }
        let text = text.text();
        let batches = chunks.iter().zip(first_lines).map(|(offsets, first_line)| {
            let columns = positions.iter().map(|&position| offsets.column(text, position));
            Batch::new(columns, offsets.lines.clone().starting_at(first_line))
        });
        Ok(batches.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row's line and second field, when the text is cut about every `chunk_len` bytes.
    fn rows_of(text: &str, chunk_len: usize) -> Vec<(usize, Vec<u8>)> {
        let mut csv = Csv {
            text: TextWindow::whole(text.to_owned().into()),
            header: Header::unnamed(2, "line"),
            layout: Layout {
                delimiter: b',',
                n_columns: 2,
                max_fields: 2,
                keeps_empty_rows: false,
            },
            chunk_len,
            chunks: Vec::new(),
            blanks: BlankLines::default(),
            warnings: Warnings::silent(),
        };
        let mut rows = Vec::new();
        while let batches @ [_, ..] = &csv.next_batches(&[1], usize::MAX).unwrap()[..] {
            for Batch { columns, rows: range, lines, .. } in batches {
                let row = |row| (lines.line(row), columns[0].get(row).to_text().into_owned());
                rows.extend(range.clone().map(row));
            }
        }
        rows
    }

    #[test]
    fn quotes_and_line_numbers_survive_a_cut_at_any_place() {
        let text = "1,\"a\n2,b\n3,\"\"c\"\"\"\r\n\r\n4,5\" disk\r,\n5, \"x,\r\ny\" \n6,\"\n\"\"z\"";
        let expected = [(1, "a\n2,b\n3,\"c\""), (5, "5\" disk"), (7, "x,\r\ny"), (9, "\"z")]
            .map(|(line, string)| (line, string.as_bytes().to_vec()));
        for chunk_len in 1..=text.len() {
            assert_eq!(rows_of(text, chunk_len), expected, "chunks of {chunk_len}");
        }
    }

    #[test]
    fn ordinary_rows_keep_their_order_among_the_others() {
        let key = hedgerow_core::random::RandomKey::new(3);
        let (mut text, mut expected, mut line) = (String::new(), Vec::new(), 1);
        for row in 0..3000 {
            let (first, string) = ("9".repeat(key.child(0).below(row, 140)), format!("w{row}"));
            let (written, n_lines) = match key.below(row, 1 + row as usize / 10) {
                0 => (format!("{first},\"{string}\"\n"), 1),
                1 => (format!("{first},{string},\n"), 1),
                2 => (format!("{first}, {string} \r\n,\n"), 2),
                _ => (format!("{first},{string}\n"), 1),
            };
            text += &written;
            expected.push((line, string.into_bytes()));
            line += n_lines;
        }
        assert!(rows_of(&text, text.len()) == expected && rows_of(&text, 1000) == expected);
    }
}

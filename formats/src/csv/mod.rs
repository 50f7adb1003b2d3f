//! Delimited text: CSV as in RFC 4180, and the same with tabs, semicolons or pipes.

mod head;
mod scanner;

use std::ops::Range;

use hedgerow_core::Result;

use crate::batches::Feed;
use crate::columns::{Column, Heading};
use crate::dense::Source;
use crate::piece::{Kind, Piece};
use crate::reader::Request;
use crate::rows::Block;
use crate::text::{self, Fault, Parsed};
use crate::text_stream::TextStream;
use head::Head;
use scanner::Scanner;

/// A chunk has at least this many bytes for each column, so that a wide table's pieces hold enough
/// rows to be worth their upkeep.
const CHUNK_LEN_PER_COLUMN: usize = 2048;

struct CsvFile {
    text: Vec<u8>,
    head: Head,
    chunk_len: usize,
    /// A spreadsheet writes a blank row as `,,,`. It has no label, but it can have a prediction,
    /// and must, for the output to line up with the input.
    skips_empty_rows: bool,
}

pub(crate) fn open(text: Vec<u8>, request: Request<'_>) -> Result<Box<dyn Source>> {
    Ok(Box::new(CsvFile::new(text, request)?))
}

/// A file whose text is one batch after another.
struct CsvFeed {
    file: CsvFile,
    stream: TextStream,
}

pub(crate) fn feed(mut stream: TextStream, request: Request<'_>) -> Result<Box<dyn Feed>> {
    // Whether the first row is a header may depend on the second.
    let delimiter = head::delimiter(stream.unread())?;
    let len = stream.measure_rows([2, usize::MAX], Some(delimiter))?;
    let file = CsvFile::new(stream.unread()[..len].to_vec(), request)?;
    stream.pass(file.head.rows_start.0);
    Ok(Box::new(CsvFeed { file, stream }))
}

impl Feed for CsvFeed {
    fn heading(&self) -> &Heading {
        self.file.heading()
    }

    fn unit(&self) -> &'static str {
        self.file.unit()
    }

    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>> {
        let len = self.stream.measure_rows([1, max_rows], Some(self.file.head.delimiter))?;
        let (text, first_line) = self.stream.pass(len);
        text.clone_into(&mut self.file.text);
        self.file.head.rows_start = (0, first_line);
        self.file.read(columns)
    }

    fn is_at_end(&self) -> bool {
        self.stream.is_at_end()
    }
}

impl Source for CsvFile {
    fn heading(&self) -> &Heading {
        &self.head.heading
    }

    fn unit(&self) -> &'static str {
        "line"
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        let mut slots = vec![None; self.heading().n_columns()];
        columns.iter().enumerate().for_each(|(slot, column)| slots[column.position] = Some(slot));
        let parse = |chunk| self.parse(chunk, columns, &slots);
        let chunks = text::parse_chunks(&self.text, self.head.rows_start, self.chunk_len, parse)?;
        Ok(chunks.into_iter().map(|(block, first_line)| block.starting_at(first_line)).collect())
    }
}

impl CsvFile {
    fn new(text: Vec<u8>, request: Request<'_>) -> Result<Self> {
        let head = Head::read(&text, request)?;
        let chunk_len = text::CHUNK_LEN.max(head.heading.n_columns() * CHUNK_LEN_PER_COLUMN);
        Ok(Self { text, head, chunk_len, skips_empty_rows: request.needs_labels() })
    }

    /// Parses the rows that start in `chunk`. `slots` has the piece for each of the file's columns.
    fn parse(
        &self,
        chunk: Range<usize>,
        columns: &[Column<'_>],
        slots: &[Option<usize>],
    ) -> Result<Parsed<Block>, Fault> {
        let n_lines = memchr::memchr_iter(b'\n', &self.text[chunk.clone()]).count() + 1;
        let n_rows = n_lines.min(chunk.len() / slots.len() + 1);
        let mut block = Block::new(columns.iter().map(|c| Piece::new(c.kind, n_rows)).collect());
        let mut scanner = Scanner::new(&self.text, chunk.start, self.head.delimiter);
        while scanner.at < chunk.end {
            if !scanner.skip_blank_line(self.skips_empty_rows) {
                let line = scanner.line;
                parse_row(&mut scanner, slots, &mut block.pieces)
                    .map_err(|problem| Fault { line, problem })?;
                block.add_rows(1, line);
            }
        }
        Ok(Parsed { rows: block, end: scanner.at, n_lines: scanner.line })
    }
}

#[inline]
fn parse_row(
    scanner: &mut Scanner<'_>,
    slots: &[Option<usize>],
    pieces: &mut [Piece],
) -> Result<(), String> {
    let (start, mut n_fields) = (scanner.at, 0);
    loop {
        if let Some(&Some(slot)) = slots.get(n_fields) {
            let piece = &mut pieces[slot];
            let number = if piece.kind == Kind::Text { None } else { scanner.number() };
            match number {
                Some(number) => piece.push_number(number),
                None => piece.push_text(scanner.field()?),
            }
        } else {
            scanner.field()?;
        }
        n_fields += 1;
        if !scanner.next_field() {
            break;
        }
    }
    let n_columns = slots.len();
    if n_fields != n_columns {
        let advice = match n_fields > n_columns {
            true => "put quotes round text that holds the delimiter, and remove any title",
            false => "complete the row, or remove it if it is a note or was cut short",
        };
        return Err(format!(
            "it has {n_fields} fields, but the first line has {n_columns}; {advice}"
        ));
    }
    text::check_line_len(scanner.at - start)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::columns::Role;
    use crate::rows::Rows;

    /// Each row's place and word, when the text is cut about every `chunk_len` bytes.
    fn rows_of(text: &str, chunk_len: usize) -> Vec<(String, Vec<u8>)> {
        let head = Head { delimiter: b',', heading: Heading::unnamed(2), rows_start: (0, 1) };
        let file = CsvFile { text: text.into(), head, chunk_len, skips_empty_rows: true };
        let name = String::new();
        let column =
            Column { position: 1, name, role: Role::Feature, kind: Kind::Text, known: &[] };
        let mut rows = Rows::default();
        rows.push_file("t".as_ref(), "line", file.read(&[column]).unwrap()).unwrap();
        let mut words: Vec<_> = rows.words(0).collect();
        words.sort_unstable();
        words.into_iter().map(|(row, word)| (rows.places.name(row), word.to_vec())).collect()
    }

    #[test]
    fn quotes_and_line_numbers_survive_a_cut_at_any_place() {
        let text = "1,\"a\n2,b\n3,\"\"c\"\"\"\r\n\r\n4,5\" disk\r,\n5, \"x,\r\ny\" \n6,\"\n\"\"z\"";
        let expected = [(1, "a\n2,b\n3,\"c\""), (5, "5\" disk"), (7, "x,\r\ny"), (9, "\"z")]
            .map(|(line, word)| (format!("t: line {line}"), word.as_bytes().to_vec()));
        for chunk_len in 1..=text.len() {
            assert_eq!(rows_of(text, chunk_len), expected, "chunks of {chunk_len}");
        }
    }
}

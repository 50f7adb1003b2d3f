//! Delimited text: CSV as in RFC 4180, and the same with tabs, semicolons or pipes.

mod grid;
mod head;
mod oddities;
mod rows;
mod sample;
mod scanner;

use hedgerow_core::{Result, Warnings};

use crate::batches::Feed;
use crate::cell::Notation;
use crate::column_type::{Summary, settle, warn_of_other_units};
use crate::columns::{Column, Heading};
use crate::dense::Source;
use crate::reader::Request;
use crate::rows::Block;
use crate::text;
use crate::text_stream::TextStream;
use head::Head;
use oddities::{Blanks, Tail};
use rows::RowParser;

/// A chunk has at least this many bytes for each column, so that a wide table's pieces hold enough
/// rows to be worth their upkeep.
const CHUNK_LEN_PER_COLUMN: usize = 2048;

/// How to read the rows of one file.
struct Layout {
    head: Head,
    chunk_len: usize,
    /// Only for prediction.
    notations: Option<Vec<Notation>>,
    warnings: Warnings,
}

struct CsvFile {
    text: Vec<u8>,
    layout: Layout,
}

/// A file whose text is one batch after another.
struct CsvFeed {
    stream: TextStream,
    layout: Layout,
    notations: Vec<Notation>,
    blanks: Blanks,
    tail: Tail,
}

pub(crate) fn open(text: Vec<u8>, request: Request<'_>) -> Result<Box<dyn Source>> {
    let layout = Layout::new(&text, request)?;
    if request.needs_labels() {
        let Head { delimiter, rows_start, .. } = layout.head;
        oddities::warn_of_totals(&text[rows_start.0..], delimiter, &layout.warnings);
    }
    Ok(Box::new(CsvFile { text, layout }))
}

pub(crate) fn feed(mut stream: TextStream, request: Request<'_>) -> Result<Box<dyn Feed>> {
    // Enough for the header and the rows under it, however long they are.
    let n_skipped = request.options.cells.n_skipped_rows.unwrap_or(0);
    let n_lines = n_skipped.saturating_add(2 * head::TOP_LINES);
    let len = stream.measure_rows([n_lines, usize::MAX], None)?;
    let layout = Layout::new(&stream.unread()[..len], request)?;
    stream.pass(layout.head.rows_start.0);
    let (notations, blanks, tail) = Default::default();
    Ok(Box::new(CsvFeed { stream, layout, notations, blanks, tail }))
}

impl Source for CsvFile {
    fn heading(&self) -> &Heading {
        &self.layout.head.heading
    }

    fn unit(&self) -> &'static str {
        "line"
    }

    fn read(&self, columns: &[Column<'_>]) -> Result<Vec<Block>> {
        self.read_in(columns, &[])
    }

    fn read_in(&self, columns: &[Column<'_>], notations: &[Notation]) -> Result<Vec<Block>> {
        let Self { text, layout } = self;
        let mut blanks = Blanks::default();
        let blocks = layout.parse(text, layout.head.rows_start, columns, notations, &mut blanks)?;
        if layout.notations.is_some() {
            blanks.warn(&layout.warnings);
        }
        Ok(blocks)
    }
}

impl Feed for CsvFeed {
    fn heading(&self) -> &Heading {
        &self.layout.head.heading
    }

    fn unit(&self) -> &'static str {
        "line"
    }

    fn use_notations(&mut self, notations: Vec<Notation>) {
        self.notations = notations;
    }

    fn next_blocks(&mut self, columns: &[Column<'_>], max_rows: usize) -> Result<Vec<Block>> {
        let Self { stream, layout, notations, blanks, tail } = self;
        let len = stream.measure_rows([1, max_rows], Some(layout.head.delimiter))?;
        let (text, first_line) = stream.pass(len);
        let blocks = layout.parse(text, (0, first_line), columns, notations, blanks)?;
        let is_labelled = layout.notations.is_none();
        if is_labelled {
            tail.push(text);
        }
        match stream.is_at_end() {
            true if is_labelled => tail.warn(layout.head.delimiter, &layout.warnings),
            true => blanks.warn(&layout.warnings),
            false => {}
        }
        Ok(blocks)
    }

    fn is_at_end(&self) -> bool {
        self.stream.is_at_end()
    }
}

impl Layout {
    fn new(text: &[u8], request: Request<'_>) -> Result<Self> {
        let head = Head::read(text, request)?;
        let chunk_len = text::CHUNK_LEN.max(head.heading.n_columns() * CHUNK_LEN_PER_COLUMN);
        let for_prediction = (!request.needs_labels()).then(|| settle_by_top(text, &head, request));
        let (notations, warnings) = (for_prediction.transpose()?, request.options.warnings.clone());
        Ok(Self { head, chunk_len, notations, warnings })
    }

    /// The rows of `text` from `start`, in the layout's own notations if it has any.
    fn parse(
        &self,
        text: &[u8],
        start: (usize, usize),
        columns: &[Column<'_>],
        notations: &[Notation],
        blanks: &mut Blanks,
    ) -> Result<Vec<Block>> {
        let file = (&self.head.heading, self.head.delimiter);
        let notations = self.notations.as_deref().unwrap_or(notations);
        let parser = RowParser::new(file, columns, notations, self.notations.is_some());
        let chunks =
            text::parse_chunks(text, start, self.chunk_len, |its| parser.parse(text, its))?;
        let place = |((block, more), first_line): ((Block, Blanks), usize)| {
            blanks.append(more, first_line);
            block.starting_at(first_line)
        };
        Ok(chunks.into_iter().map(place).collect())
    }
}

/// The notations for prediction. A batch cannot wait for the file's last row, so they come from the
/// model and the first rows, whether or not the file is read in batches.
fn settle_by_top(text: &[u8], head: &Head, request: Request<'_>) -> Result<Vec<Notation>> {
    let columns = head.heading.choose(request)?;
    let settle = |summaries: &[Summary]| settle(&columns, summaries, &[head.delimiter], request);
    let as_trained = settle(&vec![Summary::default(); columns.len()]);
    let parser = RowParser::new((&head.heading, head.delimiter), &columns, &as_trained, true);
    let (at, line) = head.rows_start;
    let top =
        parser.parse(text, at..head::top_end(text, at)).map_err(|its| its.into_error(line))?;
    let summaries: Vec<_> = top.rows.0.pieces.iter().map(|its| Summary::of([its])).collect();
    let notations = settle(&summaries);
    warn_of_other_units(&columns, &notations, request);
    Ok(notations)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::columns::Role;
    use crate::piece::Kind;
    use crate::rows::Rows;

    /// Each row's place and word, when the text is cut about every `chunk_len` bytes.
    fn rows_of(text: &str, chunk_len: usize) -> Vec<(String, Vec<u8>)> {
        let head = Head { delimiter: b',', heading: Heading::unnamed(2), rows_start: (0, 1) };
        let layout = Layout { head, chunk_len, notations: None, warnings: Warnings::silent() };
        let file = CsvFile { text: text.into(), layout };
        let name = String::new();
        let column = Column {
            position: 1,
            name,
            role: Role::Feature,
            kind: Kind::Text,
            known: [][..].into(),
        };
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

    #[test]
    fn ordinary_rows_keep_their_order_among_the_others() {
        let key = hedgerow_core::random::RandomKey::new(3);
        let (mut text, mut expected, mut line) = (String::new(), Vec::new(), 1);
        for row in 0..3000 {
            let (first, word) = ("9".repeat(key.child(0).below(row, 140)), format!("w{row}"));
            let (written, n_lines) = match key.below(row, 1 + row as usize / 10) {
                0 => (format!("{first},\"{word}\"\n"), 1),
                1 => (format!("{first},{word},\n"), 1),
                2 => (format!("{first}, {word} \r\n,\n"), 2),
                _ => (format!("{first},{word}\n"), 1),
            };
            text += &written;
            expected.push((format!("t: line {line}"), word.into_bytes()));
            line += n_lines;
        }
        assert!(rows_of(&text, text.len()) == expected && rows_of(&text, 1000) == expected);
    }
}

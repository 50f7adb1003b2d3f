//! From lines of LIBSVM to their labels and entries.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hedgerow_core::data::Narrowing;
use hedgerow_core::{Result, limits};

use crate::cell::{Cell, classify, quoted};
use crate::piece::{Kind, Piece};
use crate::rows::{Block, Rows};
use crate::text::{self, Fault, Parsed};

const QID: &[u8] = b"qid:";
const LABEL: &str = "a label, or label:weight (any number will do for prediction)";

/// Whole lines of a file.
pub(super) struct Text<'a> {
    pub(super) path: &'a Path,
    pub(super) bytes: &'a [u8],
    pub(super) first_line: usize,
}

pub(super) struct Parser {
    label_kind: Kind,
    /// Whether `3:nan` must be stored, because to leave it out would make it zero.
    keeps_gaps: bool,
    /// Both in ascending order.
    ignored: Vec<u32>,
    watched: Vec<u32>,
}

#[derive(Default)]
pub(super) struct Entries {
    pub(super) row_ends: Vec<usize>,
    pub(super) indices: Vec<u32>,
    pub(super) values: Vec<f32>,
    pub(super) n_features: usize,
    /// The rows that name their query, and its id.
    pub(super) query_ids: Vec<(usize, u64)>,
    /// The rows that have a weight after their label, and that weight.
    pub(super) weights: Vec<(usize, f32)>,
    /// The rows in each text.
    pub(super) text_sizes: Vec<usize>,
    /// The columns that are watched, or that hold a value which `f32` may not do justice to.
    pub(super) extremes: BTreeMap<u32, Narrowing>,
}

impl Entries {
    fn append(&mut self, other: Self) {
        let n_rows = self.row_ends.len();
        self.query_ids.extend(other.query_ids.iter().map(|&(row, id)| (n_rows + row, id)));
        self.weights.extend(other.weights.iter().map(|&(row, weight)| (n_rows + row, weight)));
        self.row_ends.extend(other.row_ends.iter().map(|end| self.values.len() + end));
        self.indices.extend(other.indices);
        self.values.extend(other.values);
        self.n_features = self.n_features.max(other.n_features);
        for (index, narrowing) in other.extremes {
            self.extremes.entry(index).or_default().merge(&narrowing);
        }
    }
}

impl Parser {
    pub(super) fn new(label_kind: Kind, ignored: Vec<u32>, keeps_gaps: bool) -> Self {
        Self { label_kind, keeps_gaps, ignored, watched: Vec::new() }
    }

    /// Parses `texts`, and again if that shows more columns to need watching: a summary of every
    /// column would cost more than the values.
    pub(super) fn parse(&mut self, texts: &[Text<'_>]) -> Result<(Rows, Entries)> {
        loop {
            let (rows, entries) = self.parse_once(texts)?;
            let is_new = |index: &u32| self.watched.binary_search(index).is_err();
            let unwatched: Vec<u32> = entries.extremes.keys().copied().filter(is_new).collect();
            if unwatched.is_empty() {
                return Ok((rows, entries));
            }
            self.watched.extend(unwatched);
            self.watched.sort_unstable();
        }
    }

    fn parse_once(&self, texts: &[Text<'_>]) -> Result<(Rows, Entries)> {
        let (mut rows, mut entries) = (Rows::default(), Entries::default());
        for &Text { path, bytes, first_line } in texts {
            let parse = |chunk| self.parse_chunk(bytes, chunk);
            let chunks = text::parse_chunks(bytes, (0, first_line), text::CHUNK_LEN, parse);
            let mut blocks = Vec::new();
            for ((block, more), first_line) in chunks.map_err(|error| error.in_file(path))? {
                blocks.push(block.starting_at(first_line));
                entries.append(more);
            }
            entries.text_sizes.push(blocks.iter().map(|block| block.n_rows).sum());
            rows.push_file(path, "line", blocks)?;
        }
        Ok((rows, entries))
    }

    fn parse_chunk(
        &self,
        text: &[u8],
        chunk: Range<usize>,
    ) -> Result<Parsed<(Block, Entries)>, Fault> {
        let mut block = Block::new(vec![Piece::new(self.label_kind, 0)]);
        let mut entries = Entries::default();
        let (mut at, mut line) = (chunk.start, 0);
        while at < chunk.end {
            let end = text::line_end(text, at);
            let fault = |problem| Fault { line, problem };
            text::check_line_len(end - at).map_err(fault)?;
            if let Some(label) = self.parse_line(&text[at..end], &mut entries).map_err(fault)? {
                block.pieces[0].push_text(label);
                block.add_rows(1, line);
            }
            (at, line) = (text::next_line(text, end), line + 1);
        }
        Ok(Parsed { rows: (block, entries), end: at, n_lines: line })
    }

    /// Adds a line's entries and returns its label, unless it is blank.
    fn parse_line<'t>(
        &self,
        line: &'t [u8],
        entries: &mut Entries,
    ) -> Result<Option<&'t [u8]>, String> {
        let mut tokens = tokens(line).peekable();
        let Some(label) = tokens.next() else { return Ok(None) };
        let label = match split_entry(label) {
            Some((own, weight)) => {
                let weight = fast_float2::parse::<f64, _>(weight).ok().filter(|_| own != b"qid");
                let problem = || format!("it starts with {}; expected {LABEL}", quoted(label));
                entries.weights.push((entries.row_ends.len(), weight.ok_or_else(problem)? as f32));
                own
            }
            None => label,
        };
        if let Some(token) = tokens.next_if(|token| token.starts_with(QID)) {
            let id = str::from_utf8(&token[QID.len()..]).ok().and_then(|id| id.parse().ok());
            let problem =
                || format!("it holds {}; expected a whole number as its qid", quoted(token));
            entries.query_ids.push((entries.row_ends.len(), id.ok_or_else(problem)?));
        }
        let start = entries.indices.len();
        for token in tokens {
            let (index, value) = parse_entry(token)?;
            entries.n_features = entries.n_features.max(index as usize + 1);
            if (value.is_nan() && !self.keeps_gaps) || self.ignored.binary_search(&index).is_ok() {
                continue;
            }
            if !value.is_nan() && (is_extreme(value) || self.watched.binary_search(&index).is_ok())
            {
                entries.extremes.entry(index).or_default().narrow(value);
            }
            entries.indices.push(index);
            entries.values.push(value as f32);
        }
        if let Some(index) = repeated(&entries.indices[start..]) {
            return Err(format!("it has the index {index} twice; keep one"));
        }
        entries.row_ends.push(entries.indices.len());
        Ok(Some(label))
    }
}

pub(crate) fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let content = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    content.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

pub(crate) fn split_entry(token: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = token.iter().position(|&byte| byte == b':')?;
    Some((&token[..colon], &token[colon + 1..]))
}

/// A run of digits as a number, which saturates.
pub(super) fn index(digits: &[u8]) -> Option<usize> {
    let push = |sum: usize, byte: &u8| {
        byte.is_ascii_digit().then(|| sum.saturating_mul(10).saturating_add((byte - b'0').into()))
    };
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}

/// An entry's index and value, which is NaN if it is missing.
pub(crate) fn parse_entry(token: &[u8]) -> Result<(u32, f64), String> {
    let refusal = |expected: &str| format!("it holds {}; {expected}", quoted(token));
    let malformed = || refusal("expected index:value, such as 3:0.5");
    let (key, value) = split_entry(token).ok_or_else(malformed)?;
    let index = match index(key) {
        Some(index) if index < limits::MAX_FEATURES => index as u32,
        Some(_) => return Err(refusal(&format!("an index is below {}", limits::MAX_FEATURES))),
        None if key == b"qid" => return Err(refusal("put one qid, right after the label")),
        None => return Err(malformed()),
    };
    match classify(value) {
        Cell::Number(number) => Ok((index, number)),
        Cell::Gap | Cell::GapAmongNumbers if !value.is_empty() => Ok((index, f64::NAN)),
        _ => Err(malformed()),
    }
}

/// Whether a value is outside the range in which `f32` keeps every whole number and full precision.
fn is_extreme(value: f64) -> bool {
    let ordinary = f64::from(f32::MIN_POSITIVE)..=f64::from(1 << f32::MANTISSA_DIGITS);
    value != 0.0 && !ordinary.contains(&value.abs())
}

pub(crate) fn repeated(indices: &[u32]) -> Option<u32> {
    if indices.is_sorted_by(|a, b| a < b) {
        return None;
    }
    let mut sorted = indices.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

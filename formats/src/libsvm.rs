//! LIBSVM text: a line is `label index:value index:value …`, and `#` starts a comment. For ranking,
//! `qid:number` follows the label.
//!
//! As in XGBoost, indices are used as written and an absent entry is missing. Memory follows the
//! stored values, however high the indices run.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use hedgerow_core::data::{Categories, Narrowing, SparseMatrix};
use hedgerow_core::{Dataset, Error, Result, limits};

use crate::cell::{Cell, classify, quoted};
use crate::column_type::{Verdict, judge, number_words};
use crate::columns::{Column, Role, label_kind};
use crate::piece::{Kind, Piece};
use crate::reader::Request;
use crate::rows::{Block, Rows};
use crate::targets;
use crate::text::{self, Fault, Parsed};

/// Files that XGBoost once loaded along with the one that they are named after.
const SIDE_FILES: [&str; 3] = ["weight", "base_margin", "group"];
const QID: &[u8] = b"qid:";

/// Whether text starts with lines of a number alone, if any, and then one of a number and an entry.
pub(crate) fn recognises(sample: &[u8]) -> bool {
    for line in sample.split(|&byte| byte == b'\n' || byte == b'\r') {
        let mut tokens = tokens(line);
        let Some(first) = tokens.next() else { continue };
        let label = split_entry(first).map_or(first, |(label, _)| label);
        if fast_float2::parse::<f64, _>(label).is_err() {
            return false;
        }
        if let Some(entry) = tokens.next() {
            return split_entry(entry)
                .is_some_and(|(key, _)| key == b"qid" || index(key).is_some());
        }
    }
    false
}

/// Reads one or more files as one table.
pub(crate) fn read(files: Vec<(&Path, Vec<u8>)>, request: Request<'_>) -> Result<Dataset<'static>> {
    let (options, first_path) = (request.options, files[0].0);
    let in_first = |error: Error| error.in_file(first_path);
    check_options(&files, request).map_err(in_first)?;
    let categorical = indices(&options.categorical, "--categorical").map_err(in_first)?;
    let (kind, known) = label_kind(request.schema);
    let kind = if kind == Kind::Unknown { Kind::Numbers } else { kind };
    let label = Column { position: 0, name: "label".to_owned(), role: Role::Label, kind, known };

    let ignored = indices(&options.ignored, "--ignore").map_err(in_first)?;
    let mut parser = Parser { label_kind: kind, ignored, watched: Vec::new() };
    let (mut rows, mut entries) = parser.parse_files(&files)?;
    if !entries.extremes.is_empty() {
        // A summary of every column would cost more than the values. Few need one.
        parser.watched = entries.extremes.keys().copied().collect();
        drop((rows, entries));
        (rows, entries) = parser.parse_files(&files)?;
        for (index, narrowing) in &entries.extremes {
            if let Some(loss) = narrowing.loss() {
                options.warnings.warn(format!("column {index} {loss}"));
            }
        }
    }
    drop(files);

    let mut targets = targets::Targets::default();
    if request.needs_labels() {
        let is_text = judge(&rows, 0, &label, &options.warnings)? == Verdict::Text;
        let classes = is_text.then(|| number_words(&mut rows, 0, &label)).transpose()?;
        targets = targets::take(&rows, &[label], &mut [classes])?;
        targets.query_ids = query_ids(&entries, &rows)?;
    }
    let n_features = entries.n_features.max(request.schema.map_or(0, |s| s.n_features()));
    let row_starts: Vec<usize> = std::iter::once(0).chain(entries.row_ends).collect();
    let mut data =
        Dataset::new(SparseMatrix::new(n_features, row_starts, entries.indices, entries.values)?)?;
    for feature_idx in 0..request.schema.map_or(0, |schema| schema.n_features()) {
        if request.schema.is_some_and(|schema| schema.categories(feature_idx).is_some()) {
            data = data.with_categories(feature_idx, Categories::Codes)?;
        }
    }
    for index in categorical.into_iter().filter(|_| request.schema.is_none()) {
        data = data.with_categories(index as usize, Categories::Codes)?;
    }
    targets.attach(data, rows.places)
}

/// Each row's query, unless no row has one.
fn query_ids(entries: &Entries, rows: &Rows) -> Result<Option<Vec<u64>>> {
    if entries.query_ids.is_empty() {
        return Ok(None);
    }
    let id = |row| match entries.query_ids.get(row) {
        Some(&(own_row, id)) if own_row == row => Ok(id),
        _ => Err(rows.error(row, "it has no qid, though other lines do; give every line one")),
    };
    (0..entries.row_ends.len()).map(id).collect::<Result<_>>().map(Some)
}

fn check_options(files: &[(&Path, Vec<u8>)], request: Request<'_>) -> Result<()> {
    let options = request.options;
    if options.weight.is_some() || !options.base_margins.is_empty() {
        return Err(Error::data("LIBSVM has no column for --weight or --base-margin; use CSV"));
    }
    if options.group.is_some() {
        return Err(Error::data("LIBSVM has no column for --group; put qid:N after each label"));
    }
    if options.label.as_ref().is_some_and(|label| label != "0") {
        options.warnings.warn("--label is unused, since a LIBSVM line starts with its label");
    }
    for (path, _) in files {
        for side in SIDE_FILES.map(|suffix| path.with_added_extension(suffix)) {
            if side.exists() {
                options.warnings.warn(format!("{} is not read", side.display()));
            }
        }
    }
    Ok(())
}

/// The columns that an option names, in order.
fn indices(given: &[String], flag: &str) -> Result<Vec<u32>> {
    let parse = |text: &String| {
        let problem = || format!("{flag} got {text:?}; a LIBSVM column is given by its index");
        text.parse().map_err(|_| Error::data(problem()))
    };
    let mut indices = given.iter().map(parse).collect::<Result<Vec<u32>>>()?;
    indices.sort_unstable();
    Ok(indices)
}

struct Parser {
    label_kind: Kind,
    /// Both in ascending order.
    ignored: Vec<u32>,
    watched: Vec<u32>,
}

#[derive(Default)]
struct Entries {
    row_ends: Vec<usize>,
    indices: Vec<u32>,
    values: Vec<f32>,
    n_features: usize,
    /// The rows that name their query, and its id.
    query_ids: Vec<(usize, u64)>,
    /// The columns that are watched, or that hold a value which `f32` may not do justice to.
    extremes: BTreeMap<u32, Narrowing>,
}

impl Entries {
    fn append(&mut self, other: Self) {
        let n_rows = self.row_ends.len();
        self.query_ids.extend(other.query_ids.iter().map(|&(row, id)| (n_rows + row, id)));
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
    fn parse_files(&self, files: &[(&Path, Vec<u8>)]) -> Result<(Rows, Entries)> {
        let (mut rows, mut entries) = (Rows::default(), Entries::default());
        for (path, text) in files {
            let parse = |chunk| self.parse_chunk(text, chunk);
            let chunks = text::parse_chunks(text, (text::start(text), 1), text::CHUNK_LEN, parse);
            let mut blocks = Vec::new();
            for ((block, more), first_line) in chunks.map_err(|error| error.in_file(path))? {
                blocks.push(block.starting_at(first_line));
                entries.append(more);
            }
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
        if label.contains(&b':') {
            return Err(format!(
                "it starts with {}; expected a label alone, with no weight (any number will do \
                 for prediction)",
                quoted(label)
            ));
        }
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
            if value.is_nan() || self.ignored.binary_search(&index).is_ok() {
                continue;
            }
            if is_extreme(value) || self.watched.binary_search(&index).is_ok() {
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

fn tokens(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let content = &line[..memchr::memchr(b'#', line).unwrap_or(line.len())];
    content.split(u8::is_ascii_whitespace).filter(|token| !token.is_empty())
}

fn split_entry(token: &[u8]) -> Option<(&[u8], &[u8])> {
    let colon = token.iter().position(|&byte| byte == b':')?;
    Some((&token[..colon], &token[colon + 1..]))
}

/// A run of digits as a number, which saturates.
fn index(digits: &[u8]) -> Option<usize> {
    let push = |sum: usize, byte: &u8| {
        byte.is_ascii_digit().then(|| sum.saturating_mul(10).saturating_add((byte - b'0').into()))
    };
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}

/// An entry's index and value, which is NaN if it is missing.
fn parse_entry(token: &[u8]) -> Result<(u32, f64), String> {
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

fn repeated(indices: &[u32]) -> Option<u32> {
    if indices.is_sorted_by(|a, b| a < b) {
        return None;
    }
    let mut sorted = indices.to_vec();
    sorted.sort_unstable();
    sorted.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}

//! LIBSVM text: a line is `label index:value index:value …`, and `#` starts a comment. For ranking,
//! `qid:number` follows the label.
//!
//! As in XGBoost, indices are used as written and an absent entry is missing. Memory follows the
//! stored values, however high the indices run.

mod parser;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hedgerow_core::data::{Categories, Narrowing, SparseMatrix};
use hedgerow_core::{Dataset, Error, Result, Warnings};

use crate::batches::BatchSource;
use crate::column_type::{Verdict, judge, number_words};
use crate::columns::{Column, Role, label_kind};
use crate::piece::Kind;
use crate::reader::Request;
use crate::rows::Rows;
use crate::text_stream::TextStream;
use crate::{targets, text};
use parser::{Entries, Parser, Text, index, split_entry, tokens};

/// Files that XGBoost once loaded along with the one that they are named after.
const SIDE_FILES: [&str; 3] = ["weight", "base_margin", "group"];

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
    let paths: Vec<&Path> = files.iter().map(|&(path, _)| path).collect();
    let mut table = Table::new(&paths, request).map_err(|error| error.in_file(paths[0]))?;
    let texts: Vec<_> = files
        .iter()
        .map(|(path, bytes)| Text { path, bytes: &bytes[text::start(bytes)..], first_line: 1 })
        .collect();
    let (rows, entries) = table.parser.parse(&texts)?;
    warn_of_losses(&entries.extremes, &request.options.warnings);
    drop(files);
    table.assemble(rows, entries)
}

pub(crate) fn in_batches<'a>(
    path: &Path,
    mut stream: TextStream,
    request: Request<'a>,
) -> Result<Box<dyn BatchSource + 'a>> {
    stream.pass(text::start(stream.unread()));
    let (table, extremes) = (Table::new(&[path], request)?, BTreeMap::new());
    Ok(Box::new(LibsvmBatches { path: path.to_owned(), stream, table, extremes }))
}

struct LibsvmBatches<'a> {
    path: PathBuf,
    stream: TextStream,
    table: Table<'a>,
    /// How each watched column has fared, from the batch of its first extreme value on.
    extremes: BTreeMap<u32, Narrowing>,
}

impl BatchSource for LibsvmBatches<'_> {
    fn next_batch(&mut self, max_rows: usize) -> Result<Dataset<'static>> {
        let len = self.stream.measure_rows([1, max_rows], None);
        let (bytes, first_line) = self.stream.pass(len.map_err(|error| error.in_file(&self.path))?);
        let (rows, entries) =
            self.table.parser.parse(&[Text { path: &self.path, bytes, first_line }])?;
        for (&index, narrowing) in &entries.extremes {
            self.extremes.entry(index).or_default().merge(narrowing);
        }
        self.table.assemble(rows, entries)
    }

    fn is_at_end(&self) -> bool {
        self.stream.is_at_end()
    }

    fn warn_of_losses(&self) {
        warn_of_losses(&self.extremes, &self.table.request.options.warnings);
    }
}

fn warn_of_losses(extremes: &BTreeMap<u32, Narrowing>, warnings: &Warnings) {
    for (index, narrowing) in extremes {
        if let Some(loss) = narrowing.loss() {
            warnings.warn(format!("column {index} {loss}"));
        }
    }
}

/// How to read the lines of one table, and make datasets of them.
struct Table<'a> {
    request: Request<'a>,
    parser: Parser,
    label: Column<'a>,
    categorical: Vec<u32>,
}

impl<'a> Table<'a> {
    fn new(paths: &[&Path], request: Request<'a>) -> Result<Self> {
        check_options(paths, request)?;
        let mut categorical = indices(&request.options.categorical, "--categorical")?;
        if let Some(schema) = request.schema {
            let is_categorical = |&index: &u32| schema.categories(index as usize).is_some();
            categorical = (0..schema.n_features() as u32).filter(is_categorical).collect();
        }
        let (kind, known) = label_kind(request.schema);
        let kind = if kind == Kind::Unknown { Kind::Numbers } else { kind };
        let label =
            Column { position: 0, name: "label".to_owned(), role: Role::Label, kind, known };
        let parser = Parser::new(kind, indices(&request.options.ignored, "--ignore")?);
        Ok(Self { request, parser, label, categorical })
    }

    fn assemble(&self, mut rows: Rows, entries: Entries) -> Result<Dataset<'static>> {
        let Self { request, label, .. } = self;
        let mut targets = targets::Targets::default();
        if request.needs_labels() {
            let is_text = judge(&rows, 0, label, &request.options.warnings)? == Verdict::Text;
            let classes = is_text.then(|| number_words(&mut rows, 0, label)).transpose()?;
            targets = targets::take(&rows, std::slice::from_ref(label), &mut [classes])?;
            targets.query_ids = query_ids(&entries, &rows)?;
        }
        let n_features = entries.n_features.max(request.schema.map_or(0, |s| s.n_features()));
        let row_starts: Vec<usize> = std::iter::once(0).chain(entries.row_ends).collect();
        let mut data = Dataset::new(SparseMatrix::new(
            n_features,
            row_starts,
            entries.indices,
            entries.values,
        )?)?;
        for &index in &self.categorical {
            data = data.with_categories(index as usize, Categories::Codes)?;
        }
        targets.attach(data, rows.places)
    }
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

fn check_options(paths: &[&Path], request: Request<'_>) -> Result<()> {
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
    for path in paths {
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

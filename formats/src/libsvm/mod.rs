//! LIBSVM text: a line is `label[:weight] [qid:number] index:value …`, and `#` starts a comment.
//!
//! As in XGBoost, indices are used as written and an absent entry is missing. Memory follows the
//! stored values, however high the indices run.

mod batches;
mod parser;
mod side_files;

use hedgerow_core::data::{Categories, SparseMatrix};
use hedgerow_core::{Dataset, Error, Result};

pub(crate) use batches::in_batches;

use crate::batches::Losses;
use crate::column_type::{Verdict, judge, number_words};
use crate::columns::{Column, Role, label_kind};
use crate::container::Part;
use crate::piece::Kind;
use crate::reader::Request;
use crate::rows::Rows;
use crate::{targets, text};
use parser::{Entries, Parser, Text, index, split_entry, tokens};
use side_files::SideFiles;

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
pub(crate) fn read(files: Vec<(&Part, Vec<u8>)>, request: Request<'_>) -> Result<Dataset<'static>> {
    let parts: Vec<&Part> = files.iter().map(|&(part, _)| part).collect();
    let mut table = Table::new(request).map_err(|error| error.in_file(&parts[0].name))?;
    let texts: Vec<_> = files
        .iter()
        .map(|(part, bytes)| Text {
            path: &part.name,
            bytes: &bytes[text::start(bytes)..],
            first_line: 1,
        })
        .collect();
    let (rows, entries) = table.parser.parse(&texts)?;
    let mut losses = Losses::default();
    add_losses(&entries, &mut losses);
    losses.warn(&request.options.warnings);
    drop(files);
    let sizes = entries.text_sizes.clone();
    let data = table.assemble(rows, entries)?;
    SideFiles { parts: &parts, sizes: &sizes, request }.attach(data)
}

fn add_losses(entries: &Entries, losses: &mut Losses) {
    for (&index, narrowing) in &entries.extremes {
        losses.of(index as usize, format_args!("column {index}")).merge(narrowing);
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
    fn new(request: Request<'a>) -> Result<Self> {
        check_options(request)?;
        let mut categorical = indices(&request.options.categorical, "--categorical")?;
        if let Some(schema) = request.schema {
            categorical = schema.categorical_features().map(|(idx, _)| idx as u32).collect();
        }
        let (kind, known) = label_kind(request.schema);
        let kind = if kind == Kind::Unknown { Kind::Numbers } else { kind };
        let label =
            Column { position: 0, name: "label".to_owned(), role: Role::Label, kind, known };
        let ignored = indices(&request.options.ignored, "--ignore")?;
        let parser = Parser::new(kind, ignored, request.absent_is_zero());
        Ok(Self { request, parser, label, categorical })
    }

    fn assemble(&self, mut rows: Rows, entries: Entries) -> Result<Dataset<'static>> {
        let Self { request, label, .. } = self;
        let (mut targets, mut weights) = (targets::Targets::default(), None);
        if request.needs_labels() {
            let is_text = judge(&rows, 0, label, &request.options.warnings)? == Verdict::Text;
            let classes = is_text.then(|| number_words(&mut rows, 0, label)).transpose()?;
            targets = targets::take(&rows, std::slice::from_ref(label), &mut [classes])?;
            targets.query_ids = of_every_row(&entries.query_ids, "qid", &rows)?;
            weights = of_every_row(&entries.weights, "weight", &rows)?;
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
        weights.into_iter().try_fold(targets.attach(data, rows.places)?, Dataset::with_weights)
    }
}

/// Each row's value, from those `given` with their rows, unless no row has one.
fn of_every_row<T: Copy>(given: &[(usize, T)], what: &str, rows: &Rows) -> Result<Option<Vec<T>>> {
    if given.is_empty() {
        return Ok(None);
    }
    let value = |row| match given.get(row) {
        Some(&(own_row, value)) if own_row == row => Ok(value),
        _ => Err(rows
            .error(row, format!("it has no {what}, though other lines do; give every line one"))),
    };
    (0..rows.n_rows).map(value).collect::<Result<_>>().map(Some)
}

fn check_options(request: Request<'_>) -> Result<()> {
    let options = request.options;
    for (is_given, flag, advice) in [
        (options.weight.is_some(), "--weight", "write label:weight, or add a .weight file"),
        (options.group.is_some(), "--group", "put qid:N after each label, or add a .group file"),
        (!options.base_margins.is_empty(), "--base-margin", "add a .base_margin file"),
    ] {
        if is_given {
            return Err(Error::data(format!("LIBSVM has no column for {flag}; {advice}")));
        }
    }
    if options.label.as_ref().is_some_and(|label| label != "0") {
        options.warnings.warn("--label is unused, since a LIBSVM line starts with its label");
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

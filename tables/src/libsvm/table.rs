//! Makes datasets of a table's lines, and keeps what only all of them together can show.

use std::mem::take;

use hedgerow_core::data::{Categories, SparseMatrix};
use hedgerow_core::{Dataset, Error, Result};
use serde::{Deserialize, Serialize};

use super::parser::{Entries, Parser};
use super::side_files::SideFiles;
use crate::batches::Losses;
use crate::column_type::{check_pieces, number_words};
use crate::columns::{Column, Role, label_kind};
use crate::container::Part;
use crate::piece::Kind;
use crate::reader::Request;
use crate::rows::Rows;
use crate::targets::{self, Queries};

pub(super) struct Table<'a> {
    request: Request<'a>,
    pub(super) parser: Parser,
    label: Column<'a>,
    categorical: Vec<u32>,
    pub(super) losses: Losses,
    queries: Queries,
    query_ids: Presence,
    weights: Presence,
}

impl<'a> Table<'a> {
    /// A table that starts with the part `first`, which errors in the options then name.
    pub(super) fn new(first: Option<&Part>, request: Request<'a>) -> Result<Self> {
        let in_first = |error| first.iter().fold(error, |e: Error, part| e.in_file(&part.name));
        let options = request.options;
        check_options(request).map_err(in_first)?;
        let mut categorical = indices(&options.categorical, "--categorical").map_err(in_first)?;
        if let Some(schema) = request.schema {
            categorical = schema.categorical_features().map(|(idx, _)| idx as u32).collect();
        }
        let (kind, known) = label_kind(request.schema);
        let kind = if kind == Kind::Unknown { Kind::Numbers } else { kind };
        let (name, known) = ("label".to_owned(), known.into());
        let ignored = indices(&options.ignored, "--ignore").map_err(in_first)?;
        Ok(Self {
            request,
            parser: Parser::new(kind, ignored, request.absent_is_zero()),
            label: Column { position: 0, name, role: Role::Label, kind, known },
            categorical,
            losses: Losses::default(),
            queries: Queries::default(),
            query_ids: Presence::default(),
            weights: Presence::default(),
        })
    }

    /// The dataset of the next rows, with no groups and no categories yet.
    pub(super) fn assemble(
        &mut self,
        mut rows: Rows,
        entries: Entries,
    ) -> Result<Dataset<'static>> {
        let Self { request, label, losses, queries, .. } = self;
        for (&index, narrowing) in &entries.extremes {
            losses.of(index as usize, format_args!("column {index}")).merge(narrowing);
        }
        let (mut targets, mut weights) = (targets::Targets::default(), None);
        if request.needs_labels() {
            let columns = std::slice::from_ref(label);
            check_pieces(&rows, columns)?;
            let narrowing = losses.of(usize::MAX, &label);
            rows.pieces(0).for_each(|piece| narrowing.merge(&piece.narrowing));
            let is_text = label.kind == Kind::Text;
            let classes = is_text.then(|| number_words(&mut rows, 0, label)).transpose()?;
            targets = targets::take(&rows, columns, &mut [classes], queries)?;
            if let Some(ids) = self.query_ids.of_every_row(&entries.query_ids, &rows) {
                queries.extend(&ids, u64::to_string);
            }
            weights = self.weights.of_every_row(&entries.weights, &rows);
        }
        let n_features = entries.n_features.max(request.schema.map_or(0, |s| s.n_features()));
        let row_starts: Vec<usize> = std::iter::once(0).chain(entries.row_ends).collect();
        let matrix = SparseMatrix::new(n_features, row_starts, entries.indices, entries.values)?;
        let data = targets.attach(Dataset::new(matrix)?, rows.places)?;
        weights.into_iter().try_fold(data, Dataset::with_weights)
    }

    /// Completes the dataset of all of this worker's rows.
    pub(super) fn finish(
        mut self,
        data: Dataset<'static>,
        side_files: &SideFiles<'_>,
    ) -> Result<Dataset<'static>> {
        let request = self.request;
        let own = (take(&mut self.losses), take(&mut self.query_ids), take(&mut self.weights));
        for (losses, query_ids, weights) in request.exchange(own)? {
            self.losses.merge(losses);
            self.query_ids.append(query_ids);
            self.weights.append(weights);
        }
        self.check_lines()?;
        self.losses.warn(&request.options.warnings);
        let data = side_files.attach(take(&mut self.queries).attach(data, request)?)?;
        // Only all the rows together need be wide enough to have these columns.
        self.with_categories(request.join(data)?)
    }

    /// Refuses the lines so far if only some have a query or a weight.
    pub(super) fn check_lines(&self) -> Result<()> {
        self.query_ids.check("qid").and_then(|()| self.weights.check("weight"))
    }

    pub(super) fn with_categories(&self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        let mut indices = self.categorical.iter();
        indices.try_fold(data, |data, &idx| data.with_categories(idx as usize, Categories::Codes))
    }
}

/// Which lines so far have something that all must have, or none.
#[derive(Default, Serialize, Deserialize)]
struct Presence {
    is_given: bool,
    /// The file and line.
    first_without: Option<String>,
}

impl Presence {
    /// Each of the next rows' value, from those `given` with their rows, if every row has one.
    fn of_every_row<T: Copy>(&mut self, given: &[(usize, T)], rows: &Rows) -> Option<Vec<T>> {
        let without = (0..rows.n_rows).find(|&row| given.get(row).is_none_or(|its| its.0 != row));
        let first_without = without.map(|row| rows.places.name(row));
        self.append(Self { is_given: !given.is_empty(), first_without });
        (self.is_given && without.is_none()).then(|| given.iter().map(|its| its.1).collect())
    }

    fn append(&mut self, later: Self) {
        self.is_given |= later.is_given;
        self.first_without = self.first_without.take().or(later.first_without);
    }

    fn check(&self, what: &str) -> Result<()> {
        match &self.first_without {
            Some(place) if self.is_given => Err(Error::data(format!(
                "{place}: it has no {what}, though other lines do; give every line one"
            ))),
            _ => Ok(()),
        }
    }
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

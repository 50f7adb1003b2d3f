//! The passes over a table: read every source, infer each column's type and notation, and read
//! again only the columns whose values that changes.
//!
//! A table of plain numbers and strings takes one pass. Workers exchange their statistics after
//! each pass, so all of them revise the plan in the same way.

use std::collections::BTreeMap;
use std::path::Path;

use hedgerow_core::{Collective, Error, Result};

use super::cursor::{Cursor, in_file, mixed_formats, name_of, positions_in};
use super::sink::Sink;
use crate::batch::{Header, Source};
use crate::infer::{ColumnSelection, Origin, Plan, ReadContext, TableStats};

/// A function that opens each of this worker's tables in turn, and passes it with its path to a
/// visitor.
pub(super) type Tables<'t> = dyn FnMut(&mut Visitor<'_>) -> Result<()> + 't;
pub(super) type Visitor<'v> = dyn FnMut(Option<&Path>, &mut dyn Source) -> Result<()> + 'v;

/// Reading again changes which rows are kept only if the label was misread, so a few revisions are
/// enough.
const MAX_REVISIONS: usize = 4;

/// The result of all passes.
pub(super) struct Outcome<'a> {
    pub(super) plan: Plan<'a>,
    /// The number of rows kept from each table.
    pub(super) sizes: Vec<usize>,
}

/// Reads `tables` into `sink`. Every worker must call this together.
pub(super) fn read<'a>(
    context: ReadContext<'a>,
    workers: &dyn Collective,
    tables: &mut Tables<'_>,
    sink: &mut Sink,
) -> Result<Outcome<'a>> {
    let (plan, first_name, sizes, skipped_rows) = Default::default();
    let mut passes =
        Passes { context, workers, tables, sink, plan, first_name, sizes, skipped_rows };
    let mut table_stats = passes.read_until_stable()?;
    if !table_stats.totals.is_empty() {
        // Keep the row if the labels come separately, as a frame's do, or if the model is of format
        // 1, whose training must resume on the same rows.
        let is_left_out =
            context.needs_labels() && !context.schema.is_some_and(|model| model.is_format_1());
        let outcome =
            if is_left_out { "so it is left out" } else { "and it is read as data; remove it" };
        for location in &table_stats.totals {
            context.warnings.warn(format!(
                "{location}: its numbers are the totals of the rows above, {outcome}"
            ));
        }
        if is_left_out {
            passes.skipped_rows =
                passes.sink.totals.found().map(|(file_idx, row, _)| (file_idx, row)).collect();
            let selection = passes.plan()?.selection.clone();
            passes.plan = Some(Plan::new(selection, context)?);
            table_stats = passes.read_until_stable()?;
        }
    }
    passes.plan()?.check(&table_stats)?;
    if passes.plan()?.fix_levels(&table_stats)? && passes.sink.is_paged() {
        passes.pass(None)?;
    }
    passes.plan()?.warn(&table_stats);
    let plan = passes.plan.ok_or_else(|| Error::data("there is no table to read"))?;
    Ok(Outcome { plan, sizes: passes.sizes })
}

struct Passes<'p, 'a, 't> {
    context: ReadContext<'a>,
    workers: &'p dyn Collective,
    tables: &'p mut Tables<'t>,
    sink: &'p mut Sink,
    /// `None` until the workers have agreed on a plan, from the table called `first_name`.
    plan: Option<Plan<'a>>,
    first_name: String,
    sizes: Vec<usize>,
    /// The row of totals to drop from each file, by the file's index.
    skipped_rows: BTreeMap<usize, usize>,
}

impl<'a> Passes<'_, 'a, '_> {
    /// Makes passes until the plan stops changing, and returns the statistics of all workers' rows.
    fn read_until_stable(&mut self) -> Result<TableStats> {
        let mut table_stats = self.gather_stats(None)?;
        for _ in 0..MAX_REVISIONS {
            let plan = self.plan()?;
            let mut slots = plan.revise(&table_stats)?;
            if slots.is_empty() {
                break;
            }
            // The labels decide which rows are kept, so they are read again with any other column.
            let labels = (0..plan.columns.len()).filter(|&slot| plan.columns[slot].role.is_label());
            let keeps_rows = labels.clone().all(|slot| !slots.contains(&slot));
            slots.extend(labels);
            table_stats =
                self.gather_stats((keeps_rows && self.sink.keeps_columns()).then_some(&slots))?;
        }
        Ok(table_stats)
    }

    /// Makes one pass, and merges every worker's statistics in rank order.
    fn gather_stats(&mut self, slots: Option<&[usize]>) -> Result<TableStats> {
        let (local, mut all) = (self.pass(slots)?, TableStats::default());
        self.workers.exchange(local)?.into_iter().for_each(|local| all.append(local));
        Ok(all)
    }

    /// Reads the columns in `slots` again, or all columns if it is `None`. Returns this worker's
    /// statistics.
    fn pass(&mut self, slots: Option<&[usize]>) -> Result<TableStats> {
        let Self { context, workers, tables, sink, plan, first_name, sizes, skipped_rows } = self;
        let mut table_stats = TableStats::default();
        sink.start(*context, slots)?;
        sizes.clear();
        tables(&mut |path, source| {
            let (header, file_idx) = (source.header(), sizes.len());
            let plan = match plan {
                Some(plan) => plan,
                None => plan.insert(agree(*context, *workers, Some((path, header)), first_name)?),
            };
            let positions = match file_idx {
                0 if workers.n_workers() == 1 => {
                    plan.columns.iter().map(|column| column.position).collect()
                }
                _ => positions_in(header, path, plan, first_name)?,
            };
            let all = Vec::from_iter(0..plan.columns.len());
            let (mut cursor, header_stats) =
                Cursor::new((file_idx, path, header), plan, &positions, slots.unwrap_or(&all));
            cursor.skipped_row = skipped_rows.get(&file_idx).copied();
            table_stats.append(header_stats);
            sizes.push(sink.fill(&mut cursor, source, plan)?);
            Ok(())
        })?;
        self.plan()?;
        table_stats.append(
            self.plan.iter().map(|plan| self.sink.finish_pass(plan)).next().unwrap_or_default(),
        );
        Ok(table_stats)
    }

    /// The plan. A worker that has no tables joins the agreement on it here.
    fn plan(&mut self) -> Result<&mut Plan<'a>> {
        let plan = match self.plan.take() {
            Some(plan) => plan,
            None => agree(self.context, self.workers, None, &mut self.first_name)?,
        };
        Ok(self.plan.insert(plan))
    }
}

/// Makes the plan from the first table of the lowest-ranked worker that has one, and stores that
/// table's name in `first_name`. `first_table` is this worker's first table.
fn agree<'a>(
    context: ReadContext<'a>,
    workers: &dyn Collective,
    first_table: Option<(Option<&Path>, &Header)>,
    first_name: &mut String,
) -> Result<Plan<'a>> {
    let choose = |(path, header)| -> Result<_> {
        Ok((name_of(path), ColumnSelection::of(header, context).map_err(in_file(path))?))
    };
    let first_table: Option<(String, ColumnSelection)> = first_table.map(choose).transpose()?;
    let mut all = workers.exchange(first_table)?.into_iter().flatten();
    let selection;
    (*first_name, selection) = match all.next() {
        Some(first) => first,
        None if context.options.is_numbers_only => (String::new(), ColumnSelection::label_alone()),
        None if context.origin == Origin::Frames => {
            return Err(Error::data("there is no frame to read"));
        }
        None if workers.n_workers() == 1 => return Err(Error::data("no file was given to read")),
        None => return Err(Error::data("no worker has a file with anything in it")),
    };
    if let Some((other, _)) = all.find(|(_, other)| other.is_sparse != selection.is_sparse) {
        return Err(mixed_formats([first_name, &other], selection.is_sparse));
    }
    Plan::new(selection, context).map_err(|error| error.in_file(&*first_name))
}

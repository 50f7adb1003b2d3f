//! Reads every table once, settles how each column is written, and reads again only if that changes
//! some value. A table of plain numbers and words takes one pass.

use std::collections::BTreeMap;
use std::path::Path;

use hedgerow_core::{Error, Result};

use super::cursor::{Cursor, in_file, mixed_formats, name_of, positions_in};
use super::sink::Sink;
use super::workers::Workers;
use crate::batch::{Header, Source};
use crate::infer::{Choice, Origin, Plan, Request, Survey};

/// Opens each of this worker's tables in turn, and shows it with its path to a visitor.
pub(super) type Tables<'t> = dyn FnMut(&mut Visitor<'_>) -> Result<()> + 't;
pub(super) type Visitor<'v> = dyn FnMut(Option<&Path>, &mut dyn Source) -> Result<()> + 'v;

/// A column that is read again has other rows only if the label was misread, so revising ends soon.
const MAX_REVISIONS: usize = 3;

/// What the passes came to.
pub(super) struct Outcome<'a> {
    pub(super) plan: Plan<'a>,
    /// The rows that were kept of each table.
    pub(super) sizes: Vec<usize>,
}

/// Fills `sink`. Workers must call this together.
pub(super) fn read<'a>(
    request: Request<'a>,
    workers: &Workers,
    tables: &mut Tables<'_>,
    sink: &mut Sink,
) -> Result<Outcome<'a>> {
    let (plan, first_name, sizes, skipped_rows) = Default::default();
    let mut passes =
        Passes { request, workers, tables, sink, plan, first_name, sizes, skipped_rows };
    let mut survey = passes.settle()?;
    if !survey.totals.is_empty() {
        // A frame's labels come apart from it, and an old job must resume on the rows that it had.
        let is_left_out =
            request.needs_labels() && !request.schema.is_some_and(|own| own.is_format_1());
        let outcome =
            if is_left_out { "so it is left out" } else { "and it is read as data; remove it" };
        for place in &survey.totals {
            request
                .warnings
                .warn(format!("{place}: its numbers are the totals of the rows above, {outcome}"));
        }
        if is_left_out {
            passes.skipped_rows =
                passes.sink.totals.found().map(|(file_idx, row, _)| (file_idx, row)).collect();
            let choice = passes.plan()?.choice.clone();
            passes.plan = Some(Plan::new(choice, request)?);
            survey = passes.settle()?;
        }
    }
    passes.plan()?.check(&survey)?;
    if passes.plan()?.fix_levels(&survey)? && passes.sink.is_paged() {
        passes.pass(None)?;
    }
    passes.plan()?.warn(&survey);
    let plan = passes.plan.ok_or_else(|| Error::data("there is no table to read"))?;
    Ok(Outcome { plan, sizes: passes.sizes })
}

struct Passes<'p, 'a, 't> {
    request: Request<'a>,
    workers: &'p Workers,
    tables: &'p mut Tables<'t>,
    sink: &'p mut Sink,
    /// Nothing, until the workers have agreed on the first table of them all, which has this name.
    plan: Option<Plan<'a>>,
    first_name: String,
    sizes: Vec<usize>,
    /// By file, its row of totals.
    skipped_rows: BTreeMap<usize, usize>,
}

impl<'a> Passes<'_, 'a, '_> {
    /// Passes over the tables until the plan reads them rightly, and returns the survey of all
    /// workers' rows.
    fn settle(&mut self) -> Result<Survey> {
        let mut survey = self.survey(None)?;
        for _ in 0..MAX_REVISIONS {
            let plan = self.plan()?;
            let mut slots = plan.revise(&survey)?;
            if slots.is_empty() {
                break;
            }
            // The labels decide which rows are kept, so they are read with any other column.
            let labels = (0..plan.columns.len()).filter(|&slot| plan.columns[slot].role.is_label());
            let keeps_rows = labels.clone().all(|slot| !slots.contains(&slot));
            slots.extend(labels);
            survey = self.survey((keeps_rows && self.sink.keeps_columns()).then_some(&slots))?;
        }
        Ok(survey)
    }

    fn survey(&mut self, slots: Option<&[usize]>) -> Result<Survey> {
        let (own, mut all) = (self.pass(slots)?, Survey::default());
        self.workers.exchange(own)?.into_iter().for_each(|own| all.append(own));
        Ok(all)
    }

    /// Reads the columns in `slots` again, or else starts afresh. Returns this worker's survey.
    fn pass(&mut self, slots: Option<&[usize]>) -> Result<Survey> {
        let Self { request, workers, tables, sink, plan, first_name, sizes, skipped_rows } = self;
        let mut survey = Survey::default();
        sink.start(*request, slots)?;
        sizes.clear();
        tables(&mut |path, source| {
            let (header, file_idx) = (source.header(), sizes.len());
            let plan = match plan {
                Some(plan) => plan,
                None => plan.insert(agree(*request, workers, Some((path, header)), first_name)?),
            };
            let positions = match file_idx {
                0 if workers.is_solo() => {
                    plan.columns.iter().map(|column| column.position).collect()
                }
                _ => positions_in(header, path, plan, first_name)?,
            };
            let all = Vec::from_iter(0..plan.columns.len());
            let (mut cursor, of_header) =
                Cursor::new((file_idx, path, header), plan, &positions, slots.unwrap_or(&all));
            cursor.skipped_row = skipped_rows.get(&file_idx).copied();
            survey.append(of_header);
            sizes.push(sink.fill(&mut cursor, source, plan)?);
            Ok(())
        })?;
        self.plan()?;
        survey.append(
            self.plan.iter().map(|plan| self.sink.finish_pass(plan)).next().unwrap_or_default(),
        );
        Ok(survey)
    }

    /// A worker with no table has yet to agree on it.
    fn plan(&mut self) -> Result<&mut Plan<'a>> {
        let plan = match self.plan.take() {
            Some(plan) => plan,
            None => agree(self.request, self.workers, None, &mut self.first_name)?,
        };
        Ok(self.plan.insert(plan))
    }
}

/// The plan for the first table of all workers, given this worker's first. Its name goes to
/// `first_name`.
fn agree<'a>(
    request: Request<'a>,
    workers: &Workers,
    own: Option<(Option<&Path>, &Header)>,
    first_name: &mut String,
) -> Result<Plan<'a>> {
    let choose =
        |(path, header)| Ok((name_of(path), Choice::of(header, request).map_err(in_file(path))?));
    let own: Option<(String, Choice)> =
        own.map(choose).transpose().map_err(|error: Error| error)?;
    let mut all = workers.exchange(own)?.into_iter().flatten();
    let choice;
    (*first_name, choice) = match all.next() {
        Some(first) => first,
        None if request.options.is_numbers_only => (String::new(), Choice::label_alone()),
        None if request.origin == Origin::Frames => {
            return Err(Error::data("there is no frame to read"));
        }
        None if workers.is_solo() => return Err(Error::data("no file was given to read")),
        None => return Err(Error::data("no worker has a file with anything in it")),
    };
    if let Some((other, _)) = all.find(|(_, other)| other.is_sparse != choice.is_sparse) {
        return Err(mixed_formats([first_name, &other], choice.is_sparse));
    }
    Plan::new(choice, request).map_err(|error| error.in_file(&*first_name))
}

//! Reads every file once, settles how each column is written, and reads again the columns whose
//! values that changes. A table of plain numbers and words takes one pass.

use hedgerow_core::{Dataset, Result};
use rayon::prelude::*;

use super::{Source, assemble, finish, located};
use crate::column_type::{Plan, Survey, check_pieces};
use crate::container::Part;
use crate::rows::Rows;
use crate::targets::Queries;

type File<'a> = (&'a Part, Box<dyn Source>);

/// Reads files that are in memory as one table.
pub(crate) fn read(files: Vec<File<'_>>, mut plan: Plan<'_>) -> Result<Dataset<'static>> {
    let request = plan.request;
    let locate = |(part, source): &File| plan.positions_in(source.heading(), part);
    let positions = files.iter().map(locate).collect::<Result<Vec<_>>>()?;
    let take_survey = |rows: &Rows, plan: &Plan| {
        let delimiters = files.iter().filter_map(|(_, source)| source.heading().delimiter);
        Survey::of(rows, &plan.columns).delimited_by(delimiters).of_all_workers(request)
    };
    let slots: Vec<usize> = (0..plan.columns.len()).collect();
    let mut rows = parse(&files, &positions, &plan, &slots)?;
    if !request.needs_labels() {
        check_pieces(&rows, &plan.columns)?;
    }
    let mut survey = take_survey(&rows, &plan)?;
    let misread = plan.revise(&survey)?.misread;
    if !misread.is_empty() {
        // A file is cut into the same blocks whichever of its columns are read.
        let again = parse(&files, &positions, &plan, &misread)?;
        for (block, corrected) in rows.blocks.iter_mut().zip(again.blocks) {
            misread.iter().zip(corrected.pieces).for_each(|(&slot, own)| block.pieces[slot] = own);
        }
        survey = take_survey(&rows, &plan)?;
    }
    plan.judge(&survey)?;
    drop((survey, files));
    let mut queries = Queries::default();
    let data = assemble(rows, &plan.columns, &mut queries, request)?;
    finish(data, queries, plan)
}

/// The plan's columns that are in `slots`, which are at `positions` in each file.
fn parse(
    files: &[File<'_>],
    positions: &[Vec<usize>],
    plan: &Plan<'_>,
    slots: &[usize],
) -> Result<Rows> {
    let notations: Vec<_> = slots.iter().map(|&slot| plan.notations[slot].clone()).collect();
    let read = |((_, source), positions): (&File, &Vec<usize>)| {
        let column = |&slot: &usize| located(&plan.columns[slot], positions[slot]);
        source.read_in(&slots.iter().map(column).collect::<Vec<_>>(), &notations)
    };
    let parsed: Vec<_> = files.par_iter().zip(positions).map(read).collect();
    let mut rows = Rows::default();
    for ((part, source), blocks) in files.iter().zip(parsed) {
        let blocks = blocks.map_err(|error| error.in_file(&part.name))?;
        rows.push_file(&part.name, source.unit(), blocks)?;
    }
    Ok(rows)
}

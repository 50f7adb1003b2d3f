//! Reads files in batches, and pages each batch while it surveys them all. Only if the survey shows
//! that some column was misread are the pages dropped, and the files read again.

use hedgerow_core::data::Pager;
use hedgerow_core::{Dataset, Error, Result};

use super::{assemble, finish, located};
use crate::batches::Feed;
use crate::column_type::{Plan, Survey, check_pieces};
use crate::container::Part;
use crate::open::{Opened, mixed_formats};
use crate::piece::Kind;
use crate::rows::Rows;
use crate::targets::Queries;

pub(crate) fn read_paged(parts: &[Part], mut plan: Plan<'_>) -> Result<Dataset<'static>> {
    let request = plan.request;
    let (own, mut pages) = pass(parts, &plan)?;
    let mut survey = own.of_all_workers(request)?;
    let revision = plan.revise(&survey)?;
    if !revision.misread.is_empty() || revision.has_new_names {
        drop(pages);
        let own;
        (own, pages) = pass(parts, &plan)?;
        // A worker that has no limit surveys again only then.
        if !revision.misread.is_empty() {
            survey = own.of_all_workers(request)?;
        }
    }
    plan.judge(&survey)?;
    drop(survey);
    let Pages { pager, mut queries } = pages;
    let mut pager = pager?;
    // For a table with no rows, this is all that the pager learns of the columns.
    pager.push(&assemble(Rows::default(), &plan.columns, &mut queries, request)?)?;
    finish(pager.finish()?, queries, plan)
}

/// The survey of this worker's rows, and their pages.
fn pass(parts: &[Part], plan: &Plan<'_>) -> Result<(Survey, Pages)> {
    let request = plan.request;
    let max_rows = request.options.pages.max_rows(plan.columns.len());
    let mut pass = Pass {
        plan,
        survey: Survey::of(&Rows::default(), &plan.columns),
        pages: Pages { pager: Ok(request.pager()?), queries: Queries::default() },
    };
    let mut delimiters = Vec::new();
    for part in parts {
        let in_file = |error: Error| error.in_file(&part.name);
        let Opened::Table(mut feed) = request.open_feed(part).map_err(in_file)? else {
            return Err(mixed_formats(&part.name, &parts[0].name));
        };
        let positions = plan.positions_in(feed.heading(), part)?;
        let columns = plan.columns.iter().zip(positions);
        let columns: Vec<_> = columns.map(|(column, position)| located(column, position)).collect();
        delimiters.extend(feed.heading().delimiter);
        feed.use_notations(plan.notations.clone());
        let next_rows = |feed: &mut dyn Feed| {
            let (blocks, mut rows) = (feed.next_blocks(&columns, max_rows), Rows::default());
            rows.push_file(&part.name, feed.unit(), blocks.map_err(in_file)?).map(|()| rows)
        };
        let mut rows = next_rows(&mut *feed)?;
        while !feed.is_at_end() {
            let (later, added) = rayon::join(|| next_rows(&mut *feed), || pass.add(rows));
            rows = added.and(later)?;
        }
        pass.add(rows)?;
    }
    Ok((pass.survey.delimited_by(delimiters), pass.pages))
}

struct Pages {
    /// A failure waits for the survey, which may show its cause, or that it came of misreading.
    pager: Result<Pager>,
    queries: Queries,
}

struct Pass<'p, 'a> {
    plan: &'p Plan<'a>,
    survey: Survey,
    pages: Pages,
}

impl Pass<'_, '_> {
    fn add(&mut self, rows: Rows) -> Result<()> {
        let Plan { request, columns, .. } = self.plan;
        if !request.needs_labels() {
            check_pieces(&rows, columns)?;
        }
        self.survey = std::mem::take(&mut self.survey).followed_by(Survey::of(&rows, columns));
        let mut as_read: Vec<_> = columns.iter().map(|own| located(own, own.position)).collect();
        for (column, summary) in as_read.iter_mut().zip(&self.survey.summaries) {
            // Words beside numbers are refused or read again, so no more pages are of use.
            if summary.n_words > 0 && summary.misreads_text() {
                return Ok(());
            }
            if summary.n_words > 0 {
                column.kind = Kind::Text;
            }
        }
        let Pages { pager, queries } = &mut self.pages;
        if let (Ok(open), 1..) = (&mut *pager, rows.n_rows)
            && let Err(error) =
                assemble(rows, &as_read, queries, *request).and_then(|batch| open.push(&batch))
        {
            *pager = Err(error);
        }
        Ok(())
    }
}

//! Where the rows of a pass go, and the survey that they come to.

use hedgerow_core::data::{Pager, Paging};
use hedgerow_core::{Dataset, Result};

use super::assemble::assemble;
use super::cursor::Cursor;
use super::queries::Queries;
use crate::batch::Source;
use crate::infer::{Plan, Request, Role, Survey, Totals};
use crate::parse::{Kind, Rows};

/// A batch is in memory as text, as columns and as rows, while the next is being read. So the
/// reader as a whole takes about a tenth of the limit.
const BATCHES_IN_LIMIT: u64 = 40;
/// Larger batches are no faster.
const MAX_BATCH_LEN: u64 = 64 << 20;
/// What a sparse row takes besides its entries, which the text's window bounds, in 32-bit values.
const SPARSE_ROW_UPKEEP: usize = 32;

pub(super) struct Sink {
    store: Store,
    survey: Survey,
    pub(super) totals: Totals,
    pub(super) queries: Queries,
}

enum Store {
    Memory {
        rows: Rows,
        /// The slots that are being read again, and their rows so far.
        again: Option<(Vec<usize>, Rows)>,
    },
    Pages {
        n_threads: usize,
        /// A failure waits for the survey, which may show its cause, or that it came of misreading.
        pager: Option<Result<Box<Pager>>>,
    },
    /// Only a schema is wanted.
    Nowhere,
}

/// The bytes in a batch under a memory limit.
pub(super) fn batch_len(request: Request<'_>) -> usize {
    let limit = request.options.files.memory_limit.map_or(u64::MAX, |size| size.0);
    (limit / BATCHES_IN_LIMIT).min(MAX_BATCH_LEN) as usize
}

impl Sink {
    /// Pages under a memory limit, and otherwise memory.
    pub(super) fn for_rows(request: Request<'_>, n_threads: usize) -> Self {
        Self::of(match request.options.files.memory_limit {
            Some(_) => Store::Pages { n_threads, pager: None },
            None => Store::Memory { rows: Rows::default(), again: None },
        })
    }

    pub(super) fn for_schema() -> Self {
        Self::of(Store::Nowhere)
    }

    fn of(store: Store) -> Self {
        Self {
            store,
            survey: Survey::default(),
            totals: Totals::default(),
            queries: Queries::default(),
        }
    }

    pub(super) fn is_paged(&self) -> bool {
        matches!(self.store, Store::Pages { .. })
    }

    /// Whether some columns can be read again without the others.
    pub(super) fn keeps_columns(&self) -> bool {
        matches!(self.store, Store::Memory { .. })
    }

    /// Gets ready for a pass over the columns in `slots`, or over all.
    pub(super) fn start(&mut self, request: Request<'_>, slots: Option<&[usize]>) -> Result<()> {
        (self.survey, self.totals, self.queries) = Default::default();
        match (&mut self.store, slots) {
            (Store::Memory { again, .. }, Some(slots)) => {
                *again = Some((slots.to_vec(), Rows::default()))
            }
            (Store::Memory { rows, .. }, None) => *rows = Rows::default(),
            (Store::Pages { n_threads, pager }, _) => {
                let files = &request.options.files;
                let paging = Paging::new(files.memory_limit.map_or(u64::MAX, |size| size.0));
                *pager = None;
                *pager = Some(Ok(Box::new(Pager::new(
                    paging.folder(files.page_folder()).threads(*n_threads),
                )?)));
            }
            (Store::Nowhere, _) => {}
        }
        Ok(())
    }

    /// Takes all the rows of a source, and counts them.
    pub(super) fn fill(
        &mut self,
        cursor: &mut Cursor,
        source: &mut dyn Source,
        plan: &Plan<'_>,
    ) -> Result<usize> {
        if self.is_paged() {
            let n_values =
                if plan.choice.is_sparse { SPARSE_ROW_UPKEEP } else { plan.columns.len().max(1) };
            cursor.max_rows =
                cursor.max_rows.min(batch_len(plan.request) / (size_of::<f32>() * n_values)).max(1);
        }
        let (mut next, mut n_rows) = (cursor.next_rows(source, plan)?, 0);
        while let Some(rows) = next {
            n_rows += rows.n_rows;
            next = if self.is_paged() {
                let (later, added) =
                    rayon::join(|| cursor.next_rows(source, plan), || self.add(rows, plan));
                added.and(later)?
            } else {
                self.add(rows, plan).and_then(|()| cursor.next_rows(source, plan))?
            };
        }
        Ok(n_rows)
    }

    fn add(&mut self, rows: Rows, plan: &Plan<'_>) -> Result<()> {
        if let Store::Memory { again: Some((_, all)), .. } | Store::Memory { rows: all, .. } =
            &mut self.store
        {
            return all.append(rows);
        }
        self.survey.append(plan.survey(&rows));
        if !plan.request.is_prediction() {
            self.totals.add(&rows, false);
        }
        let stats = &self.survey.stats;
        // Words beside numbers are refused or read again, so no more pages are of use.
        if let Store::Pages { pager: Some(pager), .. } = &mut self.store
            && let (Ok(open), 1..) = (&mut *pager, rows.n_rows)
            && !stats.iter().zip(&plan.columns).any(|(stats, column)| {
                column.role != Role::Identifier && stats.n_words > 0 && stats.misreads_text()
            })
        {
            let is_text =
                |slot: usize| plan.columns[slot].kind == Kind::Text || stats[slot].n_words > 0;
            if let Err(error) =
                assemble(rows, plan, is_text, &mut self.queries).and_then(|own| open.push(&own))
            {
                *pager = Err(error);
            }
        }
        Ok(())
    }

    /// The survey of the rows of a pass.
    pub(super) fn finish_pass(&mut self, plan: &Plan<'_>) -> Survey {
        let none = Rows::default();
        let rows = match &mut self.store {
            Store::Memory { rows, again } => {
                let (slots, corrected) = again.take().unwrap_or_default();
                for (block, corrected) in rows.blocks.iter_mut().zip(corrected.blocks) {
                    slots
                        .iter()
                        .zip(corrected.chunks)
                        .for_each(|(&slot, own)| block.chunks[slot] = own);
                }
                &*rows
            }
            _ => &none,
        };
        let mut survey = std::mem::take(&mut self.survey);
        survey.append(plan.survey(rows));
        if !plan.request.is_prediction() {
            self.totals.add(rows, true);
        }
        survey.totals.extend(self.totals.found().map(|(.., place)| place.to_owned()));
        survey
    }

    /// The dataset of this worker's rows, and their queries.
    pub(super) fn into_dataset(mut self, plan: &Plan<'_>) -> Result<(Dataset<'static>, Queries)> {
        let mut of = |rows| {
            assemble(rows, plan, |slot| plan.columns[slot].kind == Kind::Text, &mut self.queries)
        };
        let data = match self.store {
            Store::Memory { rows, .. } => of(rows)?,
            Store::Pages { pager: Some(pager), .. } => {
                let mut pager = pager?;
                // For a table with no rows, this is all that the pager learns of the columns.
                pager.push(&of(Rows::default())?)?;
                pager.finish()?
            }
            _ => of(Rows::default())?,
        };
        Ok((data, self.queries))
    }
}

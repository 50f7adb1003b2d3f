//! Collects the rows of a pass in memory or in pages on disk, and gathers their statistics.

use hedgerow_core::data::{Pager, Paging};
use hedgerow_core::{Dataset, Result};

use super::assemble::assemble;
use super::cursor::Cursor;
use super::queries::Queries;
use crate::batch::Source;
use crate::infer::{Plan, ReadContext, Role, TableStats, Totals};
use crate::parse::{ColumnKind, ParsedRows};

/// A batch takes this fraction of the memory limit. It is held as text, as columns and as rows
/// while the next is read, so the reader takes about a tenth of the limit in all.
const BATCHES_IN_LIMIT: u64 = 40;
/// Larger batches are no faster.
const MAX_BATCH_LEN: u64 = 64 << 20;
/// The memory that a sparse row takes besides its entries, in 32-bit values. The text window limits
/// the entries.
const SPARSE_ROW_OVERHEAD: usize = 32;

pub(super) struct Sink {
    store: Store,
    table_stats: TableStats,
    pub(super) totals: Totals,
    pub(super) queries: Queries,
}

enum Store {
    Memory {
        rows: ParsedRows,
        /// The slots that are being read again, and the rows read for them so far.
        again: Option<(Vec<usize>, ParsedRows)>,
    },
    Pages {
        n_threads: usize,
        /// An error is held until the pass ends, since the statistics may explain it better or show
        /// that it came from a wrongly guessed type.
        pager: Option<Result<Box<Pager>>>,
    },
    /// The rows are discarded, since only a schema is wanted.
    Nowhere,
}

/// The size of a batch in bytes, under a memory limit.
pub(super) fn batch_len(context: ReadContext<'_>) -> usize {
    let limit = context.options.files.memory_limit.map_or(u64::MAX, |size| size.0);
    (limit / BATCHES_IN_LIMIT).min(MAX_BATCH_LEN) as usize
}

impl Sink {
    /// A sink that keeps the rows: in pages if there is a memory limit, and otherwise in memory.
    pub(super) fn for_rows(context: ReadContext<'_>, n_threads: usize) -> Self {
        Self::of(match context.options.files.memory_limit {
            Some(_) => Store::Pages { n_threads, pager: None },
            None => Store::Memory { rows: ParsedRows::default(), again: None },
        })
    }

    pub(super) fn for_schema() -> Self {
        Self::of(Store::Nowhere)
    }

    fn of(store: Store) -> Self {
        Self {
            store,
            table_stats: TableStats::default(),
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

    /// Starts a pass over the columns in `slots`, or over all columns if it is `None`.
    pub(super) fn start(
        &mut self,
        context: ReadContext<'_>,
        slots: Option<&[usize]>,
    ) -> Result<()> {
        (self.table_stats, self.totals, self.queries) = Default::default();
        match (&mut self.store, slots) {
            (Store::Memory { again, .. }, Some(slots)) => {
                *again = Some((slots.to_vec(), ParsedRows::default()))
            }
            (Store::Memory { rows, .. }, None) => *rows = ParsedRows::default(),
            (Store::Pages { n_threads, pager }, _) => {
                let files = &context.options.files;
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

    /// Reads all the rows of `source`, and returns how many were kept.
    pub(super) fn fill(
        &mut self,
        cursor: &mut Cursor,
        source: &mut dyn Source,
        plan: &Plan<'_>,
    ) -> Result<usize> {
        if self.is_paged() {
            let n_values = if plan.selection.is_sparse {
                SPARSE_ROW_OVERHEAD
            } else {
                plan.columns.len().max(1)
            };
            cursor.max_rows =
                cursor.max_rows.min(batch_len(plan.context) / (size_of::<f32>() * n_values)).max(1);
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

    fn add(&mut self, rows: ParsedRows, plan: &Plan<'_>) -> Result<()> {
        if let Store::Memory { again: Some((_, all)), .. } | Store::Memory { rows: all, .. } =
            &mut self.store
        {
            return all.append(rows);
        }
        self.table_stats.append(plan.table_stats(&rows));
        if !plan.context.is_prediction() {
            self.totals.add(&rows, false);
        }
        let stats = &self.table_stats.columns;
        // A column that mixes strings and numbers will be refused or read again, so stop writing
        // pages.
        if let Store::Pages { pager: Some(pager), .. } = &mut self.store
            && let (Ok(open), 1..) = (&mut *pager, rows.n_rows)
            && !stats.iter().zip(&plan.columns).any(|(stats, column)| {
                column.role != Role::Identifier && stats.n_strings > 0 && stats.misreads_text()
            })
        {
            let is_text = |slot: usize| {
                plan.columns[slot].kind == ColumnKind::Text || stats[slot].n_strings > 0
            };
            if let Err(error) =
                assemble(rows, plan, is_text, &mut self.queries).and_then(|data| open.push(&data))
            {
                *pager = Err(error);
            }
        }
        Ok(())
    }

    /// Ends a pass, and returns the statistics of its rows.
    pub(super) fn finish_pass(&mut self, plan: &Plan<'_>) -> TableStats {
        let none = ParsedRows::default();
        let rows = match &mut self.store {
            Store::Memory { rows, again } => {
                let (slots, corrected) = again.take().unwrap_or_default();
                for (block, corrected) in rows.blocks.iter_mut().zip(corrected.blocks) {
                    slots
                        .iter()
                        .zip(corrected.chunks)
                        .for_each(|(&slot, chunk)| block.chunks[slot] = chunk);
                }
                &*rows
            }
            _ => &none,
        };
        let mut table_stats = std::mem::take(&mut self.table_stats);
        table_stats.append(plan.table_stats(rows));
        if !plan.context.is_prediction() {
            self.totals.add(rows, true);
        }
        table_stats.totals.extend(self.totals.found().map(|(.., location)| location.to_owned()));
        table_stats
    }

    /// The dataset of this worker's rows, and their queries.
    pub(super) fn into_dataset(mut self, plan: &Plan<'_>) -> Result<(Dataset<'static>, Queries)> {
        let mut of = |rows| {
            assemble(
                rows,
                plan,
                |slot| plan.columns[slot].kind == ColumnKind::Text,
                &mut self.queries,
            )
        };
        let data = match self.store {
            Store::Memory { rows, .. } => of(rows)?,
            Store::Pages { pager: Some(pager), .. } => {
                let mut pager = pager?;
                // An empty batch gives the pager its columns even if the table has no rows.
                pager.push(&of(ParsedRows::default())?)?;
                pager.finish()?
            }
            _ => of(ParsedRows::default())?,
        };
        Ok((data, self.queries))
    }
}

//! Datasets whose features are on disk.
//!
//! A [`Pager`] writes the values as they come. A *page* is then any run of rows that is small
//! enough for the memory limit, read back as an ordinary dense or sparse store.

mod codes;
mod pager;
mod raw;
mod reader;
mod spool;
mod targets;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use ndarray::s;
use rayon::prelude::*;

pub use pager::{Pager, Paging};
pub(super) use reader::PageReader;

use super::join::{Recodings, recoded_store};
use super::targets::RowNames;
use super::{Schema, Store, Targets};
use crate::{Error, Result};
use hedgerow_support::memory::Budget;
use hedgerow_support::threads;
use raw::RawRows;

/// Larger pages are no faster, since they do not stay in cache.
const MAX_PAGE_BYTES: usize = 8 << 20;
/// A value, and its index or the copies that are made of it.
const BYTES_PER_VALUE: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Pages {
    raw: Arc<RawRows>,
    n_features: usize,
    /// Applied in turn to the values read.
    stages: Vec<Arc<Stage>>,
    budget: Budget,
    /// The first failure of a read that had no way to report it.
    failure: OnceLock<String>,
}

/// A change of category codes.
#[derive(Debug)]
struct Stage {
    recodings: Recodings,
    schema: Schema,
    row_names: Option<RowNames>,
}

impl Pages {
    fn new(raw: RawRows, n_features: usize, budget: Budget) -> Self {
        Self {
            raw: Arc::new(raw),
            n_features,
            stages: Vec::new(),
            budget,
            failure: OnceLock::new(),
        }
    }

    pub(crate) fn dim(&self) -> (usize, usize) {
        (self.raw.n_rows(), self.n_features)
    }

    pub(crate) fn is_sparse(&self) -> bool {
        self.raw.is_sparse()
    }

    pub(crate) fn n_values(&self) -> usize {
        self.raw.values.len()
    }

    /// The same rows, with the columns of `schema` and the codes of `recodings`.
    pub(super) fn recoded(&self, schema: &Schema, recodings: Recodings, targets: &Targets) -> Self {
        let mut pages = Self { n_features: schema.n_features(), ..self.clone() };
        if !recodings.is_empty() {
            let (schema, row_names) = (schema.clone(), targets.row_names.clone());
            pages.stages.push(Arc::new(Stage { recodings, schema, row_names }));
        }
        pages
    }

    pub(crate) fn read(&self, rows: Range<usize>) -> Result<Store<'static>> {
        let page = self.raw.read(rows.clone(), self.n_features)?;
        self.stages.iter().try_fold(page, |page, stage| {
            let error = |row, problem| RowNames::error(&stage.row_names, rows.start + row, problem);
            recoded_store(&page, &stage.schema, &stage.recodings, error)
        })
    }

    /// Fails if any read through a [`PageReader`] has.
    pub(crate) fn check_reads(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(Error::data(failure)))
    }

    /// The rows of each page, if each row is to take the room of `min_width` values or more.
    pub(crate) fn spans(&self, min_width: usize) -> Result<Vec<Range<usize>>> {
        let size = |row| Ok(self.raw.n_values_before(row)? + row * min_width.max(1));
        cut(self.raw.n_rows(), page_values(&self.budget), size)
    }

    /// Reads the pages of `spans`, one on each thread at a time, and has `work(ticket, rows,
    /// page)` done on them there. `ticket` and `collect` are called for each page in order.
    pub(crate) fn for_each<Ticket: Send, T: Send>(
        &self,
        spans: &[Range<usize>],
        mut ticket: impl FnMut(&Range<usize>) -> Ticket,
        work: impl Fn(Ticket, &Range<usize>, Store<'static>) -> Result<T> + Sync,
        mut collect: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for spans in spans.chunks(rayon::current_num_threads()) {
            let tickets: Vec<Ticket> = spans.iter().map(&mut ticket).collect();
            let work =
                |(rows, ticket): (&Range<usize>, _)| work(ticket, rows, self.read(rows.clone())?);
            let results: Vec<Result<T>> = spans.par_iter().zip(tickets).map(work).collect();
            results.into_iter().try_for_each(|result| collect(result?))?;
        }
        Ok(())
    }

    /// New pages with `n_features`, of what `change(rows, page)` makes of each of these.
    pub(super) fn rewritten(
        &self,
        min_width: usize,
        n_features: usize,
        change: impl Fn(&Range<usize>, Store<'static>) -> Result<Store<'static>> + Sync,
    ) -> Result<Store<'static>> {
        let mut raw = RawRows::new(&self.budget);
        threads::install(0, || {
            let change = |(), rows: &Range<usize>, page| change(rows, page);
            self.for_each(&self.spans(min_width)?, |_| (), change, |page| raw.append(&page))
        })?;
        Ok(Store::Paged(Self::new(raw, n_features, self.budget.clone())))
    }
}

impl Store<'_> {
    /// Calls `visit(first_row, page)` with runs of the rows that each fit in a page of `budget`.
    pub(super) fn for_each_page(
        &self,
        budget: &Budget,
        mut visit: impl FnMut(usize, &Store<'_>) -> Result<()>,
    ) -> Result<()> {
        let spans = match self {
            Store::Dense(values) => {
                cut(values.nrows(), page_values(budget), |row| Ok(row * (values.ncols() + 1)))?
            }
            Store::Sparse(matrix) => {
                cut(matrix.n_rows(), page_values(budget), |row| Ok(row + matrix.row_starts()[row]))?
            }
            Store::Paged(pages) => pages.spans(0)?,
            Store::Binned(_) => return Err(Error::data("page the data before binning it")),
        };
        spans.into_iter().try_for_each(|rows| match self {
            Store::Dense(values) => {
                visit(rows.start, &Store::Dense(values.slice(s![rows, ..]).into()))
            }
            Store::Sparse(matrix) => visit(rows.start, &Store::Sparse(matrix.slice(rows))),
            Store::Paged(pages) => visit(rows.start, &pages.read(rows)?),
            Store::Binned(_) => Ok(()),
        })
    }
}

/// The most values in a page, such that each thread can have one.
fn page_values(budget: &Budget) -> usize {
    (budget.window_bytes() / rayon::current_num_threads()).min(MAX_PAGE_BYTES) / BYTES_PER_VALUE
}

/// Cuts rows into the longest runs of at most `max_size`, or else of one row. `size_before(row)`
/// is that of all the earlier rows.
pub(crate) fn cut(
    n_rows: usize,
    max_size: usize,
    size_before: impl Fn(usize) -> Result<usize>,
) -> Result<Vec<Range<usize>>> {
    let (mut spans, mut start) = (Vec::new(), 0);
    while start < n_rows {
        let most = size_before(start)?.saturating_add(max_size);
        let (mut end, mut too_far) = (start + 1, n_rows + 1);
        while end + 1 < too_far {
            let middle = end.midpoint(too_far);
            *(if size_before(middle)? <= most { &mut end } else { &mut too_far }) = middle;
        }
        spans.push(start..end);
        start = end;
    }
    Ok(spans)
}

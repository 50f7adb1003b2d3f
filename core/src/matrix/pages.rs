//! Feature values on disk.
//!
//! A *page* is any run of rows that is small enough for the memory limit. It is read back as an
//! ordinary dense or sparse matrix.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use hedgerow_support::memory::Budget;
use hedgerow_support::threads;
use ndarray::s;
use rayon::prelude::*;

use super::memory::Matrix;
use super::recode::{Recodings, recode};
use super::row_file::RowFile;
use crate::schema::Schema;
use crate::targets::{RowNames, Targets};
use crate::{Error, Result};

/// Larger pages are no faster, since they do not stay in cache.
const MAX_PAGE_BYTES: usize = 8 << 20;
/// The memory allowed per value: 4 bytes, and 4 more for its index or a temporary copy.
const BYTES_PER_VALUE: usize = 8;

#[derive(Clone, Debug)]
pub(crate) struct Pages {
    raw: Arc<RowFile>,
    n_features: usize,
    /// Recodings, applied in order to each page as it is read.
    steps: Vec<Arc<RecodeStep>>,
    budget: Budget,
    /// The first failure of a read that had no way to report it.
    failure: OnceLock<String>,
}

/// A change of category codes.
#[derive(Debug)]
struct RecodeStep {
    recodings: Recodings,
    schema: Schema,
    row_names: Option<RowNames>,
}

impl Pages {
    pub(crate) fn new(raw: RowFile, n_features: usize, budget: Budget) -> Self {
        Self { raw: Arc::new(raw), n_features, steps: Vec::new(), budget, failure: OnceLock::new() }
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
    pub(crate) fn recoded(&self, schema: &Schema, recodings: Recodings, targets: &Targets) -> Self {
        let mut pages = Self { n_features: schema.n_features(), ..self.clone() };
        if !recodings.is_empty() {
            let (schema, row_names) = (schema.clone(), targets.row_names.clone());
            pages.steps.push(Arc::new(RecodeStep { recodings, schema, row_names }));
        }
        pages
    }

    pub(crate) fn read(&self, rows: Range<usize>) -> Result<Matrix<'static>> {
        let page = self.raw.read(rows.clone(), self.n_features)?;
        self.steps.iter().try_fold(page, |page, step| {
            let error = |row, problem| RowNames::error(&step.row_names, rows.start + row, problem);
            recode(&page, &step.schema, &step.recodings, error)
        })
    }

    /// Keeps the error of a read whose caller cannot return it, for `check_reads`.
    pub(crate) fn record_failure(&self, error: &Error) {
        self.failure.get_or_init(|| error.to_string());
    }

    /// Returns the first error that was [recorded](Self::record_failure).
    pub(crate) fn check_reads(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(Error::data(failure)))
    }

    /// The row range of each page, reserving room for at least `min_width` values per row.
    pub(crate) fn spans(&self, min_width: usize) -> Result<Vec<Range<usize>>> {
        let size = |row| Ok(self.raw.n_values_before(row)? + row * min_width.max(1));
        split_rows(self.raw.n_rows(), page_values(&self.budget), size)
    }

    /// Reads the pages of `spans` in parallel, one per thread, and calls `work(state, rows, page)`
    /// on each. `prepare`, which makes the state, and `collect` are called in page order.
    pub(crate) fn for_each<State: Send, T: Send>(
        &self,
        spans: &[Range<usize>],
        mut prepare: impl FnMut(&Range<usize>) -> State,
        work: impl Fn(State, &Range<usize>, Matrix<'static>) -> Result<T> + Sync,
        mut collect: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for spans in spans.chunks(rayon::current_num_threads()) {
            let states: Vec<State> = spans.iter().map(&mut prepare).collect();
            let work =
                |(rows, state): (&Range<usize>, _)| work(state, rows, self.read(rows.clone())?);
            let results: Vec<Result<T>> = spans.par_iter().zip(states).map(work).collect();
            results.into_iter().try_for_each(|result| collect(result?))?;
        }
        Ok(())
    }

    /// Writes `change(rows, page)` of each page to a new file, whose rows have `n_features`
    /// columns.
    pub(crate) fn rewritten(
        &self,
        min_width: usize,
        n_features: usize,
        change: impl Fn(&Range<usize>, Matrix<'static>) -> Result<Matrix<'static>> + Sync,
    ) -> Result<Self> {
        let mut raw = RowFile::new(&self.budget);
        threads::install(0, || {
            let change = |(), rows: &Range<usize>, page| change(rows, page);
            self.for_each(&self.spans(min_width)?, |_| (), change, |page| raw.append(&page))
        })?;
        Ok(Self::new(raw, n_features, self.budget.clone()))
    }
}

/// Feature values that have not been binned, wherever they are.
#[derive(Clone, Copy)]
pub(crate) enum RawValues<'a> {
    Memory(&'a Matrix<'a>),
    Paged(&'a Pages),
}

impl RawValues<'_> {
    /// The numbers of rows and of features.
    pub(crate) fn dim(self) -> (usize, usize) {
        match self {
            Self::Memory(matrix) => matrix.dim(),
            Self::Paged(pages) => pages.dim(),
        }
    }

    pub(crate) fn is_sparse(self) -> bool {
        match self {
            Self::Memory(matrix) => matrix.is_sparse(),
            Self::Paged(pages) => pages.is_sparse(),
        }
    }

    /// Calls `visit(first_row, page)` with runs of the rows that each fit in a page of `budget`.
    pub(crate) fn for_each_page(
        self,
        budget: &Budget,
        mut visit: impl FnMut(usize, &Matrix<'_>) -> Result<()>,
    ) -> Result<()> {
        let (n_rows, max_values) = (self.dim().0, page_values(budget));
        let spans = match self {
            Self::Memory(Matrix::Dense(values)) => {
                split_rows(n_rows, max_values, |row| Ok(row * (values.ncols() + 1)))?
            }
            Self::Memory(Matrix::Sparse(matrix)) => {
                split_rows(n_rows, max_values, |row| Ok(row + matrix.row_starts()[row]))?
            }
            Self::Paged(pages) => pages.spans(0)?,
        };
        spans.into_iter().try_for_each(|rows| {
            let first_row = rows.start;
            let page = match self {
                Self::Memory(Matrix::Dense(values)) => {
                    Matrix::Dense(values.slice(s![rows, ..]).into())
                }
                Self::Memory(Matrix::Sparse(matrix)) => Matrix::Sparse(matrix.slice(rows)),
                Self::Paged(pages) => pages.read(rows)?,
            };
            visit(first_row, &page)
        })
    }
}

/// The most values in a page, such that each thread can have one.
fn page_values(budget: &Budget) -> usize {
    (budget.window_bytes() / rayon::current_num_threads()).min(MAX_PAGE_BYTES) / BYTES_PER_VALUE
}

/// Splits the rows into the longest ranges of at most `max_size`. A larger row gets a range of its
/// own. `size_before(row)` is the total size of the earlier rows.
pub(crate) fn split_rows(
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

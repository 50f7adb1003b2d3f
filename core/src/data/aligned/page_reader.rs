//! Reads rows from pages, and caches each thread's last block, since predictors ask for the same
//! block once per feature.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hedgerow_support::threads::lock;

use crate::data::features::Store;
use crate::matrix::Pages;

/// A request for fewer values than this reads ahead.
const MIN_VALUES: usize = 8192;

type Block = Arc<(Range<usize>, Store<'static>)>;

#[derive(Debug)]
pub(super) struct PageReader<'a> {
    pages: &'a Pages,
    min_rows: usize,
    /// The block that each thread read last.
    latest: Vec<Mutex<Option<Block>>>,
}

impl<'a> PageReader<'a> {
    pub(super) fn new(pages: &'a Pages) -> Self {
        let n_threads = rayon::current_thread_index().map_or(1, |_| rayon::current_num_threads());
        let row_len = pages.n_values().div_ceil(pages.dim().0.max(1)).max(1);
        let latest = (0..n_threads).map(|_| Mutex::default()).collect();
        Self { pages, min_rows: MIN_VALUES / row_len, latest }
    }

    /// Calls `visit` with a store in memory that has `rows`, and their range within it. If the read
    /// fails, the error is kept for [`Pages::check_reads`] instead.
    pub(super) fn visit(&self, rows: Range<usize>, visit: impl FnOnce(&Store<'_>, Range<usize>)) {
        let latest = &self.latest[rayon::current_thread_index().unwrap_or(0) % self.latest.len()];
        let has_rows = |block: &Block| block.0.start <= rows.start && rows.end <= block.0.end;
        // Do not read under the lock: while this thread waits for its rayon tasks, it may steal one
        // that needs the lock.
        let kept = lock(latest).clone().filter(has_rows);
        let block = kept.or_else(|| {
            let end = rows.end.max(rows.start + self.min_rows).min(self.pages.dim().0);
            let read = self.pages.read(rows.start..end);
            let page =
                Store::Memory(read.inspect_err(|error| self.pages.record_failure(error)).ok()?);
            Some(Arc::clone(lock(latest).insert(Arc::new((rows.start..end, page)))))
        });
        if let Some((own, page)) = block.as_deref() {
            visit(page, rows.start - own.start..rows.end - own.start);
        }
    }
}

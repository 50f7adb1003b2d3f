//! However the rows are shared out, every worker ends with what one process would have.
//!
//! The workers here are threads. The command line's tests have real processes and transports.

mod columns;
mod faults;
mod rows;

use std::ops::Range;

use hedgerow::{Dataset, Result};
use hedgerow_core::on_threads;

/// The `n_workers` uneven shares of `n_rows` rows, which end at multiples of 10. Of three or more
/// workers, the first has no rows.
fn shares(n_rows: usize, n_workers: usize) -> Vec<Range<usize>> {
    let first = usize::from(n_workers > 2);
    let end = |rank: usize| match rank {
        _ if rank == n_workers => n_rows,
        _ => n_rows * rank.saturating_sub(first).pow(2) / (n_workers - first).pow(2) / 10 * 10,
    };
    (0..n_workers).map(|rank| end(rank)..end(rank + 1)).collect()
}

/// What `work` gives each of `n_workers`, from its joined share of the `n_rows` of a `table`.
fn on_shares<T: Send>(
    n_workers: usize,
    n_rows: usize,
    table: impl Fn(Range<usize>) -> Dataset<'static> + Sync,
    work: impl Fn(&Dataset<'static>, Range<usize>) -> Result<T> + Sync,
) -> Vec<Result<T>> {
    on_threads(n_workers, |worker| {
        let rows = shares(n_rows, n_workers).swap_remove(worker.rank());
        work(&table(rows.clone()).join(worker)?, rows)
    })
}

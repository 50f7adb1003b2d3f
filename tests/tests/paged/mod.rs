//! Data that is paged gives what it would in memory.
//!
//! The limit here is so low that a small table has many pages, and its rows' state is in files too.

mod batches;
mod same_bytes;

use std::ops::Range;

use hedgerow::{Dataset, Pager, Paging, Result, Training};

use crate::support::params;

const TINY: u64 = 2000;

fn page(
    limit: u64,
    batches: impl IntoIterator<Item = Dataset<'static>>,
) -> Result<Dataset<'static>> {
    let mut pager = Pager::new(Paging::new(limit))?;
    batches.into_iter().try_for_each(|batch| pager.push(&batch))?;
    pager.finish()
}

/// Uneven batches, some of them empty, which are cut at multiples of 10.
fn batches(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let end = move |tenths: usize| match tenths {
        10 => rows.end,
        _ => rows.start + rows.len() * tenths / 100 * 10,
    };
    [(0, 0), (0, 1), (1, 5), (5, 5), (5, 7), (7, 10)]
        .map(|(from, to)| end(from)..end(to))
        .into_iter()
}

/// The model, and each metric on the training rows and on some held out, round by round.
fn outcome(pairs: &str, data: &Dataset<'static>) -> Result<(Vec<u8>, hedgerow::History)> {
    let [kept, held] = data.hold_out(0.2, 3)?;
    let training = Training::new(&params(pairs), 3).validate_on_training_rows("train");
    let trained = training.validate_on("held", &held).run(&kept)?;
    Ok((trained.model.to_bytes()?, trained.history))
}

#[track_caller]
fn assert_same_under(
    limit: u64,
    pairs: &str,
    n_rows: usize,
    table: impl Fn(Range<usize>) -> Dataset<'static>,
) {
    let (whole, paged) = (table(0..n_rows), page(limit, batches(0..n_rows).map(table)).unwrap());
    assert!(paged.is_paged() && paged.schema() == whole.schema());
    let [expected, got] = [whole, paged]
        .map(|data| outcome(pairs, &data).unwrap_or_else(|error| panic!("{pairs}: {error}")));
    assert_eq!(got.1, expected.1, "{pairs}");
    assert!(got.0 == expected.0, "{pairs}");
}

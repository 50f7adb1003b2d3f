//! Bins rows that are spread over workers or pages, with the cuts that the whole table would get.
//!
//! Column statistics are merged. Samples are chosen by global row number, so they can be pooled.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use hedgerow_support::memory::Budget;
use rayon::prelude::*;
use serde_bytes::ByteBuf;

use super::column::Column;
use super::layout::Layout;
use super::stats::{Binner, ColumnStats, Sample};
use super::{dense, paged, sparse};
use crate::matrix::{Matrix, RawValues};
use crate::{Context, Result};

/// The most sampled values in one exchange, unless a single column has more.
const EXCHANGE_VALUES: usize = 1 << 21;
/// However low the memory limit, one pass over the pages takes samples of this many values.
const MIN_PASS_VALUES: usize = 1 << 16;

pub(super) fn bin(
    raw: RawValues<'_>,
    binner: &Binner,
    context: &Context,
    budget: &Budget,
) -> Result<(Vec<Column>, Layout)> {
    let mut own = StatsByFeature::new();
    let count = |page: &Matrix<'_>, binner: &Binner| match page {
        Matrix::Dense(values) => dense::column_stats(values.view(), binner),
        Matrix::Sparse(matrix) => sparse::column_stats(matrix, binner),
    };
    for_each_page(raw, binner, count, |all_stats| merge(&mut own, all_stats, binner))?;
    own.values().try_for_each(|stats| binner.check(stats))?;
    let mut all = StatsByFeature::new();
    for share in context.exchange(own.into_values().collect::<Vec<_>>())? {
        merge(&mut all, share, binner);
    }

    let (to_sample, unsampled): (Vec<_>, Vec<_>) =
        all.into_values().partition(|stats| binner.sampling_rate(stats) > 0.0);
    let pass_values = (budget.window_bytes() / size_of::<(f32, f32)>()).max(MIN_PASS_VALUES);
    let (mut to_sample, mut sampled) = (to_sample.into_iter(), Vec::new().into_iter());
    let next = || {
        if sampled.len() == 0 && to_sample.len() > 0 {
            let mut n_values = 0;
            let all_stats: Vec<ColumnStats> = std::iter::from_fn(|| {
                let stats = (n_values < pass_values).then(|| to_sample.next())??;
                n_values += stats.sample_len(binner.sampling_rate(&stats));
                Some(stats)
            })
            .collect();
            sampled = sample(raw, all_stats, binner)?.into_iter();
        }
        Ok(sampled.next())
    };
    let mut columns = cut(next, binner, context)?;
    for stats in unsampled {
        columns.extend(binner.column(stats, Sample::new())?);
    }
    columns.sort_unstable_by_key(Column::feature_idx);
    let layout = match raw {
        RawValues::Memory(Matrix::Dense(values)) => dense::encode(values.view(), &columns)?,
        RawValues::Memory(Matrix::Sparse(matrix)) => sparse::encode(matrix, &columns)?,
        RawValues::Paged(pages) => paged::encode(pages, &columns, budget)?,
    };
    Ok((columns, layout))
}

/// Calls `work` on each page and passes the results to `collect` in order. A matrix in memory is
/// one page.
fn for_each_page<T: Send>(
    raw: RawValues<'_>,
    binner: &Binner,
    work: impl Fn(&Matrix<'_>, &Binner) -> T + Sync,
    mut collect: impl FnMut(T),
) -> Result<()> {
    let pages = match raw {
        RawValues::Memory(matrix) => {
            collect(work(matrix, binner));
            return Ok(());
        }
        RawValues::Paged(pages) => pages,
    };
    let work = |(), rows: &Range<usize>, page| Ok(work(&page, &binner.starting_at(rows.start)));
    pages.for_each(
        &pages.spans(0)?,
        |_| (),
        work,
        |result| {
            collect(result);
            Ok(())
        },
    )
}

/// Column statistics, keyed by feature index.
type StatsByFeature = BTreeMap<usize, ColumnStats>;

fn merge(all_stats: &mut StatsByFeature, later: Vec<ColumnStats>, binner: &Binner) {
    for stats in later {
        match all_stats.entry(stats.feature_idx) {
            Entry::Vacant(first) => drop(first.insert(stats)),
            Entry::Occupied(earlier) => binner.merge(earlier.into_mut(), stats),
        }
    }
}

/// Pairs each column's merged statistics with this worker's part of its sample.
fn sample(
    raw: RawValues<'_>,
    all_stats: Vec<ColumnStats>,
    binner: &Binner,
) -> Result<Vec<(ColumnStats, Sample)>> {
    let features: Vec<usize> = all_stats.iter().map(|stats| stats.feature_idx).collect();
    let rates: Vec<f64> = all_stats.iter().map(|stats| binner.sampling_rate(stats)).collect();
    let draw = |page: &Matrix<'_>, binner: &Binner| match page {
        Matrix::Dense(values) => dense::samples(values.view(), &features, &rates, binner),
        Matrix::Sparse(matrix) => sparse::samples(matrix, &features, &rates, binner),
    };
    let mut samples = vec![Sample::new(); all_stats.len()];
    for_each_page(raw, binner, draw, |parts| {
        samples.iter_mut().zip(parts).for_each(|(sample, part)| sample.extend(part));
    })?;
    Ok(all_stats.into_iter().zip(samples).collect())
}

/// Pools the workers' samples and chooses the cuts. `next` yields each column's statistics and this
/// worker's part of its sample.
fn cut(
    mut next: impl FnMut() -> Result<Option<(ColumnStats, Sample)>>,
    binner: &Binner,
    context: &Context,
) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    loop {
        let (mut all_stats, mut own, mut n_values) = (Vec::new(), Vec::new(), 0);
        while n_values < EXCHANGE_VALUES
            && let Some((stats, sample)) = next()?
        {
            n_values += stats.sample_len(binner.sampling_rate(&stats));
            all_stats.push(stats);
            own.push(to_bytes(&sample));
        }
        if all_stats.is_empty() {
            return Ok(columns);
        }
        let shares = context.exchange(own)?;
        let column = |(idx, stats): (usize, ColumnStats)| {
            let parts = shares.iter().filter_map(|share| share.get(idx));
            binner.column(stats, parts.flat_map(|bytes| entries(bytes)).collect())
        };
        let batch: Result<Vec<_>> = all_stats.into_par_iter().enumerate().map(column).collect();
        columns.extend(batch?.into_iter().flatten());
    }
}

fn to_bytes(sample: &Sample) -> ByteBuf {
    let numbers = sample.iter().flat_map(|&(value, weight)| [value, weight]);
    ByteBuf::from(numbers.flat_map(f32::to_le_bytes).collect::<Vec<u8>>())
}

fn entries(bytes: &[u8]) -> impl Iterator<Item = (f32, f32)> {
    bytes
        .as_chunks()
        .0
        .as_chunks()
        .0
        .iter()
        .map(|pair: &[_; 2]| pair.map(f32::from_le_bytes).into())
}

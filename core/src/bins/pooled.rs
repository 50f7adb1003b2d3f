//! Bins rows that are not in one piece, because several workers hold them or they are in pages,
//! with the cuts that the whole table would get.
//!
//! The censuses are merged, and the samples, which go by global row numbers, are pooled.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use hedgerow_support::memory::Budget;
use rayon::prelude::*;
use serde_bytes::ByteBuf;

use super::column::Column;
use super::layout::Layout;
use super::stats::{Binning, Census, Sample};
use super::{dense, paged, sparse};
use crate::matrix::{Matrix, RawValues};
use crate::{Context, Result};

/// The most sampled values in one exchange, but for a single column's.
const EXCHANGE_VALUES: usize = 1 << 21;
/// However low the memory limit, one pass over the pages takes samples of this many values.
const MIN_PASS_VALUES: usize = 1 << 16;

pub(super) fn bin(
    raw: RawValues<'_>,
    binning: &Binning,
    context: &Context,
    budget: &Budget,
) -> Result<(Vec<Column>, Layout)> {
    let mut own = Censuses::new();
    let count = |page: &Matrix<'_>, binning: &Binning| match page {
        Matrix::Dense(values) => dense::censuses(values.view(), binning),
        Matrix::Sparse(matrix) => sparse::censuses(matrix, binning),
    };
    for_each_page(raw, binning, count, |censuses| merge(&mut own, censuses, binning))?;
    own.values().try_for_each(|census| binning.check(census))?;
    let mut all = Censuses::new();
    for share in context.exchange(own.into_values().collect::<Vec<_>>())? {
        merge(&mut all, share, binning);
    }

    let (to_sample, settled): (Vec<_>, Vec<_>) =
        all.into_values().partition(|census| binning.sampling_rate(census) > 0.0);
    let pass_values = (budget.window_bytes() / size_of::<(f32, f32)>()).max(MIN_PASS_VALUES);
    let (mut to_sample, mut sampled) = (to_sample.into_iter(), Vec::new().into_iter());
    let next = || {
        if sampled.len() == 0 && to_sample.len() > 0 {
            let mut n_values = 0;
            let censuses: Vec<Census> = std::iter::from_fn(|| {
                let census = (n_values < pass_values).then(|| to_sample.next())??;
                n_values += census.sample_len(binning.sampling_rate(&census));
                Some(census)
            })
            .collect();
            sampled = sample(raw, censuses, binning)?.into_iter();
        }
        Ok(sampled.next())
    };
    let mut columns = cut(next, binning, context)?;
    for census in settled {
        columns.extend(binning.column(census, Sample::new())?);
    }
    columns.sort_unstable_by_key(Column::feature_idx);
    let layout = match raw {
        RawValues::Memory(Matrix::Dense(values)) => dense::encode(values.view(), &columns)?,
        RawValues::Memory(Matrix::Sparse(matrix)) => sparse::encode(matrix, &columns)?,
        RawValues::Paged(pages) => paged::encode(pages, &columns, budget)?,
    };
    Ok((columns, layout))
}

/// Has `work` done on each page, and `collect`s the results in order. A store in memory is one.
fn for_each_page<T: Send>(
    raw: RawValues<'_>,
    binning: &Binning,
    work: impl Fn(&Matrix<'_>, &Binning) -> T + Sync,
    mut collect: impl FnMut(T),
) -> Result<()> {
    let pages = match raw {
        RawValues::Memory(matrix) => {
            collect(work(matrix, binning));
            return Ok(());
        }
        RawValues::Paged(pages) => pages,
    };
    let work = |(), rows: &Range<usize>, page| Ok(work(&page, &binning.starting_at(rows.start)));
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

/// By feature.
type Censuses = BTreeMap<usize, Census>;

fn merge(censuses: &mut Censuses, later: Vec<Census>, binning: &Binning) {
    for census in later {
        match censuses.entry(census.feature_idx) {
            Entry::Vacant(first) => drop(first.insert(census)),
            Entry::Occupied(earlier) => binning.merge(earlier.into_mut(), census),
        }
    }
}

/// Each of some merged censuses, with this worker's part of its sample.
fn sample(
    raw: RawValues<'_>,
    censuses: Vec<Census>,
    binning: &Binning,
) -> Result<Vec<(Census, Sample)>> {
    let features: Vec<usize> = censuses.iter().map(|census| census.feature_idx).collect();
    let rates: Vec<f64> = censuses.iter().map(|census| binning.sampling_rate(census)).collect();
    let draw = |page: &Matrix<'_>, binning: &Binning| match page {
        Matrix::Dense(values) => dense::samples(values.view(), &features, &rates, binning),
        Matrix::Sparse(matrix) => sparse::samples(matrix, &features, &rates, binning),
    };
    let mut samples = vec![Sample::new(); censuses.len()];
    for_each_page(raw, binning, draw, |parts| {
        samples.iter_mut().zip(parts).for_each(|(sample, part)| sample.extend(part));
    })?;
    Ok(censuses.into_iter().zip(samples).collect())
}

/// The columns of the censuses that `next` gives, each with this worker's part of its sample.
fn cut(
    mut next: impl FnMut() -> Result<Option<(Census, Sample)>>,
    binning: &Binning,
    context: &Context,
) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    loop {
        let (mut censuses, mut own, mut n_values) = (Vec::new(), Vec::new(), 0);
        while n_values < EXCHANGE_VALUES
            && let Some((census, sample)) = next()?
        {
            n_values += census.sample_len(binning.sampling_rate(&census));
            censuses.push(census);
            own.push(to_bytes(&sample));
        }
        if censuses.is_empty() {
            return Ok(columns);
        }
        let shares = context.exchange(own)?;
        let column = |(idx, census): (usize, Census)| {
            let parts = shares.iter().filter_map(|share| share.get(idx));
            binning.column(census, parts.flat_map(|bytes| entries(bytes)).collect())
        };
        let batch: Result<Vec<_>> = censuses.into_par_iter().enumerate().map(column).collect();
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

//! Bins rows that several workers hold, with the cuts that one worker would choose for them all.
//!
//! The censuses are merged, and the samples, which go by global row numbers, are pooled.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rayon::prelude::*;
use serde_bytes::ByteBuf;

use super::census::{Binning, Census, Sample};
use super::{Column, Layout, dense, sparse};
use crate::data::Store;
use crate::{Context, Error, Result};

/// The most sampled values in one exchange, but for a single column's.
const EXCHANGE_VALUES: usize = 1 << 21;

pub(super) fn bin(
    store: &Store<'_>,
    binning: &Binning,
    context: &Context,
) -> Result<(Vec<Column>, Layout)> {
    let unbinned = || Error::data("the data holds only bins");
    let own = match store {
        Store::Dense(values) => dense::censuses(values.view(), binning),
        Store::Sparse(matrix) => sparse::censuses(matrix, binning),
        Store::Binned(_) => return Err(unbinned()),
    };
    own.iter().try_for_each(|census| binning.check(census))?;
    let censuses = merged(context.exchange(own)?.into_iter().flatten(), binning);

    let (to_sample, settled): (Vec<_>, Vec<_>) =
        censuses.partition(|census| binning.sampling_rate(census) > 0.0);
    let features: Vec<usize> = to_sample.iter().map(|census| census.feature_idx).collect();
    let rates: Vec<f64> = to_sample.iter().map(|census| binning.sampling_rate(census)).collect();
    let own_samples = match store {
        Store::Dense(values) => dense::samples(values.view(), &features, &rates, binning),
        Store::Sparse(matrix) => sparse::samples(matrix, &features, &rates, binning),
        Store::Binned(_) => return Err(unbinned()),
    };
    let mut columns = cut(to_sample.into_iter().zip(own_samples), binning, context)?;
    for census in settled {
        columns.extend(binning.column(census, Sample::new())?);
    }
    columns.sort_unstable_by_key(Column::feature_idx);
    let layout = match store {
        Store::Dense(values) => dense::encode(values.view(), &columns)?,
        Store::Sparse(matrix) => sparse::encode(matrix, &columns)?,
        Store::Binned(_) => return Err(unbinned()),
    };
    Ok((columns, layout))
}

/// One census for each feature, ascending, from those of runs of rows in their order.
fn merged(
    censuses: impl Iterator<Item = Census>,
    binning: &Binning,
) -> impl Iterator<Item = Census> {
    let mut merged = BTreeMap::new();
    for census in censuses {
        match merged.entry(census.feature_idx) {
            Entry::Vacant(first) => drop(first.insert(census)),
            Entry::Occupied(earlier) => binning.merge(earlier.into_mut(), census),
        }
    }
    merged.into_values()
}

/// The columns of some merged censuses, each of which comes with this worker's part of its sample.
fn cut(
    sampled: impl Iterator<Item = (Census, Sample)>,
    binning: &Binning,
    context: &Context,
) -> Result<Vec<Column>> {
    let (mut sampled, mut columns) = (sampled.peekable(), Vec::new());
    while sampled.peek().is_some() {
        let (mut censuses, mut own, mut n_values) = (Vec::new(), Vec::new(), 0);
        while let Some((census, sample)) = sampled.next_if(|_| n_values < EXCHANGE_VALUES) {
            n_values += census.sample_len(binning.sampling_rate(&census));
            censuses.push(census);
            own.push(to_bytes(&sample));
        }
        let shares = context.exchange(own)?;
        let column = |(idx, census): (usize, Census)| {
            let parts = shares.iter().filter_map(|share| share.get(idx));
            binning.column(census, parts.flat_map(|bytes| entries(bytes)).collect())
        };
        let batch: Result<Vec<_>> = censuses.into_par_iter().enumerate().map(column).collect();
        columns.extend(batch?.into_iter().flatten());
    }
    Ok(columns)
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

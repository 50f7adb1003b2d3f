//! A hash of a table, so that a checkpoint is resumed on its own data only, and a report can tell
//! a model's training table from others.
//!
//! It is the wrapping sum of a hash of each value with its column and its row's global number. So
//! it depends neither on who holds which rows or columns, nor on whether they are dense or sparse.
//! It guards against mistakes, not against forgery.

use std::ops::Range;

use hedgerow_core::data::{AlignedFeatures, Schema, Targets};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, Dataset, Planes, Reduce, Result, Warnings};
use hedgerow_support::threads::{BLOCK_ROWS, par_blocks};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Fingerprint(u64);

impl Fingerprint {
    /// The same, with some `values` that every worker has alike.
    pub(crate) fn with(self, values: &[f32]) -> Self {
        Self(self.0.wrapping_add(hash(RandomKey::new(0), values.iter().copied().enumerate())))
    }
}

pub(crate) fn of_rows(
    features: &AlignedFeatures<'_>,
    n_features: usize,
    targets: &Targets,
    context: &Context,
) -> Result<Fingerprint> {
    let held = features.stored_features(n_features)?;
    let (selection, everyone) = (features.select(&held), context.everyone());
    // Under a column split, every worker has the same targets.
    let counts_targets = context.column_share().is_none() || everyone.collective().rank() == 0;
    let mut group_sizes = vec![0.0; targets.groups().map_or(0, |_| targets.n_rows())];
    targets.groups().into_iter().flatten().for_each(|rows| {
        group_sizes[rows.start] = rows.len() as f32;
    });
    let of_targets = |row: usize| {
        let own = [targets.weight(row) as f32, group_sizes.get(row).copied().unwrap_or(0.0)];
        let times = targets.time_bounds().into_iter().flat_map(move |bounds| bounds[row].times());
        let planes = [Some(targets.labels()), targets.base_margin()].into_iter().flatten();
        own.into_iter().chain(times).chain(planes.flat_map(move |planes| row_of(planes, row)))
    };
    sum_blocks(targets.n_rows(), &everyone, |rows| {
        let mut sum = 0u64;
        selection.reader().for_each_row(rows, |row, entries| {
            let key = row_key(row, context);
            sum = sum.wrapping_add(hash_features(key, &held, entries));
            if counts_targets {
                sum = sum.wrapping_add(hash(key.child(1), of_targets(row).enumerate()));
            }
        });
        sum
    })
}

/// A hash of the features of `data`, as a model with this `schema` reads them. Every worker must
/// call this together.
pub fn table_fingerprint(data: &Dataset<'_>, schema: &Schema) -> Result<u64> {
    let features = AlignedFeatures::new(data, schema, &Warnings::silent())?;
    let held = features.stored_features(schema.n_features())?;
    let (selection, context) = (features.select(&held), data.context());
    let sum = sum_blocks(data.n_rows(), &context.everyone(), |rows| {
        let mut sum = 0u64;
        selection.reader().for_each_row(rows, |row, entries| {
            sum = sum.wrapping_add(hash_features(row_key(row, context), &held, entries));
        });
        sum
    })?;
    features.check_reads().map(|()| sum.0)
}

pub(crate) fn of_margins(margins: &Planes<f32>, context: &Context) -> Result<Fingerprint> {
    let of_row = |row| hash(row_key(row, context), row_of(margins, row).enumerate());
    sum_blocks(margins.n_rows(), context, |rows| rows.map(of_row).fold(0, u64::wrapping_add))
}

/// The hash of one row's `entries`, each of which is a position in `held` and a value.
fn hash_features(key: RandomKey, held: &[u32], entries: &[(usize, f32)]) -> u64 {
    hash(key.child(0), entries.iter().map(|&(slot, value)| (held[slot] as usize, value)))
}

fn row_of(planes: &Planes<f32>, row: usize) -> impl Iterator<Item = f32> {
    (0..planes.n_outputs()).map(move |output_idx| planes.plane(output_idx)[row])
}

fn row_key(row: usize, context: &Context) -> RandomKey {
    RandomKey::new(1).child(context.global_row(row))
}

fn hash(key: RandomKey, entries: impl Iterator<Item = (usize, f32)>) -> u64 {
    let of_entry = |(idx, x): (usize, f32)| key.bits((idx as u64) << 32 | u64::from(x.to_bits()));
    entries.map(of_entry).fold(0, u64::wrapping_add)
}

fn sum_blocks(
    n_rows: usize,
    context: &Context,
    of_block: impl Fn(Range<usize>) -> u64 + Send + Sync,
) -> Result<Fingerprint> {
    let own = par_blocks(n_rows, BLOCK_ROWS).map(of_block).reduce(|| 0, u64::wrapping_add);
    // In halves, whose sums over the workers cannot overflow.
    let mut halves = [own >> 32, own & 0xffff_ffff].map(u64::cast_signed);
    context.collective().allreduce(&mut halves, Reduce::Sum)?;
    let [high, low] = halves.map(i64::cast_unsigned);
    Ok(Fingerprint((high << 32).wrapping_add(low)))
}

//! Merges the copies of a row into one row of their total weight.
//!
//! A copy in another fold rewards a model for memorising, so early stopping would come too late and
//! the score would flatter. Rows may also coincide by chance, and those must stay apart. So they are
//! merged only if their features are too fine for chance, and their labels never disagree.
//!
//! Rows of weight 0 are dropped, and the others are put in the order of their hashes. A table
//! therefore gives one model in any order of its rows.

use std::collections::HashSet;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Result};
use hedgerow_support::threads::{BLOCK_ROWS, par_blocks};
use rayon::prelude::*;

/// A larger table is copied only if it has rows to merge.
const MAX_SORTED_ROWS: usize = 100_000;
/// Rows cannot coincide by chance if so many features differ in half of the sampled rows.
const MIN_FINE_FEATURES: usize = 3;
const SAMPLE_ROWS: usize = 200;

/// A row's number, after the hashes of its features and of its targets.
type Hashed = (u64, u64, usize);

/// The rows to train on, unless those are `data`'s as they are.
pub(crate) fn merged(data: &Dataset<'_>) -> Result<Option<Dataset<'static>>> {
    let (features, targets) = (AlignedFeatures::as_is(data), data.targets());
    let all: Vec<u32> = (0..data.n_features() as u32).collect();
    let selection = features.select(&all);
    let hash_block = |rows| {
        let mut hashed = Vec::new();
        selection.reader().for_each_row(rows, |row, entries| {
            hashed.push((hash(entries.iter().copied()), hash_targets(data, row), row));
        });
        hashed
    };
    let mut rows: Vec<Hashed> =
        par_blocks(data.n_rows(), BLOCK_ROWS).flat_map_iter(hash_block).collect();
    rows.retain(|&(.., row)| targets.weight(row) > 0.0);
    rows.par_sort_unstable_by_key(|&(features, rest, row)| {
        (features, rest, targets.weight(row).to_bits())
    });

    let runs = || rows.chunk_by(|a, b| a.0 == b.0);
    let has_fine_features = || {
        let (mut values, mut n_sampled) = (HashSet::new(), 0);
        for &(.., row) in runs().take(SAMPLE_ROWS).map(|run| &run[0]) {
            selection.reader().for_each_row(row..row + 1, |_, entries| {
                values.extend(entries.iter().map(|&(slot, value)| (slot, value.to_bits())));
            });
            n_sampled += 1;
        }
        let mut slots: Vec<usize> = values.into_iter().map(|(slot, _)| slot).collect();
        slots.sort_unstable();
        slots.chunk_by(usize::eq).filter(|own| 2 * own.len() > n_sampled.max(4)).count()
            >= MIN_FINE_FEATURES
    };
    let merges = runs().any(|run| run.len() > 1)
        && runs().all(|run| run[0].1 == run[run.len() - 1].1)
        && has_fine_features();
    if merges {
        let weight_of =
            |run: &[Hashed]| run.iter().map(|&(.., row)| targets.weight(row)).sum::<f64>();
        let firsts: Vec<usize> = runs().map(|run| run[0].2).collect();
        return data.select(&firsts)?.with_weights(runs().map(weight_of)).map(Some);
    }
    let order = || rows.iter().map(|&(.., row)| row).collect::<Vec<_>>();
    (data.n_rows() <= MAX_SORTED_ROWS).then(|| data.select(&order())).transpose()
}

fn hash(entries: impl Iterator<Item = (usize, f32)>) -> u64 {
    let key = RandomKey::new(0);
    // Adding 0 makes the two zeros one value.
    let of_entry = |(slot, value): (usize, f32)| {
        key.bits((slot as u64) << 32 | u64::from((value + 0.0).to_bits()))
    };
    entries.map(of_entry).fold(0, u64::wrapping_add)
}

fn hash_targets(data: &Dataset<'_>, row: usize) -> u64 {
    let targets = data.targets();
    let planes = [targets.labels()].into_iter().chain(targets.base_margin());
    let values = planes.flat_map(|all| (0..all.n_outputs()).map(move |idx| all.plane(idx)[row]));
    let times = targets.time_bounds().into_iter().flat_map(|bounds| bounds[row].times());
    hash(values.chain(times).enumerate())
}

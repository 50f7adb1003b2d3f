//! Bins a dense matrix.
//!
//! Input is read a strip of columns at a time, since a row-major table holds a strip's values in
//! one cache line. Each task takes one strip over one run of rows.

use std::ops::Range;

use hedgerow_support::memory::Budget;
use hedgerow_support::simd;
use hedgerow_support::threads::{blocks, par_blocks};
use ndarray::{ArrayView2, Axis, s};
use rayon::prelude::*;

use super::column::Column;
use super::encoder::Encoder;
use super::layout::{CodeWriter, DenseBins, Layout};
use super::stats::{Binner, ColumnStats, Sample};
use crate::Result;
use crate::math::MinMax;

const STRIP_COLUMNS: usize = 16;
const TASK_ROWS: usize = 32_768;
/// Rows read at once. Times a strip's columns, they fill half of a small L1 cache.
const BLOCK_ROWS: usize = 256;

pub(super) fn bin(values: ArrayView2<'_, f32>, binner: &Binner) -> Result<(Vec<Column>, Layout)> {
    let strips: Vec<_> = par_blocks(values.ncols(), STRIP_COLUMNS)
        .map(|strip| choose_bins(values, &strip.collect::<Vec<_>>(), binner))
        .collect();
    let mut columns = Vec::new();
    for strip in strips {
        columns.extend(strip?.into_iter().flatten());
    }
    let layout = encode(values, &columns)?;
    Ok((columns, layout))
}

/// The statistics of every feature.
pub(super) fn column_stats(values: ArrayView2<'_, f32>, binner: &Binner) -> Vec<ColumnStats> {
    let of_strip = |strip: Range<usize>| count_strip(values, &strip.collect::<Vec<_>>(), binner);
    par_blocks(values.ncols(), STRIP_COLUMNS).flat_map_iter(of_strip).collect()
}

/// Samples each of `features` at the matching item of `rates`.
pub(super) fn samples(
    values: ArrayView2<'_, f32>,
    features: &[usize],
    rates: &[f64],
    binner: &Binner,
) -> Vec<Sample> {
    let strips = features.par_chunks(STRIP_COLUMNS).zip(rates.par_chunks(STRIP_COLUMNS));
    strips
        .flat_map_iter(|(features, rates)| sample_strip(values, features, rates, binner))
        .collect()
}

pub(super) fn encode(values: ArrayView2<'_, f32>, columns: &[Column]) -> Result<Layout> {
    let mut bins = DenseBins::zeroed(columns, values.nrows(), &Budget::default())?;
    encode_into(values, columns, &mut bins.writers());
    Ok(Layout::Dense(bins))
}

pub(super) fn encode_into(
    values: ArrayView2<'_, f32>,
    columns: &[Column],
    writers: &mut [CodeWriter<'_>],
) {
    let mut tasks = Vec::new();
    for (strip, writers) in columns.chunks(STRIP_COLUMNS).zip(writers.chunks_mut(STRIP_COLUMNS)) {
        for rows in blocks(values.nrows(), TASK_ROWS) {
            let writers: Vec<_> =
                writers.iter_mut().map(|writer| writer.take(rows.len())).collect();
            tasks.push((strip, rows, writers));
        }
    }
    tasks.into_par_iter().for_each(|(strip, rows, mut writers)| {
        let features: Vec<usize> =
            strip.iter().map(|column| column.feature_idx() as usize).collect();
        let encoders: Vec<_> = strip.iter().map(Encoder::new).collect();
        let mut codes = [0; BLOCK_ROWS];
        visit_columns(
            values,
            rows,
            &features,
            #[inline(always)]
            |slot, _, values| {
                encoders[slot].encode(values, &mut codes[..values.len()]);
                writers[slot].write(&codes[..values.len()]);
            },
        );
    });
}

fn choose_bins(
    values: ArrayView2<'_, f32>,
    features: &[usize],
    binner: &Binner,
) -> Result<Vec<Option<Column>>> {
    let all_stats = count_strip(values, features, binner);
    let rates: Vec<f64> = all_stats.iter().map(|stats| binner.sampling_rate(stats)).collect();
    let samples = sample_strip(values, features, &rates, binner);
    let columns = (all_stats, samples).into_par_iter();
    let columns: Vec<_> = columns.map(|(stats, sample)| binner.column(stats, sample)).collect();
    // Collect in order first, so that the error is about the first bad column.
    columns.into_iter().collect()
}

fn count_strip(
    values: ArrayView2<'_, f32>,
    features: &[usize],
    binner: &Binner,
) -> Vec<ColumnStats> {
    let empty =
        || features.iter().map(|&idx| binner.empty_stats(idx)).collect::<Vec<ColumnStats>>();
    par_blocks(values.nrows(), TASK_ROWS)
        .map(|rows| {
            let mut all_stats = empty();
            visit_columns(
                values,
                rows,
                features,
                #[inline(always)]
                |slot, first_row, values| {
                    binner.count(&mut all_stats[slot], values, |i| first_row + i)
                },
            );
            all_stats
        })
        .reduce(empty, |mut all_stats, later| {
            all_stats.iter_mut().zip(later).for_each(|(stats, later)| binner.merge(stats, later));
            all_stats
        })
}

fn sample_strip(
    values: ArrayView2<'_, f32>,
    features: &[usize],
    rates: &[f64],
    binner: &Binner,
) -> Vec<Sample> {
    let highest_rate = rates.iter().copied().fold(0.0, f64::larger);
    let n_rows_to_sample = if highest_rate > 0.0 { values.nrows() } else { 0 };
    let samples: Vec<Vec<Vec<_>>> = par_blocks(n_rows_to_sample, TASK_ROWS)
        .map(|rows| {
            let ranked = rows.map(|row| (row, binner.sampling_rank(row)));
            let ranked: Vec<_> = ranked.filter(|&(_, rank)| rank < highest_rate).collect();
            let mut strip_rows = vec![[0.0; STRIP_COLUMNS]; ranked.len()];
            read_rows(values, ranked.iter().map(|&(row, _)| row), features, &mut strip_rows);
            let sample = |(slot, &rate): (usize, &f64)| {
                let mut sample = Vec::with_capacity(ranked.len());
                for (&(row, _), strip_row) in
                    ranked.iter().zip(&strip_rows).filter(|((_, rank), _)| *rank < rate)
                {
                    if let Some(entry) = binner.sample_entry(row, strip_row[slot]) {
                        sample.push(entry);
                    }
                }
                sample
            };
            rates.iter().enumerate().map(sample).collect()
        })
        .collect();

    let sample =
        |slot: usize| samples.iter().map(|part| &part[slot][..]).collect::<Vec<_>>().concat();
    (0..features.len()).into_par_iter().map(sample).collect()
}

/// Copies the `features` of each of `rows`.
fn read_rows(
    values: ArrayView2<'_, f32>,
    rows: impl Iterator<Item = usize>,
    features: &[usize],
    out: &mut [[f32; STRIP_COLUMNS]],
) {
    let is_one_run = features.is_sorted_by(|a, b| a + 1 == *b);
    let row_major = values.to_slice().filter(|_| is_one_run).unwrap_or_default();
    for (out, row) in out.iter_mut().zip(rows) {
        // A fixed-size copy, even of a few values too many, keeps many cache misses in flight.
        match row_major.get(row * values.ncols() + features[0]..).and_then(<[f32]>::first_chunk) {
            Some(strip) => *out = *strip,
            None => out.iter_mut().zip(features).for_each(|(to, &idx)| *to = values[[row, idx]]),
        }
    }
}

/// Calls `visit(slot, first_row, values)` with runs of the values of each `features[slot]`.
#[inline(always)]
fn visit_columns(
    values: ArrayView2<'_, f32>,
    rows: Range<usize>,
    features: &[usize],
    mut visit: impl FnMut(usize, usize, &[f32]),
) {
    let mut strip_rows = [[0.0; STRIP_COLUMNS]; BLOCK_ROWS];
    let mut gathered = [0.0; BLOCK_ROWS];
    let is_column_major = values.stride_of(Axis(0)) == 1;
    for offsets in blocks(rows.len(), BLOCK_ROWS) {
        let block = rows.start + offsets.start..rows.start + offsets.end;
        if !is_column_major {
            read_rows(values, block.clone(), features, &mut strip_rows);
        }
        for (slot, &feature_idx) in (0..STRIP_COLUMNS).zip(features) {
            let column = values.slice_move(s![block.clone(), feature_idx]);
            let column = column.to_slice().filter(|_| is_column_major).unwrap_or_else(|| {
                gathered.iter_mut().zip(&strip_rows).for_each(|(to, row)| *to = row[slot]);
                &gathered[..block.len()]
            });
            simd::vectorized(
                #[inline(always)]
                || visit(slot, block.start, column),
            );
        }
    }
}

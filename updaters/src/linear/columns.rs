//! The sums over rows that coordinate descent needs, computed exactly on the CPU.
//!
//! Each term is rounded to a whole number of steps, and the whole numbers are summed. The step is a
//! power of two that comes from maxima alone, some 2^-50 of the largest possible term. So a sum
//! does not depend on how the rows are cut into shards, nor on whether a shard keeps a column's
//! zeros. If a sum comes to only a few steps, the column's rows may be dwarfed by others, and it is
//! taken again with a step that suits the column's own largest term.
//!
//! A shift of the gradients is deferred until the next sums, so that a shard does both while it is
//! in cache.

use std::ops::Range;
use std::slice;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::{ColumnSums, Margins, Round};
use hedgerow_core::{Context, Dataset, Error, Reduce, Result};
use hedgerow_support::simd;
use hedgerow_support::threads::{BLOCK_ROWS, par_blocks};
use rayon::prelude::*;

use super::shard::{Shard, TERM_BITS};
use super::step::PerColumn;

/// Wide data gets fewer and longer shards, to keep shards times columns near this number.
const MAX_PIECES: usize = 1 << 16;
/// Fewer values than this are not worth handing to another thread.
const TASK_VALUES: usize = 4096;
/// A sum of fewer steps than this may be mostly rounding.
const MIN_STEPS: f64 = (1 << 20) as f64;

/// The sums of `g x` and of `h x^2`, in whole steps.
type Total = [i128; 2];

pub(super) struct Columns {
    shards: Vec<Shard>,
    shard_rows: usize,
    /// For each column, its largest magnitude on any worker.
    largest_x: Vec<f64>,
    /// For each column, how many values this worker stores.
    n_values: Vec<usize>,
    /// The largest magnitudes that g and h have had on any worker since they were loaded.
    largest: [f64; 2],
    pending_shift: Option<(usize, f32)>,
}

impl Columns {
    pub(super) fn new(data: &Dataset<'_>, n_features: usize, context: &Context) -> Result<Self> {
        let features = AlignedFeatures::as_is(data);
        let selection = features.select(&(0..n_features as u32).collect::<Vec<_>>());
        let max_shards = (MAX_PIECES / (n_features + 1)).max(rayon::current_num_threads());
        let shard_rows = data.n_rows().div_ceil(max_shards).max(BLOCK_ROWS);
        let shards: Vec<Shard> = par_blocks(data.n_rows(), shard_rows)
            .map(|rows| Shard::new(&selection, rows, n_features))
            .collect();
        let columns = || (0..n_features + 1).into_par_iter();
        let largest_bits = |column| shards.iter().map(|shard| shard.largest_x(column)).max();
        let mut bits: Vec<i64> =
            columns().map(|idx| largest_bits(idx).unwrap_or(0).into()).collect();
        context.collective().allreduce(&mut bits, Reduce::Max)?;
        let largest_x: Vec<f64> = bits.into_iter().map(magnitude).collect();
        if let Some(feature_idx) = largest_x.iter().position(|x| x.is_infinite()) {
            return Err(Error::data(format!(
                "{} has an infinite value, which a linear model cannot use",
                data.schema().describe_feature(feature_idx)
            )));
        }
        let n_values =
            columns().map(|idx| shards.iter().map(|shard| shard.n_values(idx)).sum()).collect();
        Ok(Self { shards, shard_rows, largest_x, n_values, largest: [0.0; 2], pending_shift: None })
    }

    /// Applies a `shift`, and then sums a column's terms over this worker's rows.
    fn own_total(&mut self, column: usize, scales: [f64; 2], shift: Option<(usize, f32)>) -> Total {
        let n_values = self.n_values[column] + shift.map_or(0, |(column, _)| self.n_values[column]);
        total_of(&mut self.shards, n_values, &|shards| {
            simd::vectorized(
                #[inline(always)]
                || {
                    let mut total = [0; 2];
                    for shard in shards {
                        if let Some((column, step)) = shift {
                            shard.shift(column, step);
                        }
                        total = plus(total, shard.sums(column, scales));
                    }
                    total
                },
            )
        })
    }

    /// Applies a `shift`, and then writes the sums of each column's terms over all workers, in its
    /// own steps.
    fn write_totals(
        &mut self,
        columns: Range<usize>,
        scales: &[[f64; 2]],
        mut shift: Option<(usize, f32)>,
        context: &Context,
        totals: &mut [[f64; 2]],
    ) -> Result<()> {
        // Each total is sent as two halves, since a collective adds 64 bits at a time.
        let limbs_of = |total: i128| [(total >> 32) as i64, i64::from(total as u32)];
        let mut limbs = PerColumn::from_elem([[0; 2]; 2], columns.len());
        limbs[0] = self.own_total(columns.start, scales[0], shift.take()).map(limbs_of);
        if columns.len() > 1 {
            let others = (&mut limbs[1..], columns.start + 1..columns.end, &scales[1..]);
            let n_values: usize = self.n_values[columns.clone()].iter().sum();
            let task_columns = (columns.len() * TASK_VALUES).div_ceil(n_values.max(1));
            others.into_par_iter().with_min_len(task_columns).for_each(
                |(limbs, column, &scales)| {
                    let shards = self.shards.par_iter().with_min_len(
                        self.shards.len() * TASK_VALUES / self.n_values[column].max(1),
                    );
                    let sums = |shard: &Shard| {
                        simd::vectorized(
                            #[inline(always)]
                            || shard.sums(column, scales),
                        )
                    };
                    *limbs = shards.map(sums).reduce(|| [0; 2], plus).map(limbs_of);
                },
            );
        }
        self.update_maxima(context)?;
        context.collective().allreduce(limbs.as_flattened_mut().as_flattened_mut(), Reduce::Sum)?;
        // One rounding of two exact parts, and much faster than converting 128 bits.
        let value = |[high, low]: [i64; 2]| {
            let total = (i128::from(high) << 32) + i128::from(low);
            let (high, low) = ((total >> 40) as i64, total as i64 & ((1 << 40) - 1));
            high as f64 * (1u64 << 40) as f64 + low as f64
        };
        totals.iter_mut().zip(&limbs).for_each(|(total, limbs)| *total = limbs.map(value));
        Ok(())
    }

    /// The largest magnitudes of a column's `g x` and `h x^2` on any worker.
    fn largest_terms(&self, column: usize, context: &Context) -> Result<[f64; 2]> {
        let own = self.shards.iter().flat_map(|shard| shard.terms(column));
        let larger = |a: [f64; 2], b: [f64; 2]| [a[0].larger(b[0].abs()), a[1].larger(b[1])];
        let mut bits = own.fold([0.0; 2], larger).map(|term| term.to_bits().cast_signed());
        context.collective().allreduce(&mut bits, Reduce::Max)?;
        Ok(bits.map(|bits| f64::from_bits(bits.cast_unsigned())))
    }

    /// Brings the largest magnitudes of g and h up to date.
    fn update_maxima(&mut self, context: &Context) -> Result<()> {
        let largest = |idx: usize| self.shards.iter().map(|shard| shard.largest()[idx]).max();
        let mut bits = [0, 1].map(|idx| largest(idx).unwrap_or(0).into());
        context.collective().allreduce(&mut bits, Reduce::Max)?;
        self.largest = bits.map(magnitude);
        if !self.largest.iter().all(|largest| largest.is_finite()) {
            return Err(Error::data(
                "training diverged: a gradient is not finite. Lower eta, or raise lambda",
            ));
        }
        Ok(())
    }
}

impl ColumnSums for Columns {
    fn load(&mut self, round: &Round<'_>, output_idx: usize) -> Result<()> {
        let pairs = round.gradients.plane(output_idx);
        self.pending_shift = None;
        self.shards.par_iter_mut().for_each(|shard| shard.load(pairs, round.weights));
        self.update_maxima(round.context)
    }

    fn sums(
        &mut self,
        columns: Range<usize>,
        context: &Context,
        sums: &mut [[f64; 2]],
    ) -> Result<()> {
        if columns.is_empty() {
            return Ok(());
        }
        let shift = self.pending_shift.take();
        let [mut largest_g, largest_h] = self.largest;
        if let Some((column, step)) = shift {
            largest_g += largest_h * self.largest_x[column] * f64::from(step.abs());
        }
        let scales_of = |x: &f64| [scale_for(largest_g * x), scale_for(largest_h * x * x)];
        let mut scales = PerColumn::from_elem([0.0; 2], columns.len());
        scales
            .iter_mut()
            .zip(&self.largest_x[columns.clone()])
            .for_each(|(to, x)| *to = scales_of(x));
        self.write_totals(columns.clone(), &scales, shift, context, sums)?;
        for ((column, total), scales) in columns.zip(sums).zip(&mut scales) {
            if self.largest_x[column] > 0.0 && total.iter().any(|steps| steps.abs() < MIN_STEPS) {
                *scales = self.largest_terms(column, context)?.map(scale_for);
                self.write_totals(
                    column..column + 1,
                    &[*scales],
                    None,
                    context,
                    slice::from_mut(total),
                )?;
            }
            *total = [total[0] / scales[0], total[1] / scales[1]];
        }
        Ok(())
    }

    fn shift(&mut self, column: usize, step: f32) {
        self.pending_shift = Some((column, step));
    }

    fn add_margins(&self, coefficients: &[f32], margins: &mut [f32]) -> Margins {
        let pieces = self.shards.par_iter().zip(margins.par_chunks_mut(self.shard_rows));
        pieces.for_each(|(shard, margins)| shard.add_margins(coefficients, margins));
        Margins::Updated
    }
}

/// Adds up what `work` gives for runs of `shards`, which have about `n_values` to work on in all.
fn total_of(
    shards: &mut [Shard],
    n_values: usize,
    work: &(impl Fn(&mut [Shard]) -> Total + Sync),
) -> Total {
    if shards.len() < 2 || n_values < 2 * TASK_VALUES {
        return work(shards);
    }
    let (first, second) = shards.split_at_mut(shards.len() / 2);
    let half = |shards| total_of(shards, n_values / 2, work);
    let (first, second) = rayon::join(|| half(first), || half(second));
    plus(first, second)
}

fn plus(a: Total, b: Total) -> Total {
    [a[0] + b[0], a[1] + b[1]]
}

/// The `f32` with these bits. Magnitudes are compared as bits, which order the same way.
fn magnitude(bits: i64) -> f64 {
    f32::from_bits(bits as u32).into()
}

/// The power of two that takes `bound` to just under `2^TERM_BITS`.
fn scale_for(bound: f64) -> f64 {
    // A product of a few `f32` is zero or a normal `f64`, so its bits give its exponent.
    let exponent = if bound == 0.0 { 0 } else { (bound.to_bits() >> 52) as i32 - 1022 };
    f64::from_bits(((TERM_BITS - exponent + 1023) as u64) << 52)
}

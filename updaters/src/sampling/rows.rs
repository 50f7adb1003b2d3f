//! Row samples, as weights: a row that is left out has weight 0.
//!
//! Sampling by gradient (Ibragimov and Gusev, 2019) keeps a row with a probability in proportion to
//! its *size*, `sqrt(g^2 + 0.1 h^2)`, up to 1. It divides the row's weight by that probability, so
//! sums stay unbiased.

use std::ops::Range;

use hedgerow_core::math::MinMax;
use hedgerow_core::params::{ParamSet, ParamValue};
use hedgerow_core::plugin::{RowSample, TreeJob};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Context, ExactSum, Result};
use hedgerow_support::memory::Buffer;
use hedgerow_support::profile;
use hedgerow_support::simd;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

/// Rows whose draws are made together.
const RUN: usize = 512;
const HESSIAN_SHARE: f64 = 0.1;
/// Keeps the probabilities finite when nearly every gradient is zero.
const MIN_CERTAIN_SIZE: f64 = 1e-6;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum Method {
    #[default]
    Uniform,
    GradientBased,
}

/// The share of rows to sample, and how.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct RowSampling {
    /// The share of rows that each tree is grown on.
    #[param(default = 1.0, min = 0, max = 1)]
    subsample: f32,
    /// Whether all rows are as likely to be sampled (uniform), or those of large gradient more so
    /// (gradient_based), which allows a much smaller share.
    sampling_method: Method,
}

impl RowSampling {
    /// Whether a row's chance depends on its gradients.
    pub(crate) fn needs_gradients(&self) -> bool {
        self.subsample < 1.0 && self.sampling_method != Method::Uniform
    }

    /// One tree's sample, if there is one and it is uniform.
    pub(crate) fn uniform_sample(&self, job: &TreeJob<'_>) -> Option<RowSample> {
        (self.subsample < 1.0 && !self.needs_gradients()).then(|| RowSample {
            key: job.key.named("rows"),
            limit: (f64::from(self.subsample) * 2f64.powi(64)) as u64,
        })
    }

    /// Each row's weight in one tree.
    pub(crate) fn weights<'a>(
        &self,
        job: &TreeJob<'a>,
        buffer: &'a mut Buffer<f32>,
    ) -> Result<Option<&'a [f32]>> {
        let round = job.round;
        if self.subsample == 1.0 {
            return Ok(round.weights);
        }
        let _phase = profile::enter("sampling");
        let (key, context) = (job.key.named("rows"), round.context);
        let own_weights =
            |rows: Range<usize>| round.weights.map_or(&[1.0; RUN][..], |all| &all[rows]);
        if buffer.len() != round.data.n_rows() {
            *buffer = round.data.targets().budget().zeroed(round.data.n_rows())?;
        }
        if let Some(RowSample { key, limit }) = self.uniform_sample(job) {
            for_each_run(
                buffer,
                #[inline(always)]
                |rows, weights| {
                    let inputs = draws(key, context, rows.clone());
                    for ((weight, &bits), own) in
                        weights.iter_mut().zip(&inputs).zip(own_weights(rows))
                    {
                        *weight = f32::from(bits < limit) * own;
                    }
                },
            );
            return Ok(Some(buffer));
        }

        for_each_run(
            buffer,
            #[inline(always)]
            |rows, sizes| {
                let mut squares = [0.0; RUN];
                for output_idx in job.output_idx..job.output_idx + job.n_outputs {
                    let pairs = &round.gradients.plane(output_idx)[rows.clone()];
                    for (square, pair) in squares.iter_mut().zip(pairs) {
                        let (g, h) = (f64::from(pair.g), f64::from(pair.h));
                        *square += g * g + HESSIAN_SHARE * h * h;
                    }
                }
                for ((size, square), own) in sizes.iter_mut().zip(&squares).zip(own_weights(rows)) {
                    *size = square.sqrt() as f32 * own;
                }
            },
        );
        let certain_size = self.certain_size(buffer, round.context)?.larger(MIN_CERTAIN_SIZE);
        for_each_run(
            buffer,
            #[inline(always)]
            |rows, sizes| {
                let inputs = draws(key, context, rows.clone());
                for ((size, &bits), &own) in sizes.iter_mut().zip(&inputs).zip(own_weights(rows)) {
                    let chance = (f64::from(*size) / certain_size).smaller(1.0);
                    let weight = (f64::from(own) / chance) as f32;
                    *size = if RandomKey::uniform_of(bits) < chance { weight } else { 0.0 };
                }
            },
        );
        Ok(Some(buffer))
    }

    /// The size from which a row is always kept, such that the probabilities sum to `subsample` of
    /// the rows. Each iteration lowers it, until no more rows reach it.
    fn certain_size(&self, sizes: &[f32], context: &Context) -> Result<f64> {
        let n_sampled = (context.total(sizes.len())? as f64 * f64::from(self.subsample)).floor();
        let mut certain_size = f64::INFINITY;
        loop {
            let totals = ExactSum::over_blocks(2, sizes.len(), context, &|rows, sums| {
                for sizes in sizes[rows].chunks(RUN) {
                    let mut terms = [0.0; RUN];
                    let n_certain = simd::vectorized(
                        #[inline(always)]
                        || {
                            let mut n_certain = 0;
                            for (term, &size) in terms.iter_mut().zip(sizes) {
                                let is_certain = f64::from(size) >= certain_size;
                                *term = if is_certain { 0.0 } else { size.into() };
                                n_certain += u64::from(is_certain);
                            }
                            n_certain
                        },
                    );
                    sums[0].add(n_certain as f64);
                    sums[1].add_all(&terms);
                }
            })?;
            let (n_to_draw, rest) = (n_sampled - totals[0], totals[1]);
            let next = rest / n_to_draw;
            if n_to_draw <= 0.0 || next >= certain_size || next.is_nan() {
                return Ok(certain_size);
            }
            certain_size = next;
        }
    }
}

/// Calls `update(rows, values)` on each run of `values`, in parallel and in SIMD.
fn for_each_run(values: &mut [f32], update: impl Fn(Range<usize>, &mut [f32]) + Sync) {
    values.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block_idx, values)| {
        for (row, run) in (block_idx * BLOCK_ROWS..).step_by(RUN).zip(values.chunks_mut(RUN)) {
            simd::vectorized(
                #[inline(always)]
                || update(row..row + run.len(), run),
            );
        }
    });
}

/// The random bits of each of a run of `rows`.
#[inline(always)]
fn draws(key: RandomKey, context: &Context, rows: Range<usize>) -> [u64; RUN] {
    let mut draws = [0; RUN];
    let (first, last) = (context.global_row(rows.start), context.global_row(rows.end - 1));
    if last - first == rows.len() as u64 - 1 {
        draws.iter_mut().zip(first..last + 1).for_each(|(bits, row)| *bits = key.bits(row));
    } else {
        draws
            .iter_mut()
            .zip(rows)
            .for_each(|(bits, row)| *bits = key.bits(context.global_row(row)));
    }
    draws
}

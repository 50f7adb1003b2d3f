//! Row samples, as weights: a row that is left out has weight 0.
//!
//! Sampling by gradient (Ibragimov and Gusev, 2019) keeps a row with a probability in proportion to
//! its *size*, `sqrt(g^2 + 0.1 h^2)`, up to 1. It divides the row's weight by that probability, so
//! sums stay unbiased.

use hedgerow_core::params::{ParamSet, ParamValue};
use hedgerow_core::plugin::TreeJob;
use hedgerow_core::{Context, Result, sum_rows};
use hedgerow_support::memory::Buffer;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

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
        let (key, context) = (job.key.named("rows"), round.context);
        let own_weight = |row: usize| round.weights.map_or(1.0, |weights| weights[row]);
        if buffer.len() != round.data.n_rows() {
            *buffer = round.data.targets().budget().zeroed(round.data.n_rows())?;
        }
        if self.sampling_method == Method::Uniform {
            let limit = (f64::from(self.subsample) * 2f64.powi(64)) as u64;
            update(buffer, |row, _| {
                f32::from(key.bits(context.global_row(row)) < limit) * own_weight(row)
            });
            return Ok(Some(buffer));
        }

        update(buffer, |row, _| {
            let pairs =
                (0..job.n_outputs).map(|idx| round.gradients.plane(job.output_idx + idx)[row]);
            let squares = pairs
                .map(|pair| [pair.g, pair.h].map(f64::from))
                .map(|[g, h]| g * g + HESSIAN_SHARE * h * h);
            squares.sum::<f64>().sqrt() as f32 * own_weight(row)
        });
        let certain_size = self.certain_size(buffer, round.context)?.max(MIN_CERTAIN_SIZE);
        update(buffer, |row, size| {
            let chance = (f64::from(size) / certain_size).min(1.0);
            if key.uniform(context.global_row(row)) < chance {
                (f64::from(own_weight(row)) / chance) as f32
            } else {
                0.0
            }
        });
        Ok(Some(buffer))
    }

    /// The size from which a row is always kept, such that the probabilities sum to `subsample` of
    /// the rows. Each iteration lowers it, until no more rows reach it.
    fn certain_size(&self, sizes: &[f32], context: &Context) -> Result<f64> {
        let mut certain_size = f64::INFINITY;
        loop {
            let [n_rows, n_certain, rest] =
                sum_rows(sizes.len(), context, |row| match f64::from(sizes[row]) {
                    size if size >= certain_size => [1.0, 1.0, 0.0],
                    size => [1.0, 0.0, size],
                })?;
            let n_to_draw = (n_rows * f64::from(self.subsample)).floor() - n_certain;
            let next = rest / n_to_draw;
            if n_to_draw <= 0.0 || next >= certain_size || next.is_nan() {
                return Ok(certain_size);
            }
            certain_size = next;
        }
    }
}

/// Replaces each of `values` with `new(row, value)`, in parallel.
fn update(values: &mut [f32], new: impl Fn(usize, f32) -> f32 + Sync) {
    values.par_chunks_mut(BLOCK_ROWS).enumerate().for_each(|(block_idx, values)| {
        for (row, value) in (block_idx * BLOCK_ROWS..).zip(values) {
            *value = new(row, *value);
        }
    });
}

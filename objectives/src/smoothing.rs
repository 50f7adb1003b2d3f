//! Smoothing for the losses that have a kink at `r = m - y = 0`.
//!
//! Newton's method needs curvature, and these losses have none. Each round they are replaced by a
//! smooth loss whose width follows the residuals' scale, `s = ⟨√|r|⟩²`, where `⟨x⟩` is the weighted
//! mean over all workers. Outliers barely move that scale, it has the label's unit, and it shrinks
//! as the fit improves.

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::{Context, Result, sum_rows};
use hedgerow_support::simd;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

/// The scale `s` of each row's `residual`, or 0 if the rows have no weight.
pub(crate) fn residual_scale(
    residual: impl Fn(usize) -> f32 + Sync,
    targets: &Targets,
    context: &Context,
) -> Result<f32> {
    let [total, weight] = sum_rows(targets.n_rows(), context, |row| match targets.weight(row) {
        // Skip the product, since 0 times an overflowed residual is NaN.
        0.0 => [0.0, 0.0],
        weight => [weight * f64::from(residual(row).abs().sqrt()), weight],
    })?;
    let mean = if weight > 0.0 { total / weight } else { 0.0 };
    Ok((mean * mean) as f32)
}

/// Writes `gradient(residual)` for each row of one output.
pub(crate) fn write_gradients(
    margins: &[f32],
    labels: &[f32],
    out: &mut [GradientPair],
    gradient: impl Fn(f32) -> GradientPair + Copy + Sync,
) {
    let inputs = (margins.par_chunks(BLOCK_ROWS), labels.par_chunks(BLOCK_ROWS));
    out.par_chunks_mut(BLOCK_ROWS).zip(inputs).for_each(|(out, (margins, labels))| {
        simd::vectorized(
            #[inline(always)]
            move || {
                // With a copy of its own, the loop need not reload what `gradient` captured.
                let gradient = gradient;
                for ((out, margin), label) in out.iter_mut().zip(margins).zip(labels) {
                    *out = gradient(margin - label);
                }
            },
        );
    });
}

//! Finds a column that gives the label away, as one that was worked out from it does.
//!
//! Only the model's strongest features can be such. Each is asked to predict the *rank* of every
//! row's gradient from the other rows in its bin, so neither the objective nor outliers matter.

use hedgerow_core::math::{MinMax, with_canonical_nan};
use hedgerow_core::{Importance, Model, Result};

use crate::column::BinnedColumn;
use crate::problem::Problem;

const MAX_SUSPECTS: usize = 3;
/// With fewer rows, a fit this good could be chance.
const MIN_ROWS: usize = 30;
const MAX_BINS: usize = 256;
/// A column is suspicious if it explains this share of the ranks' variance.
const MIN_EXPLAINED: f64 = 0.95;

/// The suspicious features, from the strongest.
pub(crate) fn find(problem: &Problem<'_>, model: &Model) -> Result<Vec<usize>> {
    let n_rows = problem.data.n_rows();
    let mut gains: Vec<_> = model.importance(Importance::TotalGain)?.into_iter().collect();
    gains.sort_by(|a, b| b.1[0].total_cmp(&a.1[0]));
    let total: f64 = gains.iter().map(|(_, gain)| gain[0]).sum();
    gains.retain(|(_, gain)| gain[0] >= total / (2 * MAX_SUSPECTS) as f64);
    if n_rows < MIN_ROWS || problem.data.n_features() < 2 || gains.is_empty() {
        return Ok(Vec::new());
    }
    let ranks: Vec<Vec<f64>> =
        (0..problem.n_outputs()).map(|idx| centred_ranks(problem, idx)).collect();
    let variance: f64 = ranks.iter().flatten().map(|rank| rank * rank).sum();
    let mut found = Vec::new();
    for &(feature_idx, _) in gains.iter().take(MAX_SUSPECTS) {
        let column = BinnedColumn::new(problem, feature_idx, MAX_BINS.min(n_rows / 3))?;
        let counts = column.totals(|_| 1.0);
        let error_of = |ranks: &Vec<f64>| {
            let sums = column.totals(|row| ranks[row]);
            let of_row = |(&bin, rank): (&u32, &f64)| {
                let error =
                    rank - (sums[bin as usize] - rank) / (counts[bin as usize] - 1.0).larger(1.0);
                error * error
            };
            column.of_row.iter().zip(ranks).map(of_row).sum::<f64>()
        };
        if ranks.iter().map(error_of).sum::<f64>() < (1.0 - MIN_EXPLAINED) * variance {
            found.push(feature_idx);
        }
    }
    Ok(found)
}

/// The rank of each row's Newton step, less their mean. Ties share theirs.
fn centred_ranks(problem: &Problem<'_>, output_idx: usize) -> Vec<f64> {
    let pairs = problem.gradients.plane(output_idx);
    // Dropping the last bits keeps the rounding of weights from breaking ties.
    let step = |idx: usize| {
        let step = with_canonical_nan((pairs[idx].g / pairs[idx].h).into()) as f32;
        f32::from_bits(step.to_bits().wrapping_add(0x40) & !0x7f)
    };
    let mut order: Vec<(f32, usize)> = (0..pairs.len()).map(|row| (step(row), row)).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let (mut ranks, mut n_before) = (vec![0.0; pairs.len()], 0);
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        let rank = n_before as f64 + (tied.len() as f64 - pairs.len() as f64) / 2.0;
        tied.iter().for_each(|&(_, row)| ranks[row] = rank);
        n_before += tied.len();
    }
    ranks
}

//! Weighs the candidates by their out-of-fold margins.
//!
//! Ensemble selection (Caruana and others, 2004) adds the candidate that helps most, again and
//! again. It needs only the metric's values, and gives no negative weight, so monotone constraints
//! hold. The sum is then scaled, since a mean of penalised models is less sure than it should be,
//! and on noise it is more.

use hedgerow_core::math::with_canonical_nan;
use hedgerow_core::{Planes, Result};

/// Weights are multiples of one over this.
const N_PICKS: usize = 10;
/// The scales that are tried, each way from 1 for as long as the loss falls.
const SCALES: [&[f32]; 2] =
    [&[1.02, 1.04, 1.06, 1.09, 1.12, 1.16, 1.2], &[0.97, 0.93, 0.85, 0.75, 0.5, 0.25, 0.0]];

pub(crate) struct Blend {
    /// What each candidate's change to the constant model's margins is multiplied by.
    pub(crate) weights: Vec<f32>,
    pub(crate) margins: Planes<f32>,
    pub(crate) loss: f64,
}

/// `start` has the constant model's margins, and `candidates` has at least one item.
pub(crate) fn blend(
    start: &Planes<f32>,
    candidates: &[&Planes<f32>],
    loss_of: impl Fn(&Planes<f32>) -> Result<f64>,
) -> Result<Blend> {
    let weighted = |weights: Vec<f32>| {
        let mut margins = start.clone();
        for (own, &weight) in candidates.iter().zip(&weights).filter(|(_, weight)| **weight > 0.0) {
            for idx in 0..start.n_outputs() {
                let changes = own.plane(idx).iter().zip(start.plane(idx));
                let sums = margins.plane_mut(idx).iter_mut();
                sums.zip(changes).for_each(|(sum, (own, start))| *sum += weight * (own - start));
            }
        }
        Ok(Blend { loss: with_canonical_nan(loss_of(&margins)?), weights, margins })
    };
    let mut counts = vec![0usize; candidates.len()];
    let mut best: Option<Blend> = None;
    for n_picks in 1..=if candidates.len() > 1 { N_PICKS } else { 1 } {
        let with_one_more = |pick: usize| {
            let share = |(idx, count): (usize, &usize)| {
                (count + usize::from(idx == pick)) as f32 / n_picks as f32
            };
            weighted(counts.iter().enumerate().map(share).collect()).map(|blend| (pick, blend))
        };
        let tried: Vec<_> = (0..candidates.len()).map(with_one_more).collect::<Result<_>>()?;
        if let Some((pick, blend)) = tried.into_iter().min_by(|a, b| a.1.loss.total_cmp(&b.1.loss))
        {
            counts[pick] += 1;
            best = best.filter(|best| best.loss.total_cmp(&blend.loss).is_lt()).or(Some(blend));
        }
    }
    let mut best = best.map_or_else(|| weighted(Vec::new()), Ok)?;
    let shares = best.weights.clone();
    for scales in SCALES {
        for scale in scales {
            let scaled = weighted(shares.iter().map(|share| share * scale).collect())?;
            if scaled.loss.total_cmp(&best.loss).is_ge() {
                break;
            }
            best = scaled;
        }
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use ndarray::arr2;

    use super::*;

    fn weights(labels: [f32; 2], candidates: &[[f32; 2]]) -> Vec<f32> {
        let planes = |[a, b]: [f32; 2]| Planes::from_array(arr2(&[[a], [b]]).view());
        let all: Vec<_> = candidates.iter().copied().map(planes).collect();
        let squares = |margins: &Planes<f32>| {
            Ok(margins.plane(0).iter().zip(labels).map(|(x, y)| f64::from(x - y).powi(2)).sum())
        };
        blend(&planes([0.0; 2]), &all.iter().collect::<Vec<_>>(), squares).unwrap().weights
    }

    #[test]
    fn errors_that_cancel_are_blended_and_a_useless_candidate_is_left_out() {
        assert_eq!(weights([1.0, 1.0], &[[2.0, 0.0], [-5.0, -5.0], [0.0, 2.0]]), [0.5, 0.0, 0.5]);
    }

    #[test]
    fn a_timid_candidate_is_scaled_up_and_noise_down_to_the_constant() {
        assert_eq!(weights([1.09, -1.09], &[[1.0, -1.0]]), [1.09]);
        assert_eq!(weights([0.0, 0.0], &[[1.0, -1.0]]), [0.0]);
    }
}

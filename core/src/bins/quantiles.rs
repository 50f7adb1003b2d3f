//! Chooses cuts that share a sample's weight evenly among bins.
//!
//! A value heavier than a fair share gets a bin to itself, and the other bins share what is left.
//! So a column that is mostly zeros still spends its bins on the values that are not.

/// How many bins to cut a column of many values into. Giving up one bin of 256 leaves a code for
/// missing values within the same byte.
pub(super) fn bins_to_fill(max_bin: usize, has_missing: bool) -> usize {
    max_bin - usize::from(max_bin == 256 && has_missing)
}

/// The lowest value of every bin but the first, for at most `n_bins` bins over a sample of
/// `(value, weight)` in any order.
pub(super) fn cuts(mut sample: Vec<(f32, f32)>, n_bins: usize) -> Vec<f32> {
    radsort::sort_by_key(&mut sample, |&(value, _)| value);
    let total = |run: &mut [(f32, f32)]| {
        // Sort, so that the sum does not depend on the order of the sample.
        run.sort_unstable_by(|a, b| a.1.total_cmp(&b.1));
        run.iter().map(|&(_, weight)| f64::from(weight)).sum()
    };
    let mut distinct: Vec<(f32, f64)> = Vec::with_capacity(sample.len());
    for run in sample.chunk_by_mut(|a, b| a.0 == b.0) {
        distinct.push(match *run {
            [(value, weight)] => (value, weight.into()),
            _ => (run[0].0, total(run)),
        });
    }
    cuts_between(&distinct, n_bins)
}

/// As [`cuts`], for ascending `distinct` values with their weights. `T` may be a value or a bin
/// index.
pub(super) fn cuts_between<T: Copy>(distinct: &[(T, f64)], n_bins: usize) -> Vec<T> {
    if distinct.len() <= n_bins {
        return distinct.iter().skip(1).map(|&(value, _)| value).collect();
    }

    let weights = || distinct.iter().map(|&(_, weight)| weight);
    let fair_share = weights().sum::<f64>() / n_bins as f64;
    let is_heavy = |weight: f64| weight >= fair_share;
    let mut n_heavy_ahead = weights().filter(|&weight| is_heavy(weight)).count();
    let mut light_ahead: f64 = weights().filter(|&weight| !is_heavy(weight)).sum();
    let mut in_bin = 0.0;
    let mut cuts = Vec::with_capacity(n_bins);
    for pair in distinct.windows(2) {
        let ((_, weight), (next_value, next_weight)) = (pair[0], pair[1]);
        let n_bins_left = n_bins - cuts.len();
        if n_bins_left == 1 {
            break;
        }
        let is_full = if is_heavy(weight) {
            n_heavy_ahead -= 1;
            true
        } else {
            in_bin += weight;
            light_ahead -= weight;
            let n_light_bins = n_bins_left.saturating_sub(n_heavy_ahead) as f64;
            let share = in_bin + light_ahead;
            n_light_bins > 0.0 && (in_bin + next_weight / 2.0) * n_light_bins >= share
        };
        if is_full {
            cuts.push(next_value);
            in_bin = 0.0;
        }
    }
    cuts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_weights_give_equal_bins() {
        let sample = (0..100).rev().map(|value| (value as f32, 1.0)).collect();
        assert_eq!(cuts(sample, 4), [25.0, 50.0, 75.0]);
    }

    #[test]
    fn a_heavy_value_takes_one_bin_and_leaves_the_rest() {
        let weight = |value| if value == 50 { 1e9 } else { 1.0 };
        let sample = (0..=100).map(|value| (value as f32, weight(value))).collect();
        assert_eq!(cuts(sample, 5), [25.0, 50.0, 51.0, 76.0]);
    }
}

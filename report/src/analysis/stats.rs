//! Small statistics that several parts of an analysis use.

/// The indices of the `limit` highest scores, in descending order of score. Ties keep their order.
pub(super) fn top_k(scores: &[f64], limit: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order.truncate(limit);
    order
}

/// An accumulator for a weighted mean.
#[derive(Clone, Copy, Default)]
pub(super) struct WeightedMean {
    sum: f64,
    pub(super) weight: f64,
}

impl WeightedMean {
    pub(super) fn add(&mut self, value: f64, weight: f64) {
        self.sum += value * weight;
        self.weight += weight;
    }

    /// The mean, or NaN if nothing was added.
    pub(super) fn value(&self) -> f64 {
        self.sum / self.weight
    }
}

impl FromIterator<(f64, f64)> for WeightedMean {
    fn from_iter<I: IntoIterator<Item = (f64, f64)>>(pairs: I) -> Self {
        let mut mean = Self::default();
        pairs.into_iter().for_each(|(value, weight)| mean.add(value, weight));
        mean
    }
}

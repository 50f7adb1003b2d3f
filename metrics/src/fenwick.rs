//! Counts the pairs that are in order, in `O(log n)` a row: a Fenwick tree over the scores.

use hedgerow_core::ranking::descending_key;

/// Prefix sums of row weights by score. The buffers are reused after a reset.
#[derive(Default)]
pub(crate) struct FenwickTree {
    /// The distinct scores' keys, from the highest score.
    keys: Vec<u32>,
    /// With 1-based `i`, cell `i` holds the weight of the scores from `i - lowbit(i) + 1` to `i`.
    cells: Vec<f64>,
}

impl FenwickTree {
    /// Empties the tree, and prepares it for rows whose scores are all among `scores`.
    pub(crate) fn reset(&mut self, scores: impl Iterator<Item = f32>) {
        self.keys.clear();
        self.keys.extend(scores.map(descending_key));
        self.keys.sort_unstable();
        self.keys.dedup();
        self.cells.clear();
        self.cells.resize(self.keys.len(), 0.0);
    }

    pub(crate) fn add(&mut self, score: f32, weight: f64) {
        let mut idx = self.n_higher(score);
        while let Some(cell) = self.cells.get_mut(idx) {
            *cell += weight;
            idx |= idx + 1;
        }
    }

    /// The weight of the rows with a higher score, and half that of those with the same.
    pub(crate) fn above(&self, score: f32) -> f64 {
        let n_higher = self.n_higher(score);
        self.weight_of_first(n_higher).midpoint(self.weight_of_first(n_higher + 1))
    }

    fn n_higher(&self, score: f32) -> usize {
        let key = descending_key(score);
        self.keys.partition_point(|&other| other < key)
    }

    fn weight_of_first(&self, mut n_scores: usize) -> f64 {
        let mut weight = 0.0;
        while n_scores > 0 {
            weight += self.cells[n_scores - 1];
            n_scores &= n_scores - 1;
        }
        weight
    }
}

//! The rows of all workers sorted by descending score, from which ROC and precision-recall curves
//! are traced.
//!
//! Rows that tie are ordered by label and then by weight. So the order, and every floating-point
//! sum taken along it, depends only on which rows there are, not on who held or sorted them.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView1;
use hedgerow_core::ranking::descending_key;
use hedgerow_core::{Context, Result};
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

/// Rows with a score, a label from 0 to 1 and a weight, in descending order of score.
pub(crate) struct Curve {
    rows: Vec<Row>,
}

/// The weight of the rows that share one score.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Step {
    pub(crate) positive: f64,
    pub(crate) negative: f64,
    pub(crate) n_rows: usize,
}

/// A row's floats as integers, which sort faster and have a total order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    rank: u32,
    label_bits: u32,
    weight_bits: u32,
}

impl Curve {
    /// Gathers and sorts the rows of all workers, given this worker's `scores` and each row's
    /// `label`.
    pub(crate) fn new(
        scores: ArrayView1<'_, f32>,
        label: impl Fn(usize) -> f32 + Sync,
        targets: &Targets,
        context: &Context,
    ) -> Result<Self> {
        let row = |row: usize| Row {
            rank: descending_key(scores[row]),
            label_bits: label(row).to_bits(),
            weight_bits: (targets.weight(row) as f32).to_bits(),
        };
        let mut rows: Vec<Row> =
            (0..scores.len()).into_par_iter().with_min_len(BLOCK_ROWS).map(row).collect();
        if !context.is_solo() {
            let bytes = rows.into_iter().flat_map(Row::to_words).flatten().collect();
            let shares = context.collective().allgather(bytes)?;
            let words = shares.iter().flat_map(|bytes| bytes.as_chunks().0.as_chunks().0);
            rows = words.copied().map(Row::from_words).collect();
        }
        sort_by_rank(&mut rows);
        // Sums of ones are exact, and so the same in any order.
        if !rows.par_iter().with_min_len(BLOCK_ROWS).all(Row::counts_as_one) {
            rows.par_chunk_by_mut(|a, b| a.rank == b.rank).for_each(<[Row]>::sort_unstable);
        }
        Ok(Self { rows })
    }

    /// A step for each distinct score, from the highest.
    pub(crate) fn steps(&self) -> impl Iterator<Item = Step> {
        self.rows.chunk_by(|a, b| a.rank == b.rank).map(|tied| {
            let mut step = Step { n_rows: tied.len(), ..Step::default() };
            for row in tied {
                let label = f64::from(f32::from_bits(row.label_bits));
                let weight = f64::from(f32::from_bits(row.weight_bits));
                step.positive += weight * label;
                step.negative += weight * (1.0 - label);
            }
            step
        })
    }
}

/// Halves the rows by rank until there is a part for each thread, and radix-sorts the parts.
fn sort_by_rank(rows: &mut [Row]) {
    fn sort(rows: &mut [Row], n_parts: usize) {
        if n_parts < 2 || rows.len() < 2 * BLOCK_ROWS {
            return radsort::sort_by_key(rows, |row| row.rank);
        }
        let (low, _, high) = rows.select_nth_unstable_by_key(rows.len() / 2, |row| row.rank);
        rayon::join(|| sort(low, n_parts / 2), || sort(high, n_parts - n_parts / 2));
    }
    sort(rows, rayon::current_num_threads());
}

impl Row {
    /// Whether the row has a weight of 1 and a label of 0 or 1.
    fn counts_as_one(&self) -> bool {
        const ONE: u32 = 1f32.to_bits();
        (self.weight_bits == ONE) & ((self.label_bits == 0) | (self.label_bits == ONE))
    }

    fn to_words(self) -> [[u8; 4]; 3] {
        [self.rank, self.label_bits, self.weight_bits].map(u32::to_le_bytes)
    }

    fn from_words(words: [[u8; 4]; 3]) -> Self {
        let [rank, label_bits, weight_bits] = words.map(u32::from_le_bytes);
        Self { rank, label_bits, weight_bits }
    }
}

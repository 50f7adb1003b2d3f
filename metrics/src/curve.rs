//! The rows of all workers sorted by descending score, from which ROC and precision-recall curves
//! are traced.
//!
//! Rows that tie are ordered by label and then by weight. So the order, and every floating-point
//! sum taken along it, depends only on which rows there are, not on who held or sorted them.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView1;
use hedgerow_core::ranking::descending_key;
use hedgerow_core::{Context, Result};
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
        let mut rows: Vec<Row> = (0..scores.len()).into_par_iter().map(row).collect();
        if !context.is_solo() {
            let bytes = rows.into_iter().flat_map(Row::to_words).flatten().collect();
            let shares = context.collective().allgather(bytes)?;
            let words = shares.iter().flat_map(|bytes| bytes.as_chunks().0.as_chunks().0);
            rows = words.copied().map(Row::from_words).collect();
        }
        rows.par_sort_unstable();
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

impl Row {
    fn to_words(self) -> [[u8; 4]; 3] {
        [self.rank, self.label_bits, self.weight_bits].map(u32::to_le_bytes)
    }

    fn from_words(words: [[u8; 4]; 3]) -> Self {
        let [rank, label_bits, weight_bits] = words.map(u32::from_le_bytes);
        Self { rank, label_bits, weight_bits }
    }
}

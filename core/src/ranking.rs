//! What ranking objectives and metrics share: queries, the order of their rows, and the discounted
//! cumulative gain, `DCG = Σ gain(label) / log₂(rank + 2)`, with ranks from 0.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::math::libm;
use crate::params::ParamSet;
use crate::targets::Targets;
use crate::{Context, Error, Result};

/// Rows in one parallel task. This is small, since ranking a row costs far more than a simple pass.
const BATCH_ROWS: usize = 2048;

/// A dataset's queries: its groups, or all its rows as one.
#[derive(Debug)]
pub struct Queries(Vec<Query>);

/// Rows that are ranked against each other.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Query {
    /// The query's rows. There is at least one.
    pub rows: Range<usize>,
    /// The weight that the rows share.
    pub weight: f64,
}

impl Queries {
    /// The queries of this worker's rows.
    pub fn of(targets: &Targets, context: &Context) -> Result<Self> {
        let query = |rows: Range<usize>| Query { weight: targets.weight(rows.start), rows };
        if let Some(groups) = targets.groups() {
            return Ok(Self(groups.map(query).collect()));
        }
        let all = 0..targets.n_rows();
        if all.is_empty() {
            return Ok(Self(Vec::new()));
        }
        if !context.is_solo() {
            return Err(Error::data("workers cannot share a query; give the rows their groups"));
        }
        targets.check_one_weight(all.clone())?;
        context.warn("some data has no query groups, so all its rows are ranked as one query");
        Ok(Self(vec![query(all)]))
    }

    /// Every query, in the order of the rows.
    pub fn all(&self) -> &[Query] {
        &self.0
    }

    /// The number of rows in the longest query.
    pub fn longest(&self) -> usize {
        self.0.iter().map(|query| query.rows.len()).max().unwrap_or(0)
    }

    /// Consecutive queries, grouped into batches that each make one parallel task.
    pub fn batches(&self) -> Vec<&[Query]> {
        self.0.chunk_by(|a, b| a.rows.start / BATCH_ROWS == b.rows.start / BATCH_ROWS).collect()
    }
}

/// An argsort by descending score, with ties in their given order. The buffer is reused from one
/// sort to the next.
#[derive(Debug, Default)]
pub struct Ranking {
    /// The score's key in the high half and the position in the low half, so that sorting compares
    /// one integer.
    keys: Vec<u64>,
}

impl Ranking {
    /// Ranks `scores`.
    pub fn sort(&mut self, scores: impl IntoIterator<Item = f32>) {
        let key = |(score, idx): (f32, u64)| u64::from(descending_key(score)) << 32 | idx;
        self.keys.clear();
        self.keys.extend(scores.into_iter().zip(0..).map(key));
        self.keys.sort_unstable();
    }

    /// The position of the score that has this rank. Panics if there is none.
    #[inline]
    pub fn position(&self, rank: usize) -> usize {
        self.keys[rank] as u32 as usize
    }

    /// Every position, from the best rank.
    pub fn positions(&self) -> impl ExactSizeIterator<Item = usize> {
        self.keys.iter().map(|&key| key as u32 as usize)
    }
}

/// An integer that falls as `score` rises, and is the same for both zeros.
#[inline]
pub fn descending_key(score: f32) -> u32 {
    const SIGN: u32 = 1 << 31;
    let bits = (score + 0.0).to_bits();
    !(bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | SIGN))
}

/// The gain of a relevance label in DCG.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ParamSet)]
#[serde(transparent)]
pub struct Gain {
    /// Whether a label y is worth 2^y - 1, which favours the best rows, or just y.
    #[param(name = "ndcg_exp_gain", default = true)]
    is_exponential: bool,
}

impl Gain {
    /// The gain of a label that [`check_labels`](Self::check_labels) allows.
    #[inline]
    pub fn of(self, label: f32) -> f64 {
        if self.is_exponential {
            ((1u64 << (label as u32).min(31)) - 1) as f64
        } else {
            label.into()
        }
    }

    /// Checks that every label is a valid relevance for this kind of gain.
    pub fn check_labels(self, targets: &Targets) -> Result<()> {
        if !self.is_exponential {
            return targets.check_labels("a relevance of at least 0", |label| label >= 0.0);
        }
        let expected = "a whole number from 0 to 31, or else ndcg_exp_gain=false";
        targets.check_labels(expected, |label| f32::from((label as u8).min(31)) == label)
    }

    /// The DCG of `labels` in this order, as far as the `discounts` go.
    pub fn dcg(self, labels: impl Iterator<Item = f32>, discounts: &[f64]) -> f64 {
        discounts.iter().zip(labels).map(|(discount, label)| self.of(label) * discount).sum()
    }

    /// The DCG of `labels` in their best order. `scratch` is memory to sort them in.
    pub fn ideal_dcg(self, labels: &[f32], discounts: &[f64], scratch: &mut Vec<u32>) -> f64 {
        // Positive floats order as their bits do, and the rest gain nothing.
        scratch.clear();
        scratch.extend(labels.iter().filter(|&&label| label > 0.0).map(|label| label.to_bits()));
        scratch.sort_unstable();
        self.dcg(scratch.iter().rev().map(|&bits| f32::from_bits(bits)), discounts)
    }
}

/// The discount of each of the first `n_ranks` ranks.
pub fn discounts(n_ranks: usize) -> Vec<f64> {
    (0..n_ranks).map(|rank| 1.0 / libm::log2(rank as f64 + 2.0)).collect()
}

/// Refuses labels other than 0 and 1.
pub fn check_binary_relevance(targets: &Targets) -> Result<()> {
    targets.check_labels("1 for a relevant row, or 0", |label| label == 0.0 || label == 1.0)
}

//! How a device screens a node's splits, so that the host decides among a few.
//!
//! The device's floats choose only what is sent. The host computes each listed split's gain as it
//! always does, and keeps the best only if no split that was left out could match it.

use crate::gradients::Sums;

/// How one side of a split is scored, in integer steps of the gradients.
///
/// With `a = max(|G| - alpha, 0)` and `b = H + lambda`, the score is `a² / b`. Where `a / b` is over
/// the `max_weight` `m`, it is `m (2a - b m)`. A split's score is the sum over its two sides.
#[derive(Clone, Copy, Debug)]
pub struct ScoreRule {
    /// From 0 to 2^62.
    pub alpha: i64,
    /// From 0 to 2^62.
    pub lambda: i64,
    /// From 2^-60 to 2^62.
    pub max_weight: f32,
    /// A split that leaves less H than this on either side is no candidate. It is at least 1.
    pub min_child_h: i64,
}

/// A node whose splits are to be screened.
#[derive(Clone, Copy, Debug)]
pub struct ScreenedNode<'a> {
    /// The node's number.
    pub node: usize,
    /// The sums over its rows.
    pub sums: Sums,
    /// Whether it may split on each column. `None` means all of the tree's.
    pub allowed_columns: Option<&'a [bool]>,
}

/// A split of a numeric column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ListedSplit {
    /// The column.
    pub column_idx: u32,
    /// How many of its lowest bins go left: at least 1.
    pub n_left: u32,
    /// Whether missing values go left. It is set only if their sums are not zero.
    pub missing_left: bool,
    /// The sums of the left side.
    pub left: Sums,
}

/// What a device found in one node's histogram.
#[derive(Clone, Debug, Default)]
pub struct Shortlist {
    /// The splits of the highest scores, in any order. Of splits that differ only by empty bins, it
    /// is enough to list the lowest, or the highest if missing values go left.
    pub splits: Vec<ListedSplit>,
    /// No other split of a numeric column has a higher score than this.
    pub rest: f64,
    /// The cells of every categorical column, in order.
    pub categorical_cells: Vec<Sums>,
}

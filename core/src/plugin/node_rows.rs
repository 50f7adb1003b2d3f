//! What the grower asks of a backend while one tree grows.
//!
//! The grower numbers the nodes: 0 for the root, and otherwise small numbers that are unique within
//! the tree. These are not the node numbers of the finished tree.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::shortlist::{ScoreRule, ScreenedNode, Shortlist};
use crate::gradients::Sums;
use crate::{Error, Result};

/// Which bins of a column go left.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinRule {
    /// This many of the lowest bins go left.
    Below(u32),
    /// These bins, which ascend, go right. All others go left.
    Right(Vec<u32>),
}

/// A split in terms of bins.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BinSplit {
    /// The node that is split.
    pub node: usize,
    /// The left and the right child.
    pub children: [usize; 2],
    /// The column that the split tests.
    pub column_idx: usize,
    /// Where a row goes if its value is present.
    pub rule: BinRule,
    /// Whether a row goes left if its value is missing.
    pub missing_left: bool,
}

impl BinSplit {
    /// A split of `node` into `children`.
    pub fn new(
        node: usize,
        children: [usize; 2],
        column_idx: usize,
        rule: BinRule,
        missing_left: bool,
    ) -> Self {
        Self { node, children, column_idx, rule, missing_left }
    }

    /// The child that a row goes to, given its bin in the split's column, or `None` if its value
    /// is missing.
    pub fn child(&self, bin: Option<u32>) -> usize {
        let goes_left = bin.map_or(self.missing_left, |bin| match &self.rule {
            BinRule::Below(n_left) => bin < *n_left,
            BinRule::Right(bins) => bins.binary_search(&bin).is_err(),
        });
        self.children[usize::from(!goes_left)]
    }

    /// For each code of a column of `n_bins` bins, whether its rows *move*: go to the non-default
    /// child. The last code is for missing values, which never move.
    pub fn moves(&self, n_bins: usize) -> Vec<bool> {
        let (left_moves, right_moves) = (!self.missing_left, self.missing_left);
        let mut moves = vec![left_moves; n_bins + 1];
        match &self.rule {
            BinRule::Below(n_left) => moves[*n_left as usize..].fill(right_moves),
            BinRule::Right(codes) => {
                codes.iter().for_each(|&code| moves[code as usize] = right_moves)
            }
        }
        moves[n_bins] = false;
        moves
    }

    /// The default child, which takes missing values, and then the child of the rows that
    /// [move](Self::moves).
    pub fn children_by_move(&self) -> [usize; 2] {
        let [left, right] = self.children;
        if self.missing_left { [left, right] } else { [right, left] }
    }
}

/// What becomes of the rows that reach one node of a finished tree.
#[derive(Clone, Copy, Debug)]
pub enum Route<'a> {
    /// The node is a leaf with these values, one for each of the tree's outputs.
    Leaf(&'a [f32]),
    /// The node sends its rows on by this split.
    Split(&'a BinSplit),
}

/// One column of a node's histogram.
#[derive(Clone, Copy, Debug)]
pub struct ColumnCells<'a> {
    /// The sums of each bin, or of each of `bins`.
    pub cells: &'a [Sums],
    /// If empty bins are left out, the bin of each cell, ascending.
    pub bins: Option<&'a [u32]>,
}

impl<'a> ColumnCells<'a> {
    /// A column that has a cell for every bin.
    #[inline]
    pub fn whole(cells: &'a [Sums]) -> Self {
        Self { cells, bins: None }
    }

    /// The bin of the cell at `idx`.
    #[inline(always)]
    pub fn bin(&self, idx: usize) -> u32 {
        self.bins.map_or(idx as u32, |bins| bins[idx])
    }
}

/// This worker's rows of each node of one growing tree.
pub trait NodeRows: Send + Sync {
    /// The sums over all the rows, for each output.
    fn root_sums(&self) -> &[Sums];

    /// How many rows a node holds, if that is known at no cost.
    fn n_rows(&self, node: usize) -> Option<usize> {
        let _ = node;
        None
    }

    /// Moves the rows of each split's node to its children.
    fn partition(&self, splits: &[&BinSplit]) -> Result<()>;

    /// The same as [`partition`](Self::partition), under a column split, where a split's column may
    /// be on another worker. Row `r` [moves](BinSplit::moves) if bit `r % 64` of `moves[r / 64]` is
    /// set.
    fn partition_by_bits(&self, splits: &[&BinSplit], moves: &[u64]) -> Result<()> {
        let _ = (splits, moves);
        Err(Error::other("this backend cannot work under a column split (dsplit=col)"))
    }

    /// Overwrites each node's slice with its histogram: the [cells](crate::bins::BinMatrix::cells) of `columns`,
    /// for each output in turn. `columns` is one or more whole groups of the [`Schedule`](super::Schedule).
    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()>;

    /// Calls `visit` with a node's histogram of each of `columns` in turn. They ascend, and are all
    /// in one group of the [`Schedule`](super::Schedule). The tree has one output.
    fn visit_columns(
        &self,
        node: usize,
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) -> Result<()> {
        let _ = (node, columns, visit);
        Err(Error::other("this backend builds only whole histograms"))
    }

    /// For each of `nodes`, the splits of numeric columns that could be its best, so that its
    /// histogram need not leave a device. The tree has one output. Siblings are adjacent, the lighter
    /// first. `None` has the grower ask for their histograms.
    fn shortlists(
        &self,
        rule: &ScoreRule,
        nodes: &[ScreenedNode<'_>],
    ) -> Result<Option<Vec<Shortlist>>> {
        let _ = (rule, nodes);
        Ok(None)
    }

    /// For a tree that [`DeviceMargins`](super::DeviceMargins) started, the number of coarse rows
    /// that end in each node of `routes`.
    fn count_coarse(&self, routes: &[Route<'_>]) -> Result<Vec<i64>> {
        let _ = routes;
        Err(Error::other("this backend does not hold the gradients"))
    }

    /// Adds to every row's margin the value of the leaf that it reaches, even if its weight is 0.
    ///
    /// `routes` has an item for each node. It includes splits that were never partitioned, since
    /// their children needed no histogram. `margins` has all the rows for each output in turn, and
    /// must be unchanged after an error. It is empty if the device keeps the margins.
    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()>;
}

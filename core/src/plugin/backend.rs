//! Histogram backends, which store the bins and track the rows of each node of a growing tree.
//!
//! The grower decides what to split, and a backend does all the work that touches rows. That work
//! is integer arithmetic, so every backend gives the same sums and hence the same tree.
//!
//! The grower numbers the nodes: 0 for the root, and otherwise small numbers that are unique within
//! the tree. These are not the node numbers of the finished tree.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::capabilities::{Capabilities, Capability};
use super::linear::ColumnSums;
use super::registry::declare_kind;
use crate::bins::BinMatrix;
use crate::gradients::{FixedGradients, Sums};
use crate::survival::SurvivalJob;
use crate::{Context, Dataset, Error, Result};

/// Builds histograms on some device. The `device` parameter chooses one. Register it with
/// [`register_histogram_backend!`](crate::register_histogram_backend).
pub trait HistogramBackend: Send + Sync {
    /// Converts a dataset's bins to the backend's own form, for trees of `n_outputs` outputs each.
    /// The result serves every tree that is grown on those bins.
    fn load(
        &self,
        bins: Arc<BinMatrix>,
        n_outputs: usize,
        context: &Context,
    ) -> Result<Box<dyn LoadedBins>>;

    /// The kinds of job that the backend supports. By default that is all but a column split, which
    /// needs [`NodeRows::partition_by_bits`], and a memory limit, which needs the backend to keep
    /// within [`BinMatrix::budget`].
    fn capabilities(&self) -> Capabilities {
        Capabilities::ALL.without(Capability::ColumnSplit).without(Capability::Pages)
    }

    /// Receives the whole value of the parameter that chose this backend, such as `cuda:1`. An
    /// error says what would work.
    fn set_device(&mut self, device: &str) -> Result<(), String> {
        let _ = device;
        Ok(())
    }

    /// Whether the CPU takes over with a warning if this backend fails or lacks a capability. If
    /// not, the job ends. An optional backend gets one call at a time, for all columns.
    fn is_optional(&self) -> bool {
        false
    }

    /// Whether the backend is worth using for data of `n_values` values. If not, the CPU does the
    /// work without a warning.
    fn suits(&self, n_values: usize) -> bool {
        let _ = n_values;
        true
    }

    /// Loads a dataset's features for coordinate descent. The sums may be inexact.
    fn column_sums(&self, data: &Dataset<'_>) -> Result<Box<dyn ColumnSums>> {
        let _ = data;
        Err(Error::other("this backend cannot fit a linear model"))
    }

    /// The sums of weight times score and of weight over this worker's rows. They may be inexact.
    fn survival_sums(&self, job: &SurvivalJob<'_>) -> Result<[f64; 2]> {
        let _ = job;
        Err(Error::other("this backend cannot compute survival metrics"))
    }
}

declare_kind!(HistogramBackend, "histogram backend", "device");

/// How a backend wants its work to be batched. The tree does not depend on the schedule.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Schedule {
    /// The most nodes to split in one call.
    pub batch_nodes: usize,
    /// Whether calls may come from several threads at once, for different nodes or columns.
    pub concurrent: bool,
    /// Runs of columns that cover them all, in order. The grower searches each run's histogram as
    /// soon as it is built, while it is in cache.
    pub column_groups: Vec<Range<usize>>,
    /// Whether the backend has [`NodeRows::visit_columns`], which the grower then uses for nodes of
    /// few rows.
    pub visits_columns: bool,
}

impl Schedule {
    /// A call for each whole level and all columns: best where each call has a high fixed cost.
    pub fn by_level(n_columns: usize) -> Self {
        let column_groups = std::iter::once(0..n_columns).collect();
        Self { batch_nodes: usize::MAX, concurrent: false, column_groups, visits_columns: false }
    }

    /// A call for each node and group, depth first and with no barrier: best for caches.
    pub fn by_node(column_groups: Vec<Range<usize>>) -> Self {
        Self { batch_nodes: 1, concurrent: true, column_groups, visits_columns: false }
    }
}

/// One dataset's bins, in a backend's own form.
pub trait LoadedBins: Send {
    /// Names the only `columns`, ascending, whose cells the next tree will read. It comes before
    /// [`schedule`](Self::schedule). A backend may then leave anything in the other columns' cells.
    fn select_columns(&mut self, columns: &[u32]) -> Result<()> {
        let _ = columns;
        Ok(())
    }

    /// How the work should be batched. With several workers, the grower always takes whole levels.
    fn schedule(&self) -> Schedule;

    /// Starts a tree, with every row in its root. `gradients` has an item for each of the tree's
    /// outputs, all with the same row weights.
    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>>;
}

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

    /// Overwrites each node's slice with its histogram: the [cells](BinMatrix::cells) of `columns`,
    /// for each output in turn. `columns` is one or more whole groups of the [`Schedule`].
    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()>;

    /// Calls `visit` with a node's histogram of each of `columns` in turn. They ascend, and are all
    /// in one group of the [`Schedule`]. The tree has one output.
    fn visit_columns(
        &self,
        node: usize,
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) -> Result<()> {
        let _ = (node, columns, visit);
        Err(Error::other("this backend builds only whole histograms"))
    }

    /// Adds to every row's margin the value of the leaf that it reaches, even if its weight is 0.
    ///
    /// `routes` has an item for each node. It includes splits that were never partitioned, since
    /// their children needed no histogram. `margins` has all the rows for each output in turn, and
    /// must be unchanged after an error.
    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()>;
}

/// Registers a [`HistogramBackend`](crate::plugin::HistogramBackend) that derives `ParamSet`:
/// `register_histogram_backend!("cpu", Cpu);`.
#[macro_export]
macro_rules! register_histogram_backend {
    ($name:literal, $type:ty) => {
        $crate::__register!(
            HistogramBackend,
            $name,
            $type,
            Some($crate::plugin::HistogramBackend::capabilities(&<$type>::default())),
            |params| Ok(Box::new(params.read::<$type>()?))
        );
    };
}

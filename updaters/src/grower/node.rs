//! The stages of a node in a growing tree: a [`Child`] waits for its split to be found, and then an
//! [`OpenNode`] waits to be expanded.

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinSplit;
use hedgerow_core::random::RandomKey;

use crate::split::{NodeFits, SplitCandidate};

/// The best split of a node, whether or not it ends up in the tree.
#[derive(Clone)]
pub(super) struct Decision {
    /// The split. Its column index counts the columns of all workers.
    pub(super) split: BinSplit,
    /// The split's threshold on the raw values, or `None` for a categorical split.
    pub(super) threshold: Option<f32>,
    pub(super) gain: f32,
    pub(super) children: [NodeFits; 2],
}

/// A node that has a split and is yet to be expanded.
pub(super) struct OpenNode {
    pub(super) decision: Decision,
    pub(super) depth: usize,
    /// The node's random key, which depends on its path from the root.
    pub(super) key: RandomKey,
    /// The features on that path, if there are interaction constraints.
    pub(super) path: Vec<u32>,
    /// An upper bound on the node's rows over all workers.
    pub(super) most_rows: i64,
    /// The node's histogram, with a part for each group of columns.
    pub(super) parts: Vec<HistogramPart>,
}

impl OpenNode {
    pub(super) fn node(&self) -> usize {
        self.decision.split.node
    }
}

/// One node's histogram for one group of columns.
#[derive(Default)]
pub(super) struct HistogramPart {
    /// The *live* columns, which could still split the node or a descendant. The cells of other
    /// columns are stale.
    pub(super) live: Vec<u32>,
    /// The group's cells for each output in turn. `None` if they were not kept, in which case both
    /// children's histograms are built from their rows.
    pub(super) cells: Option<Vec<Sums>>,
}

impl HistogramPart {
    /// Whether this part of a child's histogram must be built from its rows. `sibling` is 0 for the
    /// smaller child.
    pub(super) fn must_build(&self, sibling: usize, child: &Child) -> bool {
        match self.cells {
            _ if self.live.is_empty() => false,
            Some(_) => sibling == 0,
            None => child.can_split,
        }
    }
}

/// A node whose best split is to be found.
pub(super) struct Child {
    pub(super) node: usize,
    pub(super) fits: NodeFits,
    pub(super) depth: usize,
    pub(super) key: RandomKey,
    pub(super) path: Vec<u32>,
    /// An upper bound on the node's rows over all workers.
    pub(super) most_rows: i64,
    /// The node's rows on this worker, once they are partitioned and if the backend counts them.
    pub(super) n_rows: Option<usize>,
    pub(super) can_split: bool,
    /// Whether the node may use each of this worker's columns. `None` means all of the tree's.
    pub(super) allowed_columns: Option<Vec<bool>>,
    /// Under a row split, the columns that this worker's search has found not to be live, ascending.
    pub(super) dead_columns: Vec<u32>,
}

impl Child {
    pub(super) fn allows(&self, column_idx: usize) -> bool {
        self.allowed_columns.as_ref().is_none_or(|allowed| allowed[column_idx])
    }
}

/// The root alone, or two siblings with the smaller first.
pub(super) type Siblings = Vec<Child>;

/// One child's best candidate in one group of columns, and that part of its histogram.
pub(super) type GroupResult = (Option<SplitCandidate>, HistogramPart);

/// Turns a list of rows into a list of `n_columns` columns.
pub(super) fn transposed<T>(rows: Vec<Vec<T>>, n_columns: usize) -> Vec<Vec<T>> {
    let mut columns: Vec<Vec<T>> = (0..n_columns).map(|_| Vec::with_capacity(rows.len())).collect();
    for row in rows {
        columns.iter_mut().zip(row).for_each(|(column, item)| column.push(item));
    }
    columns
}

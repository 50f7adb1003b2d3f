//! The host's record of a growing tree: its splits, and how many rows each node has in each page.
//!
//! That is enough to rebuild any page's row order on the device, so a page can be evicted at any
//! time.

use std::ops::Range;

use hedgerow_core::plugin::BinSplit;

use crate::error::{GpuError, Result};

pub(super) const ROOT: usize = 0;

pub(super) struct SplitLog {
    pub(super) splits: Vec<BinSplit>,
    nodes: Vec<Node>,
    /// For each page, each node's number of rows, once the device has reported it.
    sizes: Vec<Vec<Option<u32>>>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    sibling: usize,
    depth: usize,
    is_split: bool,
}

impl SplitLog {
    pub(super) fn new(pages: &[Range<usize>]) -> Self {
        let mut split_log =
            Self { splits: Vec::new(), nodes: vec![Node::default()], sizes: Vec::new() };
        split_log.repage(pages);
        split_log
    }

    /// Starts over with new `pages`, forgetting every size but the root's.
    pub(super) fn repage(&mut self, pages: &[Range<usize>]) {
        self.sizes = pages.iter().map(|rows| vec![Some(rows.len() as u32)]).collect();
    }

    /// One more than the highest node number.
    pub(super) fn n_nodes(&self) -> usize {
        self.nodes.len()
    }

    /// Records a split, unless its node already has one. A parent must come before its children.
    pub(super) fn push(&mut self, split: &BinSplit) {
        let [left, right] = split.children;
        self.nodes.resize(self.n_nodes().max(left.max(right).max(split.node) + 1), Node::default());
        if !std::mem::replace(&mut self.nodes[split.node].is_split, true) {
            let depth = self.nodes[split.node].depth + 1;
            let child = |sibling| Node { parent: split.node, sibling, depth, is_split: false };
            (self.nodes[left], self.nodes[right]) = (child(right), child(left));
            self.splits.push(split.clone());
        }
    }

    /// The positions of the splits from `first` on, grouped into levels that can each be applied at
    /// once.
    pub(super) fn levels(&self, first: usize) -> Vec<Vec<usize>> {
        let depth = |&split_idx: &usize| self.nodes[self.splits[split_idx].node].depth;
        let mut positions: Vec<usize> = (first..self.splits.len()).collect();
        positions.sort_by_key(depth);
        positions.chunk_by(|a, b| depth(a) == depth(b)).map(<[usize]>::to_vec).collect()
    }

    pub(super) fn size(&self, page_idx: usize, node: usize) -> Option<u32> {
        self.sizes[page_idx].get(node).copied().flatten()
    }

    /// A node's parent and sibling, unless it is the root.
    pub(super) fn family(&self, node: usize) -> Option<(usize, usize)> {
        let Node { parent, sibling, .. } = self.nodes[node];
        (node != ROOT).then_some((parent, sibling))
    }

    /// An upper bound on a node's rows in any one page.
    pub(super) fn most_rows(&self, node: usize) -> usize {
        self.bounds(node).max().unwrap_or(0)
    }

    /// A node's rows in all pages, once the device has reported them.
    pub(super) fn n_rows(&self, node: usize) -> usize {
        self.bounds(node).sum()
    }

    /// For each page, a node's own size if that is known, or else its nearest ancestor's.
    fn bounds(&self, node: usize) -> impl Iterator<Item = usize> {
        (0..self.sizes.len()).map(move |page_idx| {
            let mut ancestors =
                std::iter::successors(Some(node), |&node| Some(self.nodes[node].parent));
            ancestors.find_map(|node| self.size(page_idx, node)).unwrap_or(0) as usize
        })
    }

    /// Takes the sizes of some splits' children from a page's table of anchors and sizes.
    pub(super) fn record_sizes(
        &mut self,
        page_idx: usize,
        level: &[usize],
        table: &[[u32; 2]],
    ) -> Result<()> {
        let sizes = &mut self.sizes[page_idx];
        sizes.resize(self.nodes.len(), None);
        for split in level.iter().map(|&split_idx| &self.splits[split_idx]) {
            let [left, right] = split.children.map(|child| table[child][1]);
            if left.checked_add(right) != sizes[split.node] {
                return Err(GpuError::WrongAnswer("a partition lost rows"));
            }
            (sizes[split.children[0]], sizes[split.children[1]]) = (Some(left), Some(right));
        }
        Ok(())
    }
}

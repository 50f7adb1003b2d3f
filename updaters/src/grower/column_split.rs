//! Partitions rows under a column split, where only the worker that owns a split's column knows
//! where they go.
//!
//! A row *moves* if it goes to the split's non-default child. Each worker marks the rows that
//! splits on its own columns move, one exchange merges the marks, and every backend partitions by
//! the result.

use std::ops::Range;
use std::sync::Mutex;

use hedgerow_core::Result;
use hedgerow_core::bins::{BinMatrix, Layout};
use hedgerow_core::data::ColumnShare;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinSplit, ColumnCells, NodeRows, Route};
use hedgerow_support::memory;
use hedgerow_support::threads::lock;
use rayon::prelude::*;

/// The number of rows whose bits fill one word.
const WORD_ROWS: usize = u64::BITS as usize;
/// The least words worth handing to another thread.
const TASK_WORDS: usize = 128;

/// Wraps a backend's rows so that they can be split on any worker's columns.
pub(super) struct ColumnSplitRows<'a> {
    backend: Box<dyn NodeRows + 'a>,
    bins: &'a BinMatrix,
    /// Where the columns of `bins` are among those of all workers.
    own_columns: Range<usize>,
    share: &'a ColumnShare,
    /// Each row's node, whatever its weight.
    nodes: Mutex<Vec<u32>>,
}

impl<'a> ColumnSplitRows<'a> {
    pub(super) fn new(
        backend: Box<dyn NodeRows + 'a>,
        bins: &'a BinMatrix,
        own_columns: Range<usize>,
        share: &'a ColumnShare,
    ) -> Result<Self> {
        let nodes = Mutex::new(memory::try_zeroed(bins.n_rows())?);
        Ok(Self { backend, bins, own_columns, share, nodes })
    }

    /// Sends the rows of each split's node to its children, and gives a bit for each that moved.
    fn descend(&self, splits: &[&BinSplit]) -> Result<Vec<u64>> {
        // The lock is released first, since rayon may run another job on this thread while it
        // waits.
        let mut nodes = std::mem::take(&mut *lock(&self.nodes));
        let mut moves = self.own_moves(splits, &nodes);
        self.share.merge_bits(&mut moves)?;
        let children = by_node(splits, |split| Some(split.children_by_move()));
        let words = nodes.par_chunks_mut(WORD_ROWS).zip(&moves).with_min_len(TASK_WORDS);
        words.for_each(|(nodes, moves)| {
            for (bit, node) in nodes.iter_mut().enumerate() {
                if let Some(Some(children)) = children.get(*node as usize) {
                    *node = children[(moves >> bit & 1) as usize] as u32;
                }
            }
        });
        *lock(&self.nodes) = nodes;
        Ok(moves)
    }

    /// A bit for each row that a split on one of this worker's columns moves.
    fn own_moves(&self, splits: &[&BinSplit], nodes: &[u32]) -> Vec<u64> {
        // For each node, its split's local column and whether each code moves.
        let rules = by_node(splits, |split| {
            let own = Some(split.column_idx).filter(|idx| self.own_columns.contains(idx));
            let column_idx = own? - self.own_columns.start;
            Some((column_idx, split.moves(self.bins.columns()[column_idx].n_bins())))
        });
        let mut words = vec![0; nodes.len().div_ceil(WORD_ROWS)];
        match self.bins.layout() {
            Layout::Dense(dense) => {
                let rules: Vec<_> = rules
                    .into_iter()
                    .map(|rule| rule.map(|(idx, moves)| (dense.column(idx), moves)))
                    .collect();
                let tasks = words.par_iter_mut().zip(nodes.par_chunks(WORD_ROWS)).enumerate();
                tasks.with_min_len(TASK_WORDS).for_each(|(word_idx, (word, nodes))| {
                    for (bit, &node) in nodes.iter().enumerate() {
                        if let Some(Some((codes, moves))) = rules.get(node as usize) {
                            let code = codes.get(word_idx * WORD_ROWS + bit);
                            *word |= u64::from(moves[code as usize]) << bit;
                        }
                    }
                });
            }
            Layout::Sparse(sparse) => {
                let mut columns: Vec<usize> = rules.iter().flatten().map(|rule| rule.0).collect();
                columns.sort_unstable();
                columns.dedup();
                for column_idx in columns {
                    let (rows, codes) = sparse.column(column_idx);
                    for (row, &code) in rows.iter().map(|&row| row as usize).zip(codes) {
                        if let Some(Some((idx, moves))) = rules.get(nodes[row] as usize) {
                            let moves = *idx == column_idx && moves[code as usize];
                            words[row / WORD_ROWS] |= u64::from(moves) << (row % WORD_ROWS);
                        }
                    }
                }
            }
        }
        words
    }
}

impl NodeRows for ColumnSplitRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        self.backend.root_sums()
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        self.backend.n_rows(node)
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.backend.partition_by_bits(splits, &self.descend(splits)?)
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.backend.histograms(columns, nodes)
    }

    fn visit_columns(
        &self,
        node: usize,
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) -> Result<()> {
        self.backend.visit_columns(node, columns, visit)
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        // The only splits not yet applied have leaves as children, so one more step finishes every
        // row.
        let split_of = |route: &Route<'_>| match *route {
            Route::Split(split) => Some(split.clone()),
            Route::Leaf(_) => None,
        };
        let splits: Vec<BinSplit> = routes.iter().filter_map(split_of).collect();
        if !splits.is_empty() {
            self.descend(&splits.iter().collect::<Vec<_>>())?;
        }
        let nodes = std::mem::take(&mut *lock(&self.nodes));
        for (output, margins) in margins.chunks_mut(nodes.len().max(1)).enumerate() {
            let rows = margins.par_iter_mut().zip(&nodes).with_min_len(TASK_WORDS * WORD_ROWS);
            rows.for_each(|(margin, &node)| {
                if let Route::Leaf(values) = routes[node as usize] {
                    *margin += values[output];
                }
            });
        }
        Ok(())
    }
}

/// A table indexed by node, holding `describe(split)` for each of `splits`.
fn by_node<T>(splits: &[&BinSplit], describe: impl Fn(&BinSplit) -> Option<T>) -> Vec<Option<T>> {
    let n_nodes = splits.iter().map(|split| split.node + 1).max().unwrap_or(0);
    let mut table: Vec<Option<T>> = (0..n_nodes).map(|_| None).collect();
    splits.iter().for_each(|split| table[split.node] = describe(split));
    table
}

//! The rows of each node of a growing tree, for data in memory.
//!
//! Entries carry the gradients of the tree's first output. With several outputs, all the gradients
//! stay in row order too, and are gathered for a node when its histogram is built.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{BinSplit, ColumnCells, NodeRows, Route};
use hedgerow_core::{Error, Result};
use hedgerow_support::threads::lock;
use rayon::prelude::*;

use super::builder::HistogramBuilder;
use super::dense::OldSums;
use super::entry::{Entry, MAX_SHARD_ROWS, RowSlice};
use super::leaves;
use super::outputs::{self, Lanes, n_output_groups, outputs_per_group};
use super::router::Router;
use super::segment::{Segment, fill};

/// A smaller shard would not be worth a task.
const MIN_SHARD_ROWS: usize = 2048;
/// The least work worth handing to another thread.
const TASK_ROWS: usize = 4096;

/// A node's segment of each shard, shared among the threads that build its histogram.
type Node<'a, E> = Arc<Vec<Segment<'a, E>>>;

pub(super) struct TreeRows<'a, E> {
    builder: &'a HistogramBuilder,
    shard_rows: usize,
    root_sums: Vec<Sums>,
    /// Empty if the tree has one output.
    output_groups: Vec<&'a [Lanes]>,
    nodes: Mutex<Vec<Option<Node<'a, E>>>>,
    /// The rows of weight 0. They skip partitioning, and only get their leaf values at the end.
    idle: Vec<Segment<'a, E>>,
}

impl<'a, E: Entry> TreeRows<'a, E> {
    /// `storage` has room for two entries a row. If there are several `outputs`, `lanes` has room
    /// for every row of each group of them.
    pub(super) fn new(
        builder: &'a HistogramBuilder,
        storage: &'a mut [E],
        lanes: &'a mut [Lanes],
        outputs: &[FixedGradients<'_>],
    ) -> Result<Self> {
        let gradients = outputs.first().ok_or_else(|| Error::other("a tree needs an output"))?;
        let (n_rows, shard_rows) = (gradients.n_rows(), shard_rows(gradients.n_rows()));
        let shards =
            storage.par_chunks_mut(2 * shard_rows).enumerate().map(|(shard_idx, storage)| {
                let (entries, spare) = storage.split_at_mut(storage.len() / 2);
                let (first_row, n_rows) = (shard_idx * shard_rows, entries.len());
                let sums = fill(gradients, first_row, 0, entries);
                let all = Segment { first_row, entries, spare };
                let weights = gradients.weights().map(|all| &all[first_row..][..n_rows]);
                let has_idle =
                    |all: &&[f32]| all.iter().fold(false, |any, &weight| any | (weight == 0.0));
                let Some(weights) = weights.filter(has_idle) else {
                    return (sums, (all, Segment { first_row, entries: &mut [], spare: &mut [] }));
                };
                let [active, idle] = all.split(|slice, flags| {
                    let weights = &weights[slice.entries[0].offset()..];
                    flags.iter_mut().zip(weights).for_each(|(flag, &weight)| *flag = weight == 0.0);
                });
                (sums, (active, idle))
            });
        let (sums, (root, idle)): (Vec<Sums>, (Vec<_>, Vec<_>)) = shards.collect();
        let nodes = Mutex::new(vec![Some(Arc::new(root))]);
        let mut root_sums = vec![sums.into_iter().sum()];
        if outputs.len() > 1 && n_rows > 0 {
            let groups =
                outputs.par_chunks(outputs_per_group::<E>()).zip(lanes.par_chunks_mut(n_rows));
            root_sums =
                groups.flat_map_iter(|(group, rows)| outputs::fill::<E>(group, rows)).collect();
        }
        root_sums.resize(outputs.len(), Sums::default());
        let n_groups = n_output_groups::<E>(outputs.len());
        let output_groups = (0..n_groups).map(|idx| &lanes[idx * n_rows..][..n_rows]).collect();
        Ok(Self { builder, shard_rows, root_sums, output_groups, nodes, idle })
    }

    fn shared(&self, node: usize) -> Result<Node<'a, E>> {
        lock(&self.nodes).get(node).cloned().flatten().ok_or_else(|| no_rows(node))
    }

    fn partition_one(&self, split: &BinSplit, router: Router<'_>) -> Result<()> {
        let taken = lock(&self.nodes).get_mut(split.node).and_then(Option::take);
        let segments = taken.and_then(Arc::into_inner).ok_or_else(|| no_rows(split.node))?;
        let halve = |segment: Segment<'a, E>| {
            segment.split(|slice, flags| router.flag(slice, flags)).into()
        };
        let (stayed, moved): (Vec<_>, Vec<_>) = match n_rows(&segments) / TASK_ROWS {
            0 | 1 => segments.into_iter().map(halve).unzip(),
            n_tasks => {
                let task_segments = segments.len().div_ceil(n_tasks);
                let halves = segments.into_par_iter().with_min_len(task_segments).map(halve);
                halves.collect::<Vec<(_, _)>>().into_iter().unzip()
            }
        };

        let mut nodes = lock(&self.nodes);
        for (child, segments) in router.children.into_iter().zip([stayed, moved]) {
            let n_nodes = nodes.len().max(child + 1);
            nodes.resize(n_nodes, None);
            nodes[child] = Some(Arc::new(segments));
        }
        Ok(())
    }
}

impl<E: Entry> NodeRows for TreeRows<'_, E> {
    fn root_sums(&self) -> &[Sums] {
        &self.root_sums
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        self.shared(node).ok().map(|segments| n_rows(&segments))
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        let partition =
            |split: &&BinSplit| self.partition_one(split, Router::new(&self.builder.bins, split));
        if let [only] = splits {
            partition(only)
        } else {
            splits.par_iter().try_for_each(partition)
        }
    }

    fn partition_by_bits(&self, splits: &[&BinSplit], moves: &[u64]) -> Result<()> {
        splits
            .par_iter()
            .try_for_each(|split| self.partition_one(split, Router::from_bits(split, moves)))
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        let build = |(node, out): &mut (usize, &mut [Sums])| {
            let segments = self.shared(*node)?;
            match self.output_groups.as_slice() {
                [] => self.builder.add_rows(&columns, &slices(&segments), OldSums::Cleared, out),
                groups => self.builder.build_outputs(&columns, &slices(&segments), groups, out),
            }
            Ok(())
        };
        if let [only] = nodes { build(only) } else { nodes.par_iter_mut().try_for_each(build) }
    }

    fn visit_columns(
        &self,
        node: usize,
        columns: &[u32],
        visit: &mut dyn FnMut(u32, ColumnCells<'_>),
    ) -> Result<()> {
        self.builder.visit_columns(&slices(&self.shared(node)?), columns, visit)
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let nodes = std::mem::take(&mut *lock(&self.nodes)).into_iter().enumerate();
        let nodes = nodes.filter_map(|(node, segments)| Some((node, Arc::into_inner(segments?)?)));
        let nodes = nodes.chain([(0, self.idle)]).collect();
        leaves::add(&self.builder.bins, routes, nodes, self.shard_rows, margins);
        Ok(())
    }
}

fn slices<'a, E: Entry>(segments: &'a [Segment<'_, E>]) -> Vec<RowSlice<'a, E>> {
    segments.iter().map(|segment| segment.slice(0..segment.entries.len())).collect()
}

fn n_rows<E>(segments: &[Segment<'_, E>]) -> usize {
    segments.iter().map(|segment| segment.entries.len()).sum()
}

/// The size of a shard, chosen so that `n_rows` rows give the threads equal work.
pub(super) fn shard_rows(n_rows: usize) -> usize {
    let n_shards = n_rows.div_ceil(MAX_SHARD_ROWS).max(1);
    n_rows.div_ceil(n_shards.next_multiple_of(rayon::current_num_threads())).max(MIN_SHARD_ROWS)
}

pub(super) fn no_rows(node: usize) -> Error {
    Error::other(format!("the grower asked for node {node}, which holds no rows"))
}

//! The rows of each node of a growing tree.
//!
//! Rows are cut into fixed *shards*, and a node owns one *segment* of each: its entries there, and
//! as much spare room. A split closes up the rows that stay and moves the others into the spare
//! room. What each side leaves unused is just the spare room that the other needs:
//!
//! ```text
//! entries [2 3 5 8 9]   rows 3 and 8 move   [2 5 9|. .]   stayed [2 5 9], moved's spare [. .]
//! spare   [. . . . .]          ->           [3 8|. . .]   moved [3 8], stayed's spare [. . .]
//! ```
//!
//! So a split is one pass that keeps rows in order, and shards need nothing from one another.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{BinSplit, NodeRows, Route};
use hedgerow_core::{Error, Result, simd};
use rayon::prelude::*;

use super::Source;
use super::distribute::distribute;
use super::entry::{Entry, MAX_SHARD_ROWS, Piece};
use super::router::Router;
use crate::grower::lock;

/// A smaller shard would not be worth a task.
const MIN_SHARD_ROWS: usize = 2048;
/// Rows whose directions are found at once, before any is moved.
const FLAG_ROWS: usize = 2048;
/// The least work worth handing to another thread.
const TASK_ROWS: usize = 8192;
const TASK_ADDS: usize = 100_000;

struct Segment<'a, E> {
    first_row: usize,
    entries: &'a mut [E],
    spare: &'a mut [E],
}

impl<'a, E: Entry> Segment<'a, E> {
    fn piece(&self, span: Range<usize>) -> Piece<'_, E> {
        Piece { first_row: self.first_row, entries: &self.entries[span] }
    }

    /// The rows that stay and those that move, as `flag` says.
    fn split(self, flag: impl Fn(Piece<'_, E>, &mut [bool])) -> [Self; 2] {
        let mut flags = [false; FLAG_ROWS];
        let mut n_moved = 0;
        for span in hedgerow_core::threads::blocks(self.entries.len(), FLAG_ROWS) {
            let flags = &mut flags[..span.len()];
            flag(self.piece(span.clone()), flags);
            n_moved = distribute(self.entries, self.spare, span.start, flags, n_moved);
        }
        let Self { first_row, entries, spare } = self;
        let (stayed, vacated) = entries.split_at_mut(spare.len() - n_moved);
        let (moved, untouched) = spare.split_at_mut(n_moved);
        [
            Self { first_row, entries: stayed, spare: untouched },
            Self { first_row, entries: moved, spare: vacated },
        ]
    }

    /// Adds to each row's margin the first of `values` if it stays, or the second if it moves.
    fn add(&self, router: &Router<'_>, values: [f32; 2], margins: &mut [f32]) {
        let mut flags = [false; FLAG_ROWS];
        for span in hedgerow_core::threads::blocks(self.entries.len(), FLAG_ROWS) {
            let (flags, piece) = (&mut flags[..span.len()], self.piece(span));
            router.flag(piece, flags);
            for (entry, &moves) in piece.entries.iter().zip(&*flags) {
                margins[entry.offset()] += values[usize::from(moves)];
            }
        }
    }
}

/// A node's segment of each shard. It is shared while histograms are built from it.
type Node<'a, E> = Arc<Vec<Segment<'a, E>>>;

pub(super) struct TreeRows<'a, E> {
    source: &'a Source,
    shard_rows: usize,
    root_sums: Sums,
    nodes: Mutex<Vec<Option<Node<'a, E>>>>,
    /// The rows of weight 0, which wait outside the tree until it is finished.
    idle: Vec<Segment<'a, E>>,
}

impl<'a, E: Entry> TreeRows<'a, E> {
    /// `storage` has room for two entries a row.
    pub(super) fn new(
        source: &'a Source,
        storage: &'a mut [E],
        gradients: &FixedGradients<'_>,
    ) -> Self {
        let (n_rows, n_threads) = (gradients.n_rows(), rayon::current_num_threads());
        let n_shards = n_rows.div_ceil(MAX_SHARD_ROWS).max(1).next_multiple_of(n_threads);
        let shard_rows = n_rows.div_ceil(n_shards).max(MIN_SHARD_ROWS);
        let shards =
            storage.par_chunks_mut(2 * shard_rows).enumerate().map(|(shard_idx, storage)| {
                let (entries, spare) = storage.split_at_mut(storage.len() / 2);
                let first_row = shard_idx * shard_rows;
                let sums = fill(gradients, first_row, entries);
                let all = Segment { first_row, entries, spare };
                let Some(weights) = gradients.weights() else { return (sums, (all, None)) };
                let [active, idle] = all.split(|piece, flags| {
                    let is_idle = piece
                        .entries
                        .iter()
                        .map(|entry| weights[first_row + entry.offset()] == 0.0);
                    flags.iter_mut().zip(is_idle).for_each(|(flag, is_idle)| *flag = is_idle);
                });
                (sums, (active, Some(idle)))
            });
        let (sums, (root, idle)): (Vec<Sums>, (Vec<_>, Vec<_>)) = shards.collect();
        let nodes = Mutex::new(vec![Some(Arc::new(root))]);
        let idle = idle.into_iter().flatten().collect();
        Self { source, shard_rows, root_sums: sums.into_iter().sum(), nodes, idle }
    }

    fn shared(&self, node: usize) -> Result<Node<'a, E>> {
        lock(&self.nodes).get(node).cloned().flatten().ok_or_else(|| no_rows(node))
    }

    fn partition_one(&self, split: &BinSplit) -> Result<()> {
        let taken = lock(&self.nodes).get_mut(split.node).and_then(Option::take);
        let segments = taken.and_then(Arc::into_inner).ok_or_else(|| no_rows(split.node))?;
        let router = Router::new(&self.source.bins, split);
        let n_tasks = (n_rows(&segments) / TASK_ROWS).max(1);
        let task_segments = segments.len().div_ceil(n_tasks);
        let halves = segments.into_par_iter().with_min_len(task_segments);
        let halves: Vec<_> =
            halves.map(|segment| segment.split(|piece, flags| router.flag(piece, flags))).collect();
        let (stayed, moved): (Vec<_>, Vec<_>) = halves.into_iter().map(<(_, _)>::from).unzip();

        let mut nodes = lock(&self.nodes);
        for (child, segments) in router.children.into_iter().zip([stayed, moved]) {
            let n_nodes = nodes.len().max(child + 1);
            nodes.resize(n_nodes, None);
            nodes[child] = Some(Arc::new(segments));
        }
        Ok(())
    }

    /// Builds one group's histogram, in up to `n_tasks` parts that are then added up.
    fn histogram(
        &self,
        group_idx: usize,
        pieces: &[Piece<'_, E>],
        n_tasks: usize,
        out: &mut [Sums],
    ) {
        let n_adds = pieces.iter().map(|piece| piece.entries.len()).sum::<usize>()
            * self.source.adds_per_row(group_idx);
        if n_tasks < 2 || pieces.len() < 2 || n_adds < 2 * TASK_ADDS.max(8 * out.len()) {
            return self.source.histogram(group_idx, pieces, out);
        }
        let (first, second) = pieces.split_at(pieces.len() / 2);
        let mut other = bytemuck::zeroed_vec(out.len());
        rayon::join(
            || self.histogram(group_idx, first, n_tasks / 2, out),
            || self.histogram(group_idx, second, n_tasks - n_tasks / 2, &mut other),
        );
        out.iter_mut().zip(other).for_each(|(cell, more)| *cell += more);
    }
}

impl<E: Entry> NodeRows for TreeRows<'_, E> {
    fn root_sums(&self) -> Sums {
        self.root_sums
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        self.shared(node).ok().map(|segments| n_rows(&segments))
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        splits.par_iter().try_for_each(|split| self.partition_one(split))
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        let n_tasks = (2 * rayon::current_num_threads() - 1)
            .div_ceil(self.source.tiles.len().max(1))
            .next_power_of_two();
        nodes.par_iter_mut().try_for_each(|(node, out)| {
            let segments = self.shared(*node)?;
            let pieces: Vec<_> =
                segments.iter().map(|segment| segment.piece(0..segment.entries.len())).collect();
            let mut rest = &mut out[..];
            let groups = self
                .source
                .groups()
                .enumerate()
                .filter(|(_, group)| columns.contains(&group.start));
            let groups: Vec<_> = groups
                .filter_map(|(idx, group)| {
                    Some((idx, rest.split_off_mut(..self.source.bins.cells(group).len())?))
                })
                .collect();
            groups
                .into_par_iter()
                .for_each(|(idx, out)| self.histogram(idx, &pieces, n_tasks, out));
            Ok(())
        })
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let router = |route: &Route<'_>| match route {
            Route::Split(split) => Some(Router::new(&self.source.bins, split)),
            Route::Leaf(_) => None,
        };
        let routers: Vec<_> = routes.iter().map(router).collect();
        let value = |node: usize| match routes[node] {
            Route::Leaf(values) => values.first().copied(),
            Route::Split(_) => None,
        };

        let mut shards: Vec<Vec<_>> = margins.chunks(self.shard_rows).map(|_| Vec::new()).collect();
        let nodes = std::mem::take(&mut *lock(&self.nodes))
            .into_iter()
            .map(|node| node.and_then(Arc::into_inner));
        for (node, segments) in nodes.enumerate().chain([(0, Some(self.idle))]) {
            shards
                .iter_mut()
                .zip(segments.into_iter().flatten())
                .for_each(|(shard, segment)| shard.push((node, segment)));
        }
        shards.into_par_iter().zip(margins.par_chunks_mut(self.shard_rows)).for_each(
            |(mut pending, margins)| {
                while let Some((node, segment)) = pending.pop() {
                    let Some(router) =
                        routers[node].as_ref().filter(|_| !segment.entries.is_empty())
                    else {
                        let value = value(node).unwrap_or_default();
                        segment.entries.iter().for_each(|entry| margins[entry.offset()] += value);
                        continue;
                    };
                    if let [Some(stays), Some(moves)] = router.children.map(value) {
                        segment.add(router, [stays, moves], margins);
                    } else {
                        let halves = segment.split(|piece, flags| router.flag(piece, flags));
                        pending.extend(router.children.into_iter().zip(halves));
                    }
                }
            },
        );
        Ok(())
    }
}

/// Writes the entries of the shard that starts at `first_row`, and returns their sums.
fn fill<E: Entry>(gradients: &FixedGradients<'_>, first_row: usize, entries: &mut [E]) -> Sums {
    const BLOCK_ROWS: usize = 512;
    let mut rounded = [Sums::default(); BLOCK_ROWS];
    let mut total = Sums::default();
    for (first_offset, entries) in (0..).step_by(BLOCK_ROWS).zip(entries.chunks_mut(BLOCK_ROWS)) {
        let rounded = &mut rounded[..entries.len()];
        gradients.round_into(first_row + first_offset, rounded);
        total += simd::vectorized(
            #[inline(always)]
            || pack(rounded, first_offset, entries),
        );
    }
    total
}

#[inline(always)]
fn pack<E: Entry>(rounded: &[Sums], first_offset: usize, entries: &mut [E]) -> Sums {
    let mut total = Sums::default();
    for (idx, (entry, &sums)) in entries.iter_mut().zip(rounded).enumerate() {
        *entry = E::new(first_offset + idx, sums);
        total += sums;
    }
    total
}

fn n_rows<E>(segments: &[Segment<'_, E>]) -> usize {
    segments.iter().map(|segment| segment.entries.len()).sum()
}

fn no_rows(node: usize) -> Error {
    Error::other(format!("the grower asked for node {node}, which holds no rows"))
}

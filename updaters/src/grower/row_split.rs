//! Evaluates a batch of nodes under a row split, summing their histograms over all workers in one
//! exchange.
//!
//! Each worker searches a *share* of the columns, and so needs the sums of those alone. Each
//! histogram is built in a buffer that stays in cache, and packed into a message with a segment for
//! each worker. After the reduce-scatter, a worker unpacks, subtracts and searches its own segment.
//! A segment has the cells of live columns only, and then each node's number of rows. Its order does
//! not depend on how a worker's backend groups the columns.

use std::ops::Range;

use hedgerow_core::Result;
use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinSplit;
use hedgerow_support::offsets::{runs_mut, starts};
use hedgerow_support::profile;
use rayon::prelude::*;

use super::node::{Child, GroupResult, HistogramPart, OpenNode, Siblings, transposed};
use super::packing::Packing;
use super::state::Grower;

/// One child's histogram for one group of columns, as the message holds it.
struct MessagePart {
    node: usize,
    /// The child's position among its siblings.
    sibling: usize,
    group_idx: usize,
    packing: Packing,
    /// For each worker, the cells that it is sent, in order.
    runs: Vec<Vec<Range<usize>>>,
}

impl MessagePart {
    fn n_words(&self, rank: usize) -> usize {
        self.runs[rank].iter().map(|run| self.packing.n_words(run.len())).sum()
    }

    /// Each run of cells that a worker is sent, and its position among this part's words there.
    fn places(&self, rank: usize) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.runs[rank].iter().scan(0, |end, run| {
            let start = std::mem::replace(end, *end + self.packing.n_words(run.len()));
            Some((run.clone(), start..*end))
        })
    }
}

/// A part of the message, and the words that hold it in each worker's segment.
type PartWords<'a> = (&'a MessagePart, Vec<&'a mut [i64]>);

/// The first column of each worker's share, and then the end of the last. The shares have about
/// equal numbers of the cells of the tree's `columns`.
pub(super) fn share_starts(bins: &BinMatrix, columns: &[u32], n_workers: usize) -> Vec<u32> {
    let n_cells_before = starts(columns.iter().map(|&idx| bins.columns()[idx as usize].n_bins()));
    let start = |rank: usize| {
        let goal = n_cells_before[columns.len()] * rank / n_workers;
        columns.get(n_cells_before.partition_point(|&n| n < goal)).copied().unwrap_or(u32::MAX)
    };
    (0..=n_workers).map(start).collect()
}

impl Grower<'_> {
    /// Partitions by `splits`, sums the children's histograms over all workers, and finds each
    /// child's best split.
    pub(super) fn evaluate_across_workers(
        &self,
        splits: &[&BinSplit],
        mut sibling_sets: Vec<Siblings>,
        parents: Vec<Vec<HistogramPart>>,
    ) -> Result<Vec<OpenNode>> {
        let message_parts: Vec<Vec<MessagePart>> = sibling_sets
            .iter()
            .zip(&parents)
            .map(|(siblings, parts)| self.message_parts(siblings, parts))
            .collect();
        let collective = self.context.collective();
        let n_children: usize = sibling_sets.iter().map(Vec::len).sum();
        let segment_len = |rank| {
            message_parts.iter().flatten().map(|part| part.n_words(rank)).sum::<usize>()
                + n_children
        };
        let segments = starts((0..collective.n_workers()).map(segment_len));
        let mut buffer = self.pool.take_message(segments[collective.n_workers()]);
        let message = &mut buffer[..segments[collective.n_workers()]];
        let counts_of = |rank: usize| segments[rank + 1] - n_children..segments[rank + 1];

        self.build_all(splits, slots(&message_parts, runs_mut(message, &segments)))?;
        let n_rows = |child: &Child| self.rows.n_rows(child.node).unwrap_or(self.bins.n_rows());
        let counts: Vec<i64> =
            sibling_sets.iter().flatten().map(|one| n_rows(one) as i64).collect();
        (0..collective.n_workers())
            .for_each(|rank| message[counts_of(rank)].copy_from_slice(&counts));
        collective.reduce_scatter(message, &segments)?;

        let counts = &message[counts_of(collective.rank())];
        sibling_sets.iter_mut().flatten().zip(counts).for_each(|(child, &n)| child.most_rows = n);
        let slots = slots(&message_parts, runs_mut(message, &segments));
        let results: Vec<Vec<Vec<GroupResult>>> = (&mut sibling_sets, parents, slots)
            .into_par_iter()
            .map(|(siblings, parent, slots)| self.search_share(siblings, parent, slots))
            .collect();
        self.pool.put_message(buffer);
        self.select(sibling_sets.into_iter().flatten().zip(results.into_iter().flatten()).collect())
    }

    /// Those of `columns` that are in a worker's share.
    fn share_of<'c>(&self, rank: usize, columns: &'c [u32]) -> &'c [u32] {
        let position = |rank: usize| columns.partition_point(|&idx| idx < self.share_starts[rank]);
        &columns[position(rank)..position(rank + 1)]
    }

    /// The parts of two siblings' histograms that must be built from their rows.
    fn message_parts(&self, siblings: &Siblings, parent: &[HistogramPart]) -> Vec<MessagePart> {
        let (n_outputs, mut message_parts) = (self.evaluators.len(), Vec::new());
        for (sibling, child) in siblings.iter().enumerate() {
            let hessians = child.fits.iter().map(|fit| fit.sums.h);
            let packing = Packing::new(&self.formats, child.most_rows, hessians);
            for (group_idx, part) in parent.iter().enumerate() {
                if !part.must_build(sibling, child) {
                    continue;
                }
                let group = &self.schedule.column_groups[group_idx];
                // With several outputs, columns go one at a time. Longer runs would make the order
                // depend on the groups.
                let runs_of = |rank: usize| {
                    let runs = self
                        .share_of(rank, &part.live)
                        .chunk_by(|a, b| n_outputs == 1 && a + 1 == *b);
                    let cells = runs.flat_map(|run| {
                        let columns = run[0] as usize..run[0] as usize + run.len();
                        (0..n_outputs).map(move |idx| self.cells_in(group, columns.clone(), idx))
                    });
                    cells.collect()
                };
                let (node, runs) =
                    (child.node, (0..self.share_starts.len() - 1).map(runs_of).collect());
                message_parts.push(MessagePart { node, sibling, group_idx, packing, runs });
            }
        }
        message_parts
    }

    /// Partitions by `splits`, and fills the `slots` of each pair of siblings from this worker's
    /// rows.
    fn build_all(&self, splits: &[&BinSplit], slots: Vec<Vec<PartWords<'_>>>) -> Result<()> {
        if !self.schedule.concurrent || splits.is_empty() {
            return self.build(splits, slots.into_iter().flatten().collect());
        }
        // One split at a time, so that its rows are still in cache from the partition.
        splits.par_chunks(1).zip(slots).try_for_each(|(split, slots)| self.build(split, slots))
    }

    fn build(&self, splits: &[&BinSplit], mut slots: Vec<PartWords<'_>>) -> Result<()> {
        if !splits.is_empty() {
            profile::during("partition", || self.rows.partition(splits))?;
        }
        slots.sort_by_key(|(part, _)| part.group_idx);
        let same_group = |a: &PartWords<'_>, b: &PartWords<'_>| a.0.group_idx == b.0.group_idx;
        match self.schedule.concurrent {
            true => slots.par_chunk_by_mut(same_group).try_for_each(|all| self.build_group(all)),
            false => slots.chunk_by_mut(same_group).try_for_each(|all| self.build_group(all)),
        }
    }

    /// Fills some `slots`, which are all of one group.
    fn build_group(&self, slots: &mut [PartWords<'_>]) -> Result<()> {
        let _phase = profile::enter("histograms");
        let group = &self.schedule.column_groups[slots[0].0.group_idx];
        let n_cells = self.n_cells(group);
        let mut buffers: Vec<Vec<Sums>> = slots.iter().map(|_| self.pool.take(n_cells)).collect();
        let nodes = slots.iter().map(|(part, _)| part.node);
        let mut requests: Vec<_> =
            nodes.zip(buffers.iter_mut().map(|cells| &mut cells[..n_cells])).collect();
        self.rows.histograms(group.clone(), &mut requests)?;
        for ((part, segments), cells) in slots.iter_mut().zip(buffers) {
            for (rank, words) in segments.iter_mut().enumerate() {
                for (run, place) in part.places(rank) {
                    part.packing.pack(&cells[run], &mut words[place]);
                }
            }
            self.pool.put(Some(cells));
        }
        Ok(())
    }

    /// Searches this worker's share of each group of columns for each of two siblings, given the
    /// summed histograms in `slots`. The results keep all the parent's live columns, and each child
    /// notes those of the share that it has ruled out.
    fn search_share(
        &self,
        siblings: &mut Siblings,
        parent: Vec<HistogramPart>,
        slots: Vec<PartWords<'_>>,
    ) -> Vec<Vec<GroupResult>> {
        let rank = self.context.collective().rank();
        let mut by_group: Vec<Vec<PartWords<'_>>> = parent.iter().map(|_| Vec::new()).collect();
        slots.into_iter().for_each(|slot| by_group[slot.0.group_idx].push(slot));
        let search = |(group, part, slots): (&Range<usize>, HistogramPart, Vec<PartWords<'_>>)| {
            let share = self.share_of(rank, &part.live);
            let mut built = vec![None; siblings.len()];
            for (part, segments) in slots {
                let take = || {
                    if share.is_empty() { Vec::new() } else { self.pool.take(self.n_cells(group)) }
                };
                let cells = built[part.sibling].insert(take());
                for (run, place) in part.places(rank) {
                    part.packing.unpack(&segments[rank][place], &mut cells[run]);
                }
            }
            let own = HistogramPart { live: share.to_vec(), cells: part.cells };
            let widen = |(best, mut own): GroupResult| {
                let kept = std::mem::replace(&mut own.live, part.live.clone());
                let dead = share.iter().copied().filter(|idx| kept.binary_search(idx).is_err());
                ((best, own), dead.collect::<Vec<u32>>())
            };
            self.search_siblings(group, siblings, own, built).into_iter().map(widen).collect()
        };
        let groups = (&self.schedule.column_groups, parent, by_group).into_par_iter();
        let results = transposed(groups.map(search).collect(), siblings.len());
        let note = |(child, results): (&mut Child, Vec<(GroupResult, Vec<u32>)>)| {
            let (results, dead): (Vec<_>, Vec<_>) = results.into_iter().unzip();
            child.dead_columns = if child.can_split { dead.concat() } else { Vec::new() };
            results
        };
        siblings.iter_mut().zip(results).map(note).collect()
    }
}

/// Pairs every part of the message with its words in each of the `segments`.
fn slots<'a>(
    message_parts: &'a [Vec<MessagePart>],
    mut segments: Vec<&'a mut [i64]>,
) -> Vec<Vec<PartWords<'a>>> {
    let mut slot = |part: &'a MessagePart| {
        let take = |(rank, words): (usize, &mut &'a mut [i64])| {
            words.split_off_mut(..part.n_words(rank)).unwrap_or_default()
        };
        (part, segments.iter_mut().enumerate().map(take).collect())
    };
    message_parts.iter().map(|parts| parts.iter().map(&mut slot).collect()).collect()
}

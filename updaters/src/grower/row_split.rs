//! Evaluates a batch of nodes under a row split, summing their histograms over all workers in one
//! exchange.
//!
//! Each histogram is built in a buffer that stays in cache, and packed into the message. After the
//! allreduce it is unpacked, subtracted and searched. The message has the cells of live columns
//! only, and then each node's number of rows. Its order does not depend on how a worker's backend
//! groups the columns.

use std::ops::Range;

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::BinSplit;
use hedgerow_core::{Reduce, Result};
use hedgerow_support::offsets::starts;
use rayon::prelude::*;

use super::node::{GroupResult, HistogramPart, OpenNode, Siblings, transposed};
use super::packing::Packing;
use super::state::Grower;

/// One child's histogram for one group of columns, as the message holds it.
struct MessagePart {
    node: usize,
    /// The child's position among its siblings.
    sibling: usize,
    group_idx: usize,
    packing: Packing,
    /// The cells that are sent, in order.
    runs: Vec<Range<usize>>,
}

impl MessagePart {
    fn n_words(&self) -> usize {
        self.runs.iter().map(|run| self.packing.n_words(run.len())).sum()
    }

    /// Each run of cells, and its position among this part's words.
    fn places(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.runs.iter().scan(0, |end, run| {
            let start = std::mem::replace(end, *end + self.packing.n_words(run.len()));
            Some((run.clone(), start..*end))
        })
    }
}

/// A part of the message, and the words that hold it.
type PartWords<'a> = (&'a MessagePart, &'a mut [i64]);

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
        let n_words =
            starts(message_parts.iter().flatten().map(MessagePart::n_words)).pop().unwrap_or(0);
        let n_children: usize = sibling_sets.iter().map(Vec::len).sum();
        let mut buffer = self.pool.take_message(n_words + n_children);
        let message = &mut buffer[..n_words + n_children];

        let (words, counts) = message.split_at_mut(n_words);
        self.build_all(splits, slots(&message_parts, words))?;
        for (count, child) in counts.iter_mut().zip(sibling_sets.iter().flatten()) {
            *count = self.rows.n_rows(child.node).unwrap_or(self.bins.n_rows()) as i64;
        }
        self.context.collective().allreduce(message, Reduce::Sum)?;

        let (words, counts) = message.split_at_mut(n_words);
        sibling_sets.iter_mut().flatten().zip(counts).for_each(|(child, n)| child.most_rows = *n);
        let results: Vec<Vec<Vec<GroupResult>>> =
            (&sibling_sets, parents, slots(&message_parts, words))
                .into_par_iter()
                .map(|(siblings, parent, slots)| self.search_sums(siblings, parent, slots))
                .collect();
        self.pool.put_message(buffer);
        self.select(sibling_sets.into_iter().flatten().zip(results.into_iter().flatten()).collect())
    }

    /// The parts of two siblings' histograms that must be built from their rows.
    fn message_parts(&self, siblings: &Siblings, parent: &[HistogramPart]) -> Vec<MessagePart> {
        let (n_outputs, mut message_parts) = (self.evaluators.len(), Vec::new());
        for (sibling, child) in siblings.iter().enumerate() {
            let hessians = child.fits.iter().map(|fit| fit.sums.h);
            let packing = Packing::new(self.gradients, child.most_rows, hessians);
            for (group_idx, part) in parent.iter().enumerate() {
                if !part.must_build(sibling, child) {
                    continue;
                }
                let group = &self.schedule.column_groups[group_idx];
                // With several outputs, columns go one at a time. Longer runs would make the order
                // depend on the groups.
                let runs = part.live.chunk_by(|a, b| n_outputs == 1 && a + 1 == *b);
                let runs = runs.flat_map(|run| {
                    let columns = run[0] as usize..run[0] as usize + run.len();
                    (0..n_outputs).map(move |output| self.cells_in(group, columns.clone(), output))
                });
                let (node, runs) = (child.node, runs.collect());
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
            self.rows.partition(splits)?;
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
        let group = &self.schedule.column_groups[slots[0].0.group_idx];
        let n_cells = self.n_cells(group);
        let mut buffers: Vec<Vec<Sums>> = slots.iter().map(|_| self.pool.take(n_cells)).collect();
        let nodes = slots.iter().map(|(part, _)| part.node);
        let mut requests: Vec<_> =
            nodes.zip(buffers.iter_mut().map(|cells| &mut cells[..n_cells])).collect();
        self.rows.histograms(group.clone(), &mut requests)?;
        for ((part, words), cells) in slots.iter_mut().zip(buffers) {
            for (run, place) in part.places() {
                part.packing.pack(&cells[run], &mut words[place]);
            }
            self.pool.put(Some(cells));
        }
        Ok(())
    }

    /// Searches each group of columns for each of two siblings, given the summed histograms in
    /// `slots`.
    fn search_sums(
        &self,
        siblings: &Siblings,
        parent: Vec<HistogramPart>,
        slots: Vec<PartWords<'_>>,
    ) -> Vec<Vec<GroupResult>> {
        let mut by_group: Vec<Vec<PartWords<'_>>> = parent.iter().map(|_| Vec::new()).collect();
        slots.into_iter().for_each(|slot| by_group[slot.0.group_idx].push(slot));
        let search = |(group, part, slots): (&Range<usize>, HistogramPart, Vec<PartWords<'_>>)| {
            let mut built = vec![None; siblings.len()];
            for (part, words) in slots {
                let cells = built[part.sibling].insert(self.pool.take(self.n_cells(group)));
                for (run, place) in part.places() {
                    part.packing.unpack(&words[place], &mut cells[run]);
                }
            }
            self.search_siblings(group, siblings, part, built)
        };
        let groups = (&self.schedule.column_groups, parent, by_group).into_par_iter();
        transposed(groups.map(search).collect(), siblings.len())
    }
}

/// Pairs every part of the message with its range of `words`.
fn slots<'a>(
    message_parts: &'a [Vec<MessagePart>],
    mut words: &'a mut [i64],
) -> Vec<Vec<PartWords<'a>>> {
    let mut slot =
        |part: &'a MessagePart| (part, words.split_off_mut(..part.n_words()).unwrap_or_default());
    message_parts
        .iter()
        .map(|message_parts| message_parts.iter().map(&mut slot).collect())
        .collect()
}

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

use super::node::{Family, Finding, Open, Part, transposed};
use super::packing::Packing;
use super::state::Grower;

/// One child's histogram for one group of columns, as the message holds it.
struct Parcel {
    node: usize,
    /// The child's position among its siblings.
    sibling: usize,
    group_idx: usize,
    packing: Packing,
    /// The cells that are sent, in order.
    runs: Vec<Range<usize>>,
}

impl Parcel {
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
type Slot<'a> = (&'a Parcel, &'a mut [i64]);

impl Grower<'_> {
    /// Partitions by `splits`, sums the children's histograms over all workers, and finds each
    /// child's best split.
    pub(super) fn examine_summed(
        &self,
        splits: &[&BinSplit],
        mut families: Vec<Family>,
        parents: Vec<Vec<Part>>,
    ) -> Result<Vec<Open>> {
        let parcels: Vec<Vec<Parcel>> = families
            .iter()
            .zip(&parents)
            .map(|(family, parts)| self.parcels(family, parts))
            .collect();
        let n_words = starts(parcels.iter().flatten().map(Parcel::n_words)).pop().unwrap_or(0);
        let n_children: usize = families.iter().map(Vec::len).sum();
        let mut buffer = self.pool.take_message(n_words + n_children);
        let message = &mut buffer[..n_words + n_children];

        let (words, counts) = message.split_at_mut(n_words);
        self.build_all(splits, slots(&parcels, words))?;
        for (count, child) in counts.iter_mut().zip(families.iter().flatten()) {
            *count = self.rows.n_rows(child.node).unwrap_or(self.bins.n_rows()) as i64;
        }
        self.context.collective().allreduce(message, Reduce::Sum)?;

        let (words, counts) = message.split_at_mut(n_words);
        families.iter_mut().flatten().zip(counts).for_each(|(child, n)| child.most_rows = *n);
        let findings: Vec<Vec<Vec<Finding>>> = (&families, parents, slots(&parcels, words))
            .into_par_iter()
            .map(|(family, parent, slots)| self.search_sums(family, parent, slots))
            .collect();
        self.pool.put_message(buffer);
        self.decide(families.into_iter().flatten().zip(findings.into_iter().flatten()).collect())
    }

    /// The parts of two siblings' histograms that must be built from their rows.
    fn parcels(&self, family: &Family, parent: &[Part]) -> Vec<Parcel> {
        let (n_outputs, mut parcels) = (self.scorers.len(), Vec::new());
        for (sibling, child) in family.iter().enumerate() {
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
                parcels.push(Parcel { node, sibling, group_idx, packing, runs });
            }
        }
        parcels
    }

    /// Partitions by `splits`, and fills the `slots` of each pair of siblings from this worker's
    /// rows.
    fn build_all(&self, splits: &[&BinSplit], slots: Vec<Vec<Slot<'_>>>) -> Result<()> {
        if !self.schedule.concurrent || splits.is_empty() {
            return self.build(splits, slots.into_iter().flatten().collect());
        }
        // One split at a time, so that its rows are still in cache from the partition.
        splits.par_chunks(1).zip(slots).try_for_each(|(split, slots)| self.build(split, slots))
    }

    fn build(&self, splits: &[&BinSplit], mut slots: Vec<Slot<'_>>) -> Result<()> {
        if !splits.is_empty() {
            self.rows.partition(splits)?;
        }
        slots.sort_by_key(|(parcel, _)| parcel.group_idx);
        let same_group = |a: &Slot<'_>, b: &Slot<'_>| a.0.group_idx == b.0.group_idx;
        match self.schedule.concurrent {
            true => slots.par_chunk_by_mut(same_group).try_for_each(|all| self.build_group(all)),
            false => slots.chunk_by_mut(same_group).try_for_each(|all| self.build_group(all)),
        }
    }

    /// Fills some `slots`, which are all of one group.
    fn build_group(&self, slots: &mut [Slot<'_>]) -> Result<()> {
        let group = &self.schedule.column_groups[slots[0].0.group_idx];
        let n_cells = self.n_cells(group);
        let mut buffers: Vec<Vec<Sums>> = slots.iter().map(|_| self.pool.take(n_cells)).collect();
        let nodes = slots.iter().map(|(parcel, _)| parcel.node);
        let mut requests: Vec<_> =
            nodes.zip(buffers.iter_mut().map(|cells| &mut cells[..n_cells])).collect();
        self.rows.histograms(group.clone(), &mut requests)?;
        for ((parcel, words), cells) in slots.iter_mut().zip(buffers) {
            for (run, place) in parcel.places() {
                parcel.packing.pack(&cells[run], &mut words[place]);
            }
            self.pool.put(Some(cells));
        }
        Ok(())
    }

    /// Searches each group of columns for each of two siblings, given the summed histograms in
    /// `slots`.
    fn search_sums(
        &self,
        family: &Family,
        parent: Vec<Part>,
        slots: Vec<Slot<'_>>,
    ) -> Vec<Vec<Finding>> {
        let mut by_group: Vec<Vec<Slot<'_>>> = parent.iter().map(|_| Vec::new()).collect();
        slots.into_iter().for_each(|slot| by_group[slot.0.group_idx].push(slot));
        let search = |(group, part, slots): (&Range<usize>, Part, Vec<Slot<'_>>)| {
            let mut built = vec![None; family.len()];
            for (parcel, words) in slots {
                let cells = built[parcel.sibling].insert(self.pool.take(self.n_cells(group)));
                for (run, place) in parcel.places() {
                    parcel.packing.unpack(&words[place], &mut cells[run]);
                }
            }
            self.search_family(group, family, part, built)
        };
        let groups = (&self.schedule.column_groups, parent, by_group).into_par_iter();
        transposed(groups.map(search).collect(), family.len())
    }
}

/// Pairs every part of the message with its range of `words`.
fn slots<'a>(parcels: &'a [Vec<Parcel>], mut words: &'a mut [i64]) -> Vec<Vec<Slot<'a>>> {
    let mut slot =
        |parcel: &'a Parcel| (parcel, words.split_off_mut(..parcel.n_words()).unwrap_or_default());
    parcels.iter().map(|parcels| parcels.iter().map(&mut slot).collect()).collect()
}

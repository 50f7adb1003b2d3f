//! The rows of one growing tree under a memory limit, and the passes that partition and sum them.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Mutex;

use hedgerow_core::Result;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::plugin::{BinSplit, NodeRows, Route};
use hedgerow_support::threads::{BLOCK_ROWS, blocks, lock, par_blocks};
use rayon::prelude::*;

use super::gather::Requests;
use super::partition::{self, LevelSplits, SlotSplit};
use super::slots::{Slot, Slots, with_slots};
use crate::cpu::builder::HistogramBuilder;
use crate::cpu::dense::OldSums;
use crate::cpu::entry::{Entry, RowSlice};
use crate::cpu::rows::{no_rows, shard_rows};
use crate::cpu::segment::fill;

pub(super) struct PagedRows<'a, E> {
    builder: &'a HistogramBuilder,
    windows: &'a [Range<usize>],
    gradients: &'a [FixedGradients<'a>],
    root_sums: Vec<Sums>,
    state: Mutex<&'a mut State>,
    entry: PhantomData<E>,
}

/// The state that changes as a tree grows. Its memory is reused for the next tree.
pub(super) struct State {
    pub(super) slots: Slots,
    /// The node in each slot, and how many rows it has.
    pub(super) leaves: Vec<(usize, usize)>,
    /// For each node, its slot while it is a leaf.
    pub(super) slot_of_nodes: Vec<Option<usize>>,
    /// Storage for one window's entries, narrow or wide as the current tree needs.
    pub(super) words: Vec<u64>,
}

impl State {
    fn slot_of(&self, node: usize) -> Result<usize> {
        self.slot_of_nodes.get(node).copied().flatten().ok_or_else(|| no_rows(node))
    }

    /// Gives a split's children their slots.
    fn assign_slots<'s>(&mut self, split: &'s BinSplit) -> Result<SlotSplit<'s>> {
        let slots = [self.slot_of(split.node)?, self.leaves.len()];
        self.slot_of_nodes[split.node] = None;
        self.leaves.push((0, 0));
        for (child, slot) in split.children_by_move().into_iter().zip(slots) {
            self.slot_of_nodes.resize(self.slot_of_nodes.len().max(child + 1), None);
            (self.slot_of_nodes[child], self.leaves[slot].0) = (Some(slot), child);
        }
        Ok((split, slots))
    }
}

impl<'a, E: Entry> PagedRows<'a, E> {
    pub(super) fn new(
        builder: &'a HistogramBuilder,
        windows: &'a [Range<usize>],
        state: &'a mut State,
        gradients: &'a [FixedGradients<'a>],
    ) -> Self {
        let total = |gradients: &FixedGradients<'_>| {
            let of_block = |rows: Range<usize>| {
                let mut entries = [E::zeroed(); 1024];
                let of_run = |run: Range<usize>| {
                    fill(gradients, rows.start, run.start, &mut entries[..run.len()])
                };
                blocks(rows.len(), 1024).map(of_run).sum::<Sums>()
            };
            par_blocks(gradients.n_rows(), BLOCK_ROWS).map(of_block).sum()
        };
        let (root_sums, state) = (gradients.iter().map(total).collect(), Mutex::new(state));
        Self { builder, windows, gradients, root_sums, state, entry: PhantomData }
    }

    /// Moves the rows of `splits`. With `counts`, also records how many rows each leaf then has.
    fn split(&self, state: &mut State, splits: &[&BinSplit], counts: bool) -> Result<()> {
        let level =
            splits.iter().map(|split| state.assign_slots(split)).collect::<Result<Vec<_>>>()?;
        let n_slots = state.leaves.len();
        state.slots.make_room(n_slots)?;
        let level = LevelSplits::new(&self.builder.bins, &level, n_slots);
        let n_counted = if counts { n_slots } else { 0 };
        let counts = with_slots!(&mut state.slots, |slots| self.apply(&level, slots, n_counted))?;
        state.leaves.iter_mut().zip(counts).for_each(|(leaf, count)| leaf.1 = count);
        Ok(())
    }

    fn apply<S: Slot>(
        &self,
        level: &LevelSplits<'_>,
        slots: &mut [S],
        n_counted: usize,
    ) -> Result<Vec<usize>> {
        let mut totals = vec![0; n_counted];
        for rows in self.windows {
            let _held = self.builder.bins.hold(rows.clone(), level.columns.iter().copied())?;
            let blocks = slots[rows.clone()].par_chunks_mut(BLOCK_ROWS).enumerate();
            let apply = |mut counts: Vec<[u32; 4]>, (block_idx, slots): (usize, &mut [S])| {
                level.apply(rows.start + block_idx * BLOCK_ROWS, slots);
                if n_counted > 0 {
                    partition::count(slots, &mut counts);
                }
                counts
            };
            for counts in blocks.fold(|| vec![[0; 4]; n_counted], apply).collect::<Vec<_>>() {
                let counts = counts.iter().map(|lanes| lanes.iter().sum::<u32>() as usize);
                totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            }
        }
        Ok(totals)
    }

    /// Adds one window's rows to the histograms.
    fn add_window<S: Slot>(
        &self,
        (first_row, slots): (usize, &[S]),
        storage: &mut [E],
        requests: &Requests,
        columns: &Range<usize>,
        nodes: &mut [(usize, &mut [Sums])],
    ) {
        let (n_cells, shard_rows) =
            (self.builder.bins.cells(columns.clone()).len(), shard_rows(slots.len()));
        for (output_idx, gradients) in self.gradients.iter().enumerate() {
            let shards = slots.par_chunks(shard_rows).zip(storage.par_chunks_mut(2 * shard_rows));
            let shards: Vec<_> = (shards.enumerate())
                .map(|(shard_idx, (slots, storage))| {
                    let first_row = first_row + shard_idx * shard_rows;
                    (first_row, requests.gather(gradients, first_row, slots, storage))
                })
                .collect();
            nodes.par_iter_mut().enumerate().for_each(|(request, (_, out))| {
                let slices: Vec<_> = (shards.iter())
                    .map(|(first_row, all)| RowSlice {
                        first_row: *first_row,
                        entries: all[request],
                    })
                    .filter(|slice| !slice.entries.is_empty())
                    .collect();
                self.builder.add_rows(
                    columns,
                    &slices,
                    OldSums::Kept,
                    &mut out[output_idx * n_cells..][..n_cells],
                );
            });
        }
    }
}

impl<E: Entry> NodeRows for PagedRows<'_, E> {
    fn root_sums(&self) -> &[Sums] {
        &self.root_sums
    }

    fn n_rows(&self, node: usize) -> Option<usize> {
        let state = lock(&self.state);
        state.slot_of(node).ok().map(|slot| state.leaves[slot].1)
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        self.split(&mut lock(&self.state), splits, true)
    }

    fn histograms(&self, columns: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        let state = &mut **lock(&self.state);
        let slots = nodes.iter().map(|(node, _)| state.slot_of(*node));
        let requests = Requests::new(&slots.collect::<Result<Vec<_>>>()?, state.leaves.len());
        nodes.par_iter_mut().for_each(|(_, out)| out.fill(Sums::default()));
        for rows in self.windows {
            let n_words = 2 * rows.len() * size_of::<E>() / size_of::<u64>();
            if state.words.len() < n_words {
                state.words = vec![0; n_words];
            }
            let storage = bytemuck::cast_slice_mut(&mut state.words[..n_words]);
            let _held = self.builder.hold(rows.clone())?;
            with_slots!(&state.slots, |slots| {
                let window = (rows.start, &slots[rows.clone()]);
                self.add_window(window, storage, &requests, &columns, nodes);
            });
        }
        Ok(())
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        let state = &mut **lock(&self.state);
        let values = loop {
            let (mut splits, mut values) = (Vec::new(), Vec::new());
            for &(node, _) in &state.leaves {
                match routes[node] {
                    Route::Split(split) => splits.push(split),
                    Route::Leaf(own) => values.push(own),
                }
            }
            if splits.is_empty() {
                break values;
            }
            self.split(state, &splits, false)?;
        };
        let planes = margins.chunks_mut(self.builder.bins.n_rows().max(1));
        for (output_idx, margins) in planes.enumerate() {
            let values: Vec<f32> = values.iter().map(|values| values[output_idx]).collect();
            with_slots!(&state.slots, |slots| add_values(slots, &values, margins));
        }
        Ok(())
    }
}

fn add_values<S: Slot>(slots: &[S], values: &[f32], margins: &mut [f32]) {
    margins.par_chunks_mut(BLOCK_ROWS).zip(slots.par_chunks(BLOCK_ROWS)).for_each(
        |(margins, slots)| {
            margins.iter_mut().zip(slots).for_each(|(margin, slot)| *margin += values[slot.idx()]);
        },
    );
}

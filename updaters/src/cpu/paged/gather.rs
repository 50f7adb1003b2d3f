//! Collects one shard's entries for the nodes whose histograms are wanted, grouped by node.
//!
//! ```text
//! rows 0..6 in slots [2 0 1 2 0 2], slots 2 and 1 wanted  ->  [0 2 3 5]  ->  [0 3 5 | 2]
//! ```

use hedgerow_core::gradients::FixedGradients;
use hedgerow_support::offsets::starts;
use hedgerow_support::threads::blocks;

use super::slots::Slot;
use crate::cpu::entry::Entry;
use crate::cpu::segment::fill;

const BLOCK_ROWS: usize = 1024;

/// The nodes whose histograms one call asks for, numbered in the order of that call.
pub(super) struct Requests {
    len: usize,
    /// For each slot, the number of its request, or `len` if its histogram is not wanted.
    of_slots: Vec<u32>,
}

impl Requests {
    pub(super) fn new(slots: &[usize], n_slots: usize) -> Self {
        let mut of_slots = vec![slots.len() as u32; n_slots];
        (0..).zip(slots).for_each(|(request, &slot)| of_slots[slot] = request);
        Self { len: slots.len(), of_slots }
    }

    /// Each request's entries among the rows from `first_row` on. `slots` has the slot of each of
    /// those rows, and `storage` has room for two entries a row.
    pub(super) fn gather<'a, E: Entry, S: Slot>(
        &self,
        gradients: &FixedGradients<'_>,
        first_row: usize,
        slots: &[S],
        storage: &'a mut [E],
    ) -> Vec<&'a [E]> {
        let (picked, sorted) = storage.split_at_mut(slots.len());
        let n_picked = self.pick(gradients, first_row, slots, picked);
        let picked = &picked[..n_picked];
        if self.len == 1 {
            return vec![picked];
        }
        let request_of = |entry: &E| self.of_slots[slots[entry.offset()].idx()] as usize;
        let mut counts = vec![0; self.len];
        picked.iter().for_each(|entry| counts[request_of(entry)] += 1);
        let starts = starts(counts);
        let mut cursors = starts.clone();
        for entry in picked {
            let cursor = &mut cursors[request_of(entry)];
            sorted[*cursor] = *entry;
            *cursor += 1;
        }
        let sorted = &*sorted;
        starts.windows(2).map(|ends| &sorted[ends[0]..ends[1]]).collect()
    }

    /// Puts the entries of the wanted rows at the front of `picked`, and returns their count.
    fn pick<E: Entry, S: Slot>(
        &self,
        gradients: &FixedGradients<'_>,
        first_row: usize,
        slots: &[S],
        picked: &mut [E],
    ) -> usize {
        let weights = gradients.weights().map(|weights| &weights[first_row..]);
        if self.of_slots.len() == 1 && weights.is_none() {
            fill(gradients, first_row, 0, picked);
            return picked.len();
        }
        let (of_slots, none) = (self.of_slots.as_slice(), self.len as u32);
        let (mut entries, mut n_picked) = ([E::zeroed(); BLOCK_ROWS], 0);
        for offsets in blocks(slots.len(), BLOCK_ROWS) {
            let entries = &mut entries[..offsets.len()];
            fill(gradients, first_row, offsets.start, entries);
            // Writing every entry is cheaper than a branch that cannot be predicted.
            let mut keep_if = |entry: E, is_wanted: bool| {
                picked[n_picked] = entry;
                n_picked += usize::from(is_wanted);
            };
            let rows = entries.iter().zip(&slots[offsets.clone()]);
            match weights {
                None => {
                    rows.for_each(|(&entry, slot)| keep_if(entry, of_slots[slot.idx()] != none))
                }
                Some(weights) => {
                    rows.zip(&weights[offsets]).for_each(|((&entry, slot), &weight)| {
                        keep_if(entry, (of_slots[slot.idx()] != none) & (weight != 0.0));
                    })
                }
            }
        }
        n_picked
    }
}

//! Which node's histogram is in each slot of the device's pool.
//!
//! A node's slot passes to one of its children. The device is never told that a node is finished, so
//! once all slots are taken they are reused in turn.

use std::collections::HashMap;

#[derive(Default)]
pub(super) struct Pool {
    /// For each slot, its node and the last build that used it.
    slots: Vec<(Option<usize>, u64)>,
    slot_of: HashMap<usize, usize>,
    /// The slot to reuse next.
    next: usize,
    build: u64,
}

impl Pool {
    pub(super) fn n_slots(&self) -> usize {
        self.slots.len()
    }

    pub(super) fn slot_of(&self, node: usize) -> Option<usize> {
        self.slot_of.get(&node).copied()
    }

    /// Starts a build, during which no slot that it has been given is reused.
    pub(super) fn begin_build(&mut self) {
        self.build += 1;
    }

    /// Gives a `parent`'s slot to its `child`, if it still has one.
    pub(super) fn hand_down(&mut self, parent: usize, child: usize) -> Option<usize> {
        self.slot_of(parent).map(|slot| self.assign(slot, child))
    }

    /// Finds a slot for `node`. One build must not ask for more than `capacity`.
    pub(super) fn take(&mut self, node: usize, capacity: usize) -> usize {
        if self.slots.len() < capacity {
            self.slots.push((None, 0));
            return self.assign(self.slots.len() - 1, node);
        }
        let mut in_turn = (0..capacity).map(|step| (self.next + step) % capacity);
        let slot = in_turn.find(|&slot| self.slots[slot].1 != self.build).unwrap_or(self.next);
        self.next = (slot + 1) % capacity;
        self.assign(slot, node)
    }

    fn assign(&mut self, slot: usize, node: usize) -> usize {
        if let (Some(earlier), _) =
            std::mem::replace(&mut self.slots[slot], (Some(node), self.build))
        {
            self.slot_of.remove(&earlier);
        }
        self.slot_of.insert(node, slot);
        slot
    }
}

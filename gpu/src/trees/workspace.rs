//! A job's device buffers, which are reused for all its trees and for each new set of bins.

use std::sync::Arc;

use super::pool::Pool;
use crate::buffer::Buffer;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::transfer::Transfer;

pub(crate) struct Workspace {
    pub(super) transfer: Transfer,
    pub(super) slots: Vec<Slot>,
    pub(super) buffers: Buffers,
    /// Whether `buffers` has the present bins' `columns` and `groups`.
    pub(super) has_columns: bool,
    pub(super) pool: Pool,
    /// Whether `buffers` has a count of the rows that reached a leaf, which is yet to be checked.
    pub(super) has_unread_count: bool,
    /// Each row's leaf, on the host.
    pub(super) leaves: Vec<u32>,
}

/// The buffers that all pages share.
#[derive(Default)]
pub(super) struct Buffers {
    pub(super) columns: Buffer,
    /// The groups of dense rows for wide and for narrow gradients, or each a ranking of sparse cells.
    pub(super) groups: [Buffer; 2],
    pub(super) compact_groups: Buffer,
    pub(super) pool: Buffer,
    pub(super) counts: Buffer,
    pub(super) bests: Buffer,
    pub(super) lists: Buffer,
    pub(super) stats: Buffer,
    pub(super) n_reached: Buffer,
    /// What a walk writes: one page's leaves, or each leaf's count.
    pub(super) outputs: Buffer,
}

/// Room for one page.
#[derive(Default)]
pub(super) struct Slot {
    pub(super) bins: Buffer,
    pub(super) compact_bins: Buffer,
    pub(super) gradients: Buffer,
    pub(super) order: Buffer,
    pub(super) nodes: Buffer,
    /// These are used only while the device keeps the margins.
    pub(super) margins: Buffer,
    pub(super) labels: Buffer,
    pub(super) weights: Buffer,
    pub(super) pairs: Buffer,
    pub(super) coarse_rows: Buffer,
    /// The page whose bins are in this slot.
    pub(super) page_idx: Option<usize>,
    /// Whether the slot holds that page's gradients for the current tree, and its compact bins.
    pub(super) has_gradients: bool,
    pub(super) has_compact_bins: bool,
    /// How many of the present tree's splits `order` and `nodes` reflect.
    pub(super) n_splits: usize,
}

impl Workspace {
    pub(crate) fn new(gpu: Arc<Gpu>) -> Self {
        let (slots, buffers, has_columns, pool, has_unread_count, leaves) = Default::default();
        Self {
            transfer: Transfer::new(gpu),
            slots,
            buffers,
            has_columns,
            pool,
            has_unread_count,
            leaves,
        }
    }

    /// Keeps the buffers of `n_slots` slots, and marks them all as empty.
    pub(super) fn reset_slots(&mut self, n_slots: usize) {
        self.slots.resize_with(n_slots, Slot::default);
        self.slots.iter_mut().for_each(|slot| slot.page_idx = None);
        (self.has_columns, self.has_unread_count) = (false, false);
    }

    /// Puts every row back in the root, and forgets all that belonged to the last tree.
    pub(super) fn start_tree(&mut self, has_gradients: bool) {
        for slot in &mut self.slots {
            (slot.has_gradients, slot.has_compact_bins, slot.n_splits) = (has_gradients, false, 0);
        }
        self.pool = Pool::default();
    }

    /// Frees every buffer, and returns the bytes that the pages and histograms had.
    pub(super) fn free(&mut self) -> Result<usize> {
        let of_slots = self.slots.iter().flat_map(|slot| {
            let Slot {
                bins, compact_bins, gradients, order, margins, labels, weights, pairs, ..
            } = slot;
            [bins, compact_bins, gradients, order, margins, labels, weights, pairs]
        });
        let n_bytes = of_slots.chain([&self.buffers.pool]).map(Buffer::size).sum();
        *self = Self::new(Arc::clone(&self.transfer.gpu));
        self.transfer.gpu.finish()?;
        Ok(n_bytes)
    }
}

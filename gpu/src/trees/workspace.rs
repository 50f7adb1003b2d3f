//! A job's device buffers, which are reused for all its trees and for each new set of bins.

use std::sync::Arc;

use crate::buffer::Buffer;
use crate::error::Result;
use crate::gpu::Gpu;
use crate::transfer::Transfer;

pub(crate) struct Workspace {
    pub(super) transfer: Transfer,
    pub(super) slots: Vec<Slot>,
    pub(super) table: Buffer,
    pub(super) has_table: bool,
    pub(super) histograms: Buffer,
    /// Each row's leaf: for one page on the device, and for all rows on the host.
    pub(super) page_leaves: Buffer,
    pub(super) leaves: Vec<u32>,
}

/// Room for one page.
#[derive(Default)]
pub(super) struct Slot {
    pub(super) bins: Buffer,
    pub(super) gradients: Buffer,
    pub(super) order: Buffer,
    pub(super) nodes: Buffer,
    /// The page whose bins are in this slot.
    pub(super) page_idx: Option<usize>,
    /// Whether the slot holds that page's gradients for the current tree.
    pub(super) has_gradients: bool,
    /// How many of the present tree's splits `order` and `nodes` reflect.
    pub(super) n_splits: usize,
}

impl Workspace {
    pub(crate) fn new(gpu: Arc<Gpu>) -> Self {
        Self {
            transfer: Transfer::new(gpu),
            slots: Vec::new(),
            table: Buffer::default(),
            has_table: false,
            histograms: Buffer::default(),
            page_leaves: Buffer::default(),
            leaves: Vec::new(),
        }
    }

    /// Keeps the buffers of `n_slots` slots, and marks them all as empty.
    pub(super) fn reset_slots(&mut self, n_slots: usize) {
        self.slots.resize_with(n_slots, Slot::default);
        self.slots.iter_mut().for_each(|slot| slot.page_idx = None);
        self.has_table = false;
    }

    /// Frees every buffer, and returns the bytes that the pages and histograms had.
    pub(super) fn free(&mut self) -> Result<usize> {
        let of_slots =
            self.slots.iter().flat_map(|slot| [&slot.bins, &slot.gradients, &slot.order]);
        let n_bytes: u64 = of_slots.chain([&self.histograms]).map(Buffer::size).sum();
        *self = Self::new(Arc::clone(&self.transfer.gpu));
        self.transfer.gpu.finish()?;
        Ok(n_bytes as usize)
    }
}

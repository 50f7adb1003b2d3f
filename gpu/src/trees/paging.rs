//! Cuts the rows into pages that each fit a binding, and decides which stay on the device.
//!
//! The first pages are *resident*, with a slot each. If memory does not allow that for all, the
//! rest are streamed through one shared slot.

use std::ops::Range;

use hedgerow_core::gradients::Sums;

use super::packing::Packing;
use crate::error::{GpuError, Result};

/// The most memory for the pool of histograms.
pub(super) const POOL_BYTES: usize = 256 << 20;
/// The most histograms in the pool, which bounds the size of a submission's argument tables.
pub(super) const POOL_SLOTS: usize = 1 << 14;

/// The most bytes that a job may use for one binding, for one page, and in all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) binding: usize,
    pub(crate) page: usize,
    pub(crate) memory: usize,
}

/// What a row needs on the device beside its bins.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct RowBytes {
    /// The outputs of one tree.
    pub(super) n_outputs: usize,
    pub(super) for_margins: usize,
}

#[derive(Default)]
pub(super) struct Paging {
    pub(super) row_bytes: RowBytes,
    pub(super) pages: Vec<Range<usize>>,
    pub(super) n_resident: usize,
    /// The size of the largest page.
    pub(super) page_bytes: usize,
    /// How many histograms of one output the pool may hold.
    pub(super) pool_slots: usize,
    /// Whether all pages are resident, with room for their compact rows too.
    pub(super) can_compact: bool,
}

impl Paging {
    pub(super) fn new(packing: &Packing, row_bytes: RowBytes, limits: Limits) -> Result<Self> {
        let histogram_bytes = packing.bins.n_cells().max(1) * size_of::<Sums>();
        if histogram_bytes > limits.binding.min(limits.memory / 2) {
            return Err(GpuError::Unsupported(format!(
                "a histogram of {histogram_bytes} bytes is more than the GPU has room for; lower max_bin"
            )));
        }
        let pool_bytes = POOL_BYTES.min(limits.binding).min(limits.memory / 4);
        let pool_slots = (pool_bytes / histogram_bytes).clamp(1, POOL_SLOTS);
        let table_bytes =
            [false, true].map(|is_narrow| size_of_val(packing.group_table(is_narrow)));
        let fixed_bytes = pool_slots * histogram_bytes + table_bytes[0] + table_bytes[1];
        let spare_bytes = limits.memory.saturating_sub(fixed_bytes);

        // Beside its bins, a row has wide gradients and a place in each half of the order.
        let each =
            row_bytes.n_outputs * size_of::<Sums>() + 2 * size_of::<u32>() + row_bytes.for_margins;
        let bytes_of = |rows: &Range<usize>| packing.n_bytes(rows.clone()) + rows.len() * each;
        let most_bytes = limits.page.min(limits.binding).min(spare_bytes / 4);
        let pages = split_rows(packing.bins.n_rows(), |rows| bytes_of(&rows) <= most_bytes)
            .ok_or_else(|| {
                GpuError::Unsupported(format!(
                    "one row is larger than a GPU page of {most_bytes} bytes"
                ))
            })?;
        let page_bytes = pages.iter().map(bytes_of).max().unwrap_or(0);

        // Two pages' worth is kept back, for the shared slot and for the rows' leaves.
        let mut free_bytes = Some(spare_bytes - 2 * page_bytes);
        let stays = |rows: &&Range<usize>| {
            free_bytes = free_bytes.and_then(|free| free.checked_sub(bytes_of(rows)));
            free_bytes.is_some()
        };
        let n_resident = pages.iter().take_while(stays).count();
        let compact_bytes = packing.n_bytes(0..packing.bins.n_rows()) / 2;
        let can_compact = !packing.is_sparse() && free_bytes >= Some(compact_bytes);
        Ok(Self { row_bytes, pages, n_resident, page_bytes, pool_slots, can_compact })
    }

    pub(super) fn is_streamed(&self) -> bool {
        self.n_resident < self.pages.len()
    }

    pub(super) fn slot_of(&self, page_idx: usize) -> usize {
        page_idx.min(self.n_resident)
    }

    pub(super) fn n_slots(&self) -> usize {
        self.pages.len().min(self.n_resident + 1)
    }
}

/// Divides `0..n_rows` into runs that are each as long as `fits` allows. Returns `None` if one row
/// alone does not fit.
pub(crate) fn split_rows(
    n_rows: usize,
    fits: impl Fn(Range<usize>) -> bool,
) -> Option<Vec<Range<usize>>> {
    let (mut runs, mut start) = (Vec::new(), 0);
    while start < n_rows {
        let (mut end, mut too_far) = (start, n_rows + 1);
        while end + 1 < too_far {
            let middle = end.midpoint(too_far);
            if fits(start..middle) { end = middle } else { too_far = middle }
        }
        if end == start {
            return None;
        }
        runs.push(start..end);
        start = end;
    }
    Some(runs)
}

//! Cuts the rows into pages that each fit a binding, and decides which stay on the device.
//!
//! The first pages are *resident*, with a slot each. If memory does not allow that for all, the
//! rest are streamed through one shared slot.

use std::ops::Range;

use hedgerow_core::gradients::Sums;

use super::packing::Packing;
use crate::error::{GpuError, Result};

/// The most memory for the histograms of one submission.
pub(super) const BATCH_BYTES: usize = 256 << 20;
/// The most histograms in one submission, which bounds the size of its argument tables.
pub(super) const BATCH_HISTOGRAMS: usize = 1 << 14;
/// The size of the header before the cells, as in `Histograms` in `histogram.wgsl`.
pub(super) const HISTOGRAMS_HEADER_BYTES: usize = 16;

/// The most bytes that a job may use for one binding, for one page, and in all.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub(crate) binding: usize,
    pub(crate) page: usize,
    pub(crate) memory: usize,
}

#[derive(Default)]
pub(super) struct Paging {
    pub(super) n_outputs: usize,
    pub(super) pages: Vec<Range<usize>>,
    pub(super) n_resident: usize,
    /// The size of the largest page.
    pub(super) page_bytes: usize,
    /// How many histograms of one output a submission may build.
    pub(super) batch_histograms: usize,
}

impl Paging {
    pub(super) fn new(packing: &Packing, n_outputs: usize, limits: Limits) -> Result<Self> {
        let histogram_bytes = packing.bins.n_cells().max(1) * size_of::<Sums>();
        let room = limits.binding - HISTOGRAMS_HEADER_BYTES;
        if histogram_bytes > room.min(limits.memory / 2) {
            return Err(GpuError::Unsupported(format!(
                "a histogram of {histogram_bytes} bytes is more than the GPU has room for; lower max_bin"
            )));
        }
        let batch_bytes = BATCH_BYTES.min(room).min(limits.memory / 4);
        let batch_histograms = (batch_bytes / histogram_bytes).clamp(1, BATCH_HISTOGRAMS);
        let fixed_bytes = batch_histograms * histogram_bytes + size_of_val(&packing.table[..]);
        let spare_bytes = limits.memory.saturating_sub(fixed_bytes);

        // Beside its bins, a row has wide gradients and a place in each half of the order.
        let row_bytes = n_outputs * size_of::<Sums>() + 2 * size_of::<u32>();
        let bytes_of = |rows: &Range<usize>| packing.n_bytes(rows.clone()) + rows.len() * row_bytes;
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
        Ok(Self { n_outputs, pages, n_resident, page_bytes, batch_histograms })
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

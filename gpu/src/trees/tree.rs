//! What the host knows of one tree while it grows on the device.

use super::compact::CompactRows;
use super::gradients::Gradients;
use super::packing::Packing;
use super::paging::Paging;
use super::split_log::SplitLog;

pub(super) struct GrowingTree<'a> {
    pub(super) gradients: Gradients<'a>,
    /// The columns that it may split on, ascending.
    pub(super) columns: Vec<u32>,
    pub(super) compact: Option<CompactRows>,
    pub(super) split_log: SplitLog,
    /// Whether its splits have been screened, so that a histogram is read only as a fallback.
    pub(super) is_screened: bool,
}

impl<'a> GrowingTree<'a> {
    pub(super) fn new(
        gradients: Gradients<'a>,
        columns: Vec<u32>,
        packing: &Packing,
        paging: &Paging,
    ) -> Self {
        let is_sampled = columns.len() < packing.layout.columns.len();
        let compact = || {
            CompactRows::new(
                &packing.layout,
                &columns,
                gradients.is_narrow,
                packing.tuning.banked_columns,
            )
        };
        let compact = (is_sampled && paging.can_compact).then(compact).flatten();
        Self {
            gradients,
            columns,
            compact,
            split_log: SplitLog::new(&paging.pages),
            is_screened: false,
        }
    }

    /// Starts over with new pages, after the device has run out of memory.
    pub(super) fn repage(&mut self, paging: &Paging) {
        self.compact = None;
        self.split_log.repage(&paging.pages);
    }
}

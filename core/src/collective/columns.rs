//! The features that one worker holds under a column split.

use std::ops::Range;
use std::sync::Arc;

use super::operations::{Collective, Reduce};
use crate::Result;

/// One worker's part of a table whose [columns are joined](crate::Dataset::join_columns).
#[derive(Clone, Debug)]
pub struct ColumnShare {
    pub(crate) collective: Arc<dyn Collective>,
    pub(crate) features: Range<usize>,
}

impl ColumnShare {
    /// The features that this worker holds, among those of the whole table. Its
    /// [bins](crate::Dataset::bins) number them from 0.
    pub fn features(&self) -> Range<usize> {
        self.features.clone()
    }

    /// Replaces `bits` with their union over all workers. No bit may be set on more than one
    /// worker. Every worker must call this together.
    pub fn merge_bits(&self, bits: &mut [u64]) -> Result<()> {
        // No bit is set twice, so nothing carries and the sum is the union.
        self.collective.allreduce(bytemuck::cast_slice_mut(bits), Reduce::Sum)
    }
}

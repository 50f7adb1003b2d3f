//! Which features of a table one worker holds, under a column split.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use crate::data::Dataset;
use crate::{Collective, Context, Reduce, Result};

/// One worker's part of a table whose [columns are joined](Dataset::join_columns).
#[derive(Clone, Debug)]
pub struct ColumnShare {
    pub(crate) collective: Arc<dyn Collective>,
    pub(super) features: Range<usize>,
}

impl ColumnShare {
    /// The features that this worker holds, among those of the whole table. Its
    /// [bins](Dataset::bins) number them from 0.
    pub fn features(&self) -> Range<usize> {
        self.features.clone()
    }

    /// Sets each of `bits` that another worker has set. At most one may have set each. Every worker
    /// must call this together.
    pub fn merge_bits(&self, bits: &mut [u64]) -> Result<()> {
        // With no bit set twice nothing carries, and a sum is a union.
        self.collective.allreduce(bytemuck::cast_slice_mut(bits), Reduce::Sum)
    }
}

impl Dataset<'_> {
    /// The features that this worker stores, as a table of their own.
    pub fn own_columns(&self) -> Cow<'_, Self> {
        let Some(share) = self.context.column_share() else { return Cow::Borrowed(self) };
        Cow::Owned(Self {
            schema: Arc::new(self.schema.select(&share.features().collect::<Vec<_>>())),
            feature_weights: None,
            context: Context::solo(self.context.warnings().clone()),
            bins: Arc::default(),
            ..self.clone()
        })
    }
}

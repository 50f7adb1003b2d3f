//! One table in the files of several workers. Each reads only its own, and they tell each other of
//! their first header and of what their rows held.

use std::sync::Arc;

use hedgerow_core::{Collective, Context, Dataset, Error, Result, Warnings};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// With no collective, there is one worker.
#[derive(Clone, Debug, Default)]
pub(super) struct Workers(pub(super) Option<Arc<dyn Collective>>);

impl Workers {
    pub(super) fn is_solo(&self) -> bool {
        self.0.as_ref().is_none_or(|collective| collective.n_workers() == 1)
    }

    pub(super) fn rank(&self) -> usize {
        self.0.as_ref().map_or(0, |collective| collective.rank())
    }

    /// Every worker's `value`, in rank order.
    pub(super) fn exchange<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        let Some(collective) = &self.0 else { return Ok(vec![value]) };
        Context::join(Arc::clone(collective), 0, Warnings::silent())?.exchange(value)
    }

    pub(super) fn join(&self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        self.0.iter().cloned().try_fold(data, Dataset::join)
    }

    pub(super) fn abort(&self, error: &Error) {
        self.0.iter().for_each(|collective| collective.abort(error));
    }
}

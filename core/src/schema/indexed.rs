//! A shared value with an index that is built on first use.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

/// Clones share the value and its index, and changing the value drops the index. Equality and
/// serialisation see only the value.
#[derive(Deserialize, Serialize)]
#[serde(transparent, bound(serialize = "T: Serialize", deserialize = "T: Deserialize<'de>"))]
pub(crate) struct Indexed<T, I> {
    value: Arc<T>,
    #[serde(skip)]
    index: Arc<OnceLock<I>>,
}

impl<T, I> Indexed<T, I> {
    pub(crate) fn index(&self, build: impl FnOnce(&T) -> I) -> &I {
        self.index.get_or_init(|| build(&self.value))
    }

    pub(super) fn drop_index(&mut self) {
        self.index = Arc::default();
    }
}

impl<T, I> From<T> for Indexed<T, I> {
    fn from(value: T) -> Self {
        Self { value: Arc::new(value), index: Arc::default() }
    }
}

impl<T, I> Clone for Indexed<T, I> {
    fn clone(&self) -> Self {
        Self { value: Arc::clone(&self.value), index: Arc::clone(&self.index) }
    }
}

impl<T, I> Deref for Indexed<T, I> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Clone, I> DerefMut for Indexed<T, I> {
    fn deref_mut(&mut self) -> &mut T {
        self.drop_index();
        Arc::make_mut(&mut self.value)
    }
}

impl<T: Eq, I> PartialEq for Indexed<T, I> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.value, &other.value) || self.value == other.value
    }
}

impl<T: Eq, I> Eq for Indexed<T, I> {}

impl<T: fmt::Debug, I> fmt::Debug for Indexed<T, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.value.fmt(formatter)
    }
}

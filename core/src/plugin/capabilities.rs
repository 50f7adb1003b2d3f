//! The kinds of training job that a booster, updater or histogram backend declares that it
//! supports.

use std::fmt::{self, Debug};

/// Something that a training job may need and that not every plugin supports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Capability {
    /// Several workers each hold some rows. Sums over rows must go through the
    /// [`Context`](crate::Context).
    RowSplit,
    /// Several workers each hold [some columns](crate::Context::column_share) of all the rows.
    ColumnSplit,
    /// The data is [paged](crate::Dataset::is_paged) to disk under a memory limit.
    Pages,
    /// The data [holds only bins](crate::Dataset::prebinned_max_bin), without the raw values.
    Prebinned,
    /// Some features are categorical.
    Categorical,
    /// Each tree has a vector in every leaf, with a value for each output.
    VectorLeaves,
}

impl Capability {
    /// Every capability, in the order in which a job's needs are checked.
    pub const ALL: &'static [Self] = &[
        Self::RowSplit,
        Self::ColumnSplit,
        Self::Pages,
        Self::Prebinned,
        Self::Categorical,
        Self::VectorLeaves,
    ];

    /// The name that help and documentation use, such as "row split".
    pub fn name(self) -> &'static str {
        match self {
            Self::RowSplit => "row split",
            Self::ColumnSplit => "column split",
            Self::Pages => "memory limit",
            Self::Prebinned => "prebinned data",
            Self::Categorical => "categorical features",
            Self::VectorLeaves => "vector leaves",
        }
    }
}

/// A set of [`Capability`] values: what a plugin supports.
///
/// ```
/// # use hedgerow_core::plugin::{Capabilities, Capability};
/// let supported = Capabilities::DEFAULT.without(Capability::Categorical);
/// assert!(supported.contains(Capability::RowSplit));
/// assert!(!supported.contains(Capability::Categorical));
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
#[must_use]
pub struct Capabilities(u32);

impl Capabilities {
    /// One worker, with numeric features in memory and scalar leaves.
    pub const NONE: Self = Self(0);

    /// Every capability.
    pub const ALL: Self = Self((1 << Capability::ALL.len()) - 1);

    /// What a booster or updater supports if it declares nothing. A column split and vector leaves
    /// are left out, since code that is unaware of them would give wrong answers.
    pub const DEFAULT: Self =
        Self::ALL.without(Capability::ColumnSplit).without(Capability::VectorLeaves);

    /// This set with `capability` added.
    pub const fn with(self, capability: Capability) -> Self {
        Self(self.0 | 1 << capability as u32)
    }

    /// This set with `capability` removed.
    pub const fn without(self, capability: Capability) -> Self {
        Self(self.0 & !(1 << capability as u32))
    }

    /// Whether `capability` is in this set.
    pub const fn contains(self, capability: Capability) -> bool {
        self.0 >> capability as u32 & 1 == 1
    }

    /// The members of this set, in the order of [`Capability::ALL`].
    pub fn iter(self) -> impl Iterator<Item = Capability> {
        Capability::ALL.iter().copied().filter(move |&capability| self.contains(capability))
    }
}

impl Debug for Capabilities {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.iter()).finish()
    }
}

//! The values that categories and classes stand for.

use serde::{Deserialize, Serialize};

/// The type that a feature's categories, or the classes, had in the training data.
///
/// A schema keeps every level as text: `7`, `0.5`, `true`. This says how to give it back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum LevelType {
    /// Strings.
    #[default]
    Text,
    /// Whole numbers.
    Integer,
    /// Numbers, of which some have a fraction.
    Float,
    /// `false` and `true`.
    Boolean,
}

impl LevelType {
    pub(super) fn is_text(&self) -> bool {
        *self == Self::Text
    }
}

/// The position of `text` among `levels`.
pub(super) fn find(levels: &[String], text: &str) -> Option<usize> {
    levels.iter().position(|level| level == text)
}

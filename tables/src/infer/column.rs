//! A column that is to be read, and how messages name it.
//!
//! A column of a file with no header is named after its place, as `#2 of 8`. A model trained on
//! such a file thereby remembers which columns of a file of that width are its features.

use std::fmt;

use hedgerow_core::data::LevelType;
use serde::{Deserialize, Serialize};

use crate::cell::quoted;
use crate::parse::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Feature,
    /// It would have been a feature, but only tells the rows apart.
    Identifier,
    Label,
    Time,
    Event,
    Lower,
    Upper,
    Weight,
    Group,
    BaseMargin,
}

impl Role {
    /// The flag that gives a column this role.
    pub(super) fn flag(self) -> &'static str {
        match self {
            Self::Feature | Self::Identifier => "a feature",
            Self::Label => "--label",
            Self::Time => "--time",
            Self::Event => "--event",
            Self::Lower => "--lower",
            Self::Upper => "--upper",
            Self::Weight => "--weight",
            Self::Group => "--group",
            Self::BaseMargin => "--base-margin",
        }
    }

    /// Whether a row with no value in such a column has nothing to learn from.
    pub(crate) fn is_label(self) -> bool {
        matches!(self, Self::Label | Self::Time | Self::Event)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// Its position in the first file. With none, every value is missing.
    pub(crate) position: Option<usize>,
    pub(crate) role: Role,
    pub(crate) kind: Kind,
    /// Whether it is text by its values alone, and not because a caller or a format said so.
    pub(super) is_inferred_text: bool,
    /// Whether a table may have no value in it, as LIBSVM may have no weights.
    pub(crate) is_optional: bool,
    pub(super) keeps_missing_words: bool,
    /// The categories or classes that come first: a model's, and once all rows have been seen, all.
    pub(crate) levels: Vec<String>,
    pub(super) level_type: LevelType,
}

impl Column {
    pub(super) fn new(name: String, position: Option<usize>, role: Role, kind: Kind) -> Self {
        let (is_inferred_text, is_optional, keeps_missing_words, levels, level_type) =
            Default::default();
        Self {
            name,
            position,
            role,
            kind,
            is_inferred_text,
            is_optional,
            keeps_missing_words,
            levels,
            level_type,
        }
    }

    /// A flag that names this column, ready to be pasted.
    pub(super) fn with_flag(&self, name: &str) -> String {
        let by_name = flag(name, &self.name).filter(|_| place(&self.name).is_none());
        by_name.unwrap_or_else(|| format!("{name} {}", self.position.unwrap_or(0)))
    }
}

impl fmt::Display for Column {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match place(&self.name) {
            Some(position) => write!(formatter, "column {position}"),
            None => write!(formatter, "column {}", quoted(&self.name)),
        }
    }
}

pub(super) fn place_name(position: usize, n_columns: usize) -> String {
    format!("#{position} of {n_columns}")
}

/// The position in a name that [`place_name`] made.
pub(super) fn place(name: &str) -> Option<usize> {
    name.strip_prefix('#')?.split_once(' ').filter(|its| its.1.starts_with("of "))?.0.parse().ok()
}

/// A flag and its value as a shell takes them, unless the value is unfit for a message.
pub(super) fn flag(name: &str, value: &str) -> Option<String> {
    const MAX_LEN: usize = 200;
    let between = if value.starts_with('-') { '=' } else { ' ' };
    let value = match value {
        _ if value.len() > MAX_LEN || value.contains(char::is_control) => return None,
        _ if value.contains(['"', '$', '`', '\\', '!']) => {
            format!("'{}'", value.replace('\'', r"'\''"))
        }
        _ => format!("\"{value}\""),
    };
    Some(format!("{name}{between}{value}"))
}

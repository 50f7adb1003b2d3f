//! The plan for one column, and how messages name that column.
//!
//! In a file with no header, a column is named by its position, as `#2 of 8`. A model trained on
//! such a file therefore remembers which columns of an 8-column file are its features.

use std::fmt;

use hedgerow_core::data::LevelType;
use serde::{Deserialize, Serialize};

use crate::cell::quoted;
use crate::parse::ColumnKind;

/// What a column is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Role {
    Feature,
    /// A text column that is left out because nearly every row has a different value.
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

    /// Whether a row is dropped if its value in such a column is missing.
    pub(crate) fn is_label(self) -> bool {
        matches!(self, Self::Label | Self::Time | Self::Event)
    }
}

/// A column to read: where it is, what it is for, and its type.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ColumnPlan {
    pub(crate) name: String,
    /// The column's position in the first file. If `None`, every value is missing.
    pub(crate) position: Option<usize>,
    pub(crate) role: Role,
    pub(crate) kind: ColumnKind,
    /// Whether the column was inferred to be text, and not declared so by the caller or the format.
    pub(super) is_inferred_text: bool,
    /// Whether the column may be entirely empty, as LIBSVM's weights may.
    pub(crate) is_optional: bool,
    pub(super) keeps_missing_tokens: bool,
    /// The levels that take the first codes: the model's at first, and all of them once every row
    /// has been seen.
    pub(crate) levels: Vec<String>,
    pub(super) level_type: LevelType,
    /// Whether `levels` were all declared, to go from lowest to highest.
    pub(super) is_ordered: bool,
    /// What is subtracted from the column's numbers, so that `f32` tells them apart.
    pub(crate) origin: i64,
}

impl ColumnPlan {
    pub(super) fn new(name: String, position: Option<usize>, role: Role, kind: ColumnKind) -> Self {
        let (is_inferred_text, is_optional, keeps_missing_tokens, levels, level_type) =
            Default::default();
        Self {
            name,
            position,
            role,
            kind,
            is_inferred_text,
            is_optional,
            keeps_missing_tokens,
            levels,
            level_type,
            is_ordered: false,
            origin: 0,
        }
    }

    /// The flag `name` with this column as its value, ready to paste into a shell.
    pub(super) fn with_flag(&self, name: &str) -> String {
        let by_name = flag(name, &self.name).filter(|_| position_in_name(&self.name).is_none());
        by_name.unwrap_or_else(|| format!("{name} {}", self.position.unwrap_or(0)))
    }
}

impl fmt::Display for ColumnPlan {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match position_in_name(&self.name) {
            Some(position) => write!(formatter, "column {position}"),
            None => write!(formatter, "column {}", quoted(&self.name)),
        }
    }
}

pub(super) fn positional_name(position: usize, n_columns: usize) -> String {
    format!("#{position} of {n_columns}")
}

/// The position in a name that [`positional_name`] made.
pub(super) fn position_in_name(name: &str) -> Option<usize> {
    name.strip_prefix('#')?
        .split_once(' ')
        .filter(|halves| halves.1.starts_with("of "))?
        .0
        .parse()
        .ok()
}

/// A flag and its value, quoted for a shell. `None` if the value is too long or has control
/// characters.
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

//! What a table says of its columns before any row is read.

use std::sync::Arc;

use super::values::Column;

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) fields: Vec<Field>,
    /// Whether the fields' names mean anything.
    pub(crate) is_named: bool,
    /// Whether the features are a batch's entries, and not its columns.
    pub(crate) is_sparse: bool,
    /// Nothing, unless the table is delimited text.
    pub(crate) delimiter: Option<u8>,
    /// What messages count the table in: "line", "row" or "record".
    pub(crate) unit: &'static str,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) usage: Usage,
    /// Whether the format declares that the column holds categories.
    pub(crate) is_categorical: bool,
    /// The categories of a frame's column, in the order that it declares.
    pub(crate) levels: Option<Arc<Column<'static>>>,
}

/// What the format itself says that a column is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    #[default]
    Data,
    Label,
    /// Null in every row, if the table has none.
    Weight,
    /// Null in every row, if the table has none.
    Query,
    /// The index of a pandas frame.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Index,
    /// Values that cannot be read, such as "lists or maps".
    Unreadable(&'static str),
}

impl Field {
    pub(crate) fn named(name: String) -> Self {
        Self { name, ..Self::default() }
    }
}

impl Header {
    pub(crate) fn named(fields: Vec<Field>, unit: &'static str) -> Self {
        Self { fields, is_named: true, is_sparse: false, delimiter: None, unit }
    }

    pub(crate) fn unnamed(n_columns: usize, unit: &'static str) -> Self {
        Self { is_named: false, ..Self::named(vec![Field::default(); n_columns], unit) }
    }

    pub(crate) fn sparse(columns: &[(&str, Usage)], unit: &'static str) -> Self {
        let field = |&(name, usage): &(&str, _)| Field { usage, ..Field::named(name.to_owned()) };
        Self { is_sparse: true, ..Self::named(columns.iter().map(field).collect(), unit) }
    }
}

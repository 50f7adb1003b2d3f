//! The names and declared types of a table's columns, which are known before any row is read.

use std::sync::Arc;

use hedgerow_core::Result;
use hedgerow_support::limits;

use super::values::Column;

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub(crate) fields: Vec<Field>,
    /// False if the table has no header, so that its columns go by position.
    pub(crate) is_named: bool,
    /// Whether the features are in `Batch::entries` and not in `Batch::columns`.
    pub(crate) is_sparse: bool,
    /// The field delimiter, if the table is delimited text.
    pub(crate) delimiter: Option<u8>,
    /// The noun by which messages locate a row: "line", "row" or "record".
    pub(crate) unit: &'static str,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Field {
    pub(crate) name: String,
    pub(crate) usage: Usage,
    /// Whether the format declares that the column holds categories.
    pub(crate) is_categorical: bool,
    /// The categories that a data frame, or a file's ordered dictionary, declares for the column,
    /// in their declared order.
    pub(crate) levels: Option<Arc<Column<'static>>>,
    /// Whether `levels` are declared to go from lowest to highest.
    pub(crate) is_ordered: bool,
}

/// The purpose that the file format itself assigns to a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Usage {
    #[default]
    Data,
    Label,
    /// Row weights. The column is all null if the table has no weights.
    Weight,
    /// Query ids for ranking. The column is all null if the table has no queries.
    Query,
    /// The index of a pandas frame.
    #[cfg_attr(not(feature = "parquet"), allow(dead_code))]
    Index,
    /// A column of an unsupported type, with a description such as "lists or maps".
    Unreadable(&'static str),
}

/// Fails if the name of a struct or an object is too long. It is repeated in the name of every
/// column within, so a small file could otherwise have gigabytes of names.
pub(crate) fn check_outer_name(len: usize) -> Result<()> {
    const MAX_LEN: usize = 1024;
    limits::check("bytes in the name of a struct or an object", len, MAX_LEN)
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

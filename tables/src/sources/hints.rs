//! What a source is told of its caller.

use hedgerow_core::{Error, Warnings};

use crate::options::ReadOptions;

pub(crate) struct Hints<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) warnings: &'a Warnings,
    /// The names of the columns that must be there, as far as they are known.
    pub(crate) names: &'a [String],
    pub(crate) has_header: HasHeader,
    pub(crate) needs_labels: bool,
    /// Whether each row must have an answer.
    pub(crate) is_prediction: bool,
    /// Whether the table is the body of a request.
    pub(crate) is_request: bool,
}

/// Whether a table of text or cells starts with the names of its columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HasHeader {
    Yes,
    No,
    /// It should, so a first row that looks like data is an error.
    Expected,
    /// Only if its first row has some of the names that must be there.
    IfNamed,
}

impl Hints<'_> {
    /// An error about rows that can be read but do not suit the model, which a server tells apart.
    pub(crate) fn mismatch(&self, problem: String) -> Error {
        if self.is_request { Error::model(problem) } else { Error::data(problem) }
    }

    /// A few names by which to know the header.
    pub(super) fn header_names(&self) -> Vec<&str> {
        const N_NAMES: usize = 8;
        /// A label such as `2020` is more likely a name than a position.
        const FEW_COLUMNS: usize = 1000;
        let is_name = |name: &&str| !name.parse().is_ok_and(|own: usize| own < FEW_COLUMNS);
        let labels = &self.options.labels;
        let mut names: Vec<&str> = match self.names {
            [] => [&labels.label, &labels.time, &labels.event, &labels.lower, &labels.upper]
                .into_iter()
                .filter_map(|name| name.as_deref().filter(is_name))
                .collect(),
            names => names.iter().take(N_NAMES).map(String::as_str).collect(),
        };
        // A row of data may well hold such a name.
        names.retain(|name| self.has_header != HasHeader::IfNamed || name.parse::<f64>().is_err());
        names
    }
}

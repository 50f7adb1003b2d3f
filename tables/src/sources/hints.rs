//! The options and hints with which a source is opened.

use encoding_rs::Encoding;
use hedgerow_core::{Error, Result, Warnings};

use crate::io::encoding::{self, Encoded};
use crate::io::{Part, Stream};
use crate::options::ReadOptions;

pub(crate) struct SourceHints<'a> {
    pub(crate) options: &'a ReadOptions,
    pub(crate) warnings: &'a Warnings,
    /// The names of the model's features, or an empty list if they are unknown.
    pub(crate) names: &'a [String],
    pub(crate) has_header: HasHeader,
    pub(crate) needs_labels: bool,
    /// Whether the rows are for prediction, so that each must be kept.
    pub(crate) is_prediction: bool,
    /// Whether the table is the body of a request.
    pub(crate) is_request: bool,
}

/// Whether a CSV file or a sheet starts with a header.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HasHeader {
    Yes,
    No,
    /// A header is expected, so a first row that looks like data is an error.
    Expected,
    /// The first row is a header only if it has some of the model's feature names.
    IfNamed,
}

impl SourceHints<'_> {
    /// Prepares a text file for decoding.
    pub(crate) fn encoded<'a>(&'a self, stream: Stream, part: &'a Part) -> Result<Encoded<'a>> {
        Ok(Encoded {
            stream,
            declared: self.encoding()?,
            name: &part.name,
            warnings: self.warnings,
        })
    }

    /// The encoding that the caller named. A request is UTF-8 by default.
    pub(super) fn encoding(&self) -> Result<Option<&'static Encoding>> {
        let named = self.options.files.encoding.as_deref().map(encoding::named).transpose()?;
        Ok(named.or(self.is_request.then_some(encoding_rs::UTF_8)))
    }

    /// An error for rows that can be parsed but do not suit the model. For a request it is a model
    /// error, so that a server can tell it from a syntax error.
    pub(crate) fn mismatch(&self, problem: String) -> Error {
        if self.is_request { Error::model(problem) } else { Error::data(problem) }
    }

    /// A few column names by which to recognise the header row.
    pub(super) fn header_names(&self) -> Vec<&str> {
        const N_NAMES: usize = 8;
        /// A label below this is taken for a position. A larger one, such as `2020`, is taken for a
        /// name.
        const FEW_COLUMNS: usize = 1000;
        let is_name = |name: &&str| !name.parse().is_ok_and(|number: usize| number < FEW_COLUMNS);
        let labels = &self.options.labels;
        let mut names: Vec<&str> = match self.names {
            [] => [&labels.label, &labels.time, &labels.event, &labels.lower, &labels.upper]
                .into_iter()
                .filter_map(|name| name.as_deref().filter(is_name))
                .collect(),
            names => names.iter().take(N_NAMES).map(String::as_str).collect(),
        };
        // A numeric name could match a row of data, so it is no evidence of a header.
        names.retain(|name| self.has_header != HasHeader::IfNamed || name.parse::<f64>().is_err());
        names
    }
}

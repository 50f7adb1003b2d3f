//! Reads the tables that a config file names.

use hedgerow::formats::{DataUri, Purpose};
use hedgerow::{Dataset, Error, Schema};

use crate::console;
use crate::error::CliResult;

/// With no `model`, the table's schema is inferred.
pub(super) fn read(
    uri: &DataUri,
    n_threads: usize,
    model: Option<(Purpose, &Schema)>,
) -> CliResult<Dataset<'static>> {
    if uri.is_unlabelled() && !matches!(model, Some((Purpose::Prediction, _))) {
        let problem = "it needs labels; name their column, as in ?format=csv&label_column=0";
        return Err(Error::data(problem).in_file(&uri.path).into());
    }
    Ok(uri.read(model, n_threads, console::warnings())?)
}

//! SHAP values, for any booster that shows its structure.

use hedgerow_core::plugin::{ExplainJob, Structure};
use hedgerow_core::{Error, Result};
use ndarray::ArrayViewMut3;

/// Adds each row's explanation to `values`, as `Booster::explain` does.
pub(crate) fn explain(
    _structure: &Structure<'_>,
    _job: &ExplainJob<'_>,
    _values: ArrayViewMut3<'_, f32>,
) -> Result<()> {
    Err(Error::model("this booster cannot explain its predictions"))
}

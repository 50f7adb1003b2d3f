//! XGBoost cannot work out the parts of a date, so its files have them as further columns. An
//! attribute says which they are, and hedgerow goes back to working them out.

use std::borrow::Cow;

use hedgerow_core::{Error, Model, Result};

const ATTRIBUTE: &str = "hedgerow_date_parts";

/// The model to write, whose last columns are any parts of dates.
pub(super) fn as_columns(model: &Model) -> Result<Cow<'_, Model>> {
    let (mut model, parts) = (Cow::Borrowed(model), model.schema().date_parts());
    if !parts.is_empty() {
        let schema = model.schema().clone().with_date_parts_as_columns();
        model.to_mut().set_schema(schema)?;
        let text = serde_json::to_string(parts).map_err(Error::other)?;
        model.to_mut().set_attribute(ATTRIBUTE, Some(&text));
    }
    Ok(model)
}

/// Undoes [`as_columns`] on a model that was read.
pub(super) fn restore(model: &mut Model) -> Result<()> {
    let Some(text) = model.attributes_mut().remove(ATTRIBUTE) else { return Ok(()) };
    let parts = serde_json::from_str(&text)
        .map_err(|cause| Error::model(format!("its attribute {ATTRIBUTE} is damaged: {cause}")))?;
    model.set_schema(model.schema().clone().with_last_columns_as(parts))?;
    model.set_constraints(model.constraints().clone())
}

//! Reads base margins from the offset columns that a model was trained with.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use hedgerow_support::threads::{BLOCK_ROWS, blocks};

use super::aligned::{AlignedFeatures, find_columns};
use super::dataset::Dataset;
use crate::schema::Schema;
use crate::{Error, Planes, Result, Warnings};

impl Dataset<'_> {
    /// The data with base margins read from the `model`'s [offset columns](Schema::offset_columns),
    /// unless it has base margins already. If it lacks those columns too, this warns that the
    /// offset is 0.
    pub fn with_offsets_of(&self, model: &Schema, warnings: &Warnings) -> Result<Cow<'_, Self>> {
        let names = model.offset_columns();
        if names.is_empty() || self.targets.base_margin.is_some() {
            return Ok(Cow::Borrowed(self));
        }
        let given = self.schema.feature_names().unwrap_or_default();
        let found = find_columns(given, names);
        if found.iter().all(Option::is_none) {
            model.warn_of_no_offset(warnings);
            return Ok(Cow::Borrowed(self));
        }
        let features = AlignedFeatures::with_markers(self, model, &BTreeMap::new());
        let mut margins = Planes::zeros_within(self.n_rows(), names.len(), self.targets.budget())?;
        for (output_idx, (name, column)) in names.iter().zip(found).enumerate() {
            let has_values =
                self.prebinned_max_bin().is_none() && features.column_share().is_none();
            let is_usable =
                |&column: &usize| has_values && self.schema.categories(column).is_none();
            let column = column.filter(is_usable).ok_or_else(|| {
                Error::data(format!(
                    "the model needs the offsets of column {name:?} as plain numbers; give them as \
                     the base margin"
                ))
            })?;
            let (selection, plane) =
                (features.select(&[column as u32]), margins.plane_mut(output_idx));
            for rows in blocks(plane.len(), BLOCK_ROWS) {
                selection.read_column(0, rows.start, &mut plane[rows]);
            }
            let what = format!("offset in column {name:?}");
            self.targets.check_values(&what, plane, "a finite number", f32::is_finite)?;
        }
        let mut data = self.clone();
        data.targets.base_margin = Some(Arc::new(margins));
        Ok(Cow::Owned(data))
    }
}

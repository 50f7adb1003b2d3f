//! Records in a dataset's schema how its table was read, so that a model can read later tables
//! alike.

use std::collections::BTreeMap;

use hedgerow_core::data::{LevelType, Reading, Schema};

use super::column::{ColumnPlan, Role, positional_name};
use super::notations::markers;
use super::plan::Plan;

impl Plan<'_> {
    /// Completes the schema `assembled`, which has only names and levels, with what the plan knows.
    pub(crate) fn describe(&self, assembled: &Schema) -> Schema {
        let of_role = |role| self.columns.iter().filter(move |column| column.role == role);
        let level_types =
            of_role(Role::Feature).map(|column| column.level_type).enumerate().collect();
        let ordered = of_role(Role::Feature).enumerate().filter(|(_, column)| column.is_ordered);
        let class_type =
            of_role(Role::Label).next().map(|label| label.level_type).unwrap_or_default();
        let missing =
            markers(self.context, true, None).iter().map(|marker| marker.text.clone()).collect();
        let offsets: Vec<_> = of_role(Role::BaseMargin).map(|column| column.name.clone()).collect();
        let mut schema = match self.context.schema {
            Some(model)
                if self.selection.is_sparse || model.n_features() != assembled.n_features() =>
            {
                assembled.clone()
            }
            Some(model) => like_model(model, assembled),
            None => assembled
                .clone()
                .with_ordered(ordered.map(|(feature_idx, _)| feature_idx).collect())
                .with_readings(self.readings_by_name())
                .with_left_out(self.left_out()),
        };
        // Boolean labels were parsed as 0 and 1, which are also their class codes.
        if class_type == LevelType::Boolean && assembled.classes().is_none() {
            let classes = [false, true].map(|class| class.to_string()).to_vec();
            schema = schema.with_label(assembled.label_name().map(str::to_owned), Some(classes));
        }
        let schema =
            schema.with_level_types(level_types).with_class_type(class_type).with_missing(missing);
        if offsets.is_empty() { schema } else { schema.with_offset_columns(offsets) }
    }

    fn readings_by_name(&self) -> BTreeMap<String, Reading> {
        let n_features = self.columns.iter().filter(|column| column.role == Role::Feature).count();
        let columns = self
            .columns
            .iter()
            .zip(&self.readings)
            .filter(|(column, _)| column.role != Role::Identifier);
        let named = columns.enumerate().map(|(idx, (column, reading)): (_, (&ColumnPlan, _))| {
            let mut reading = reading.clone();
            if column.role != Role::Feature && self.selection.is_named {
                reading.missing = markers(self.context, false, None)
                    .iter()
                    .map(|marker| marker.text.clone())
                    .collect();
            }
            let is_positional = column.role == Role::Feature && !self.selection.is_named;
            (
                if is_positional { positional_name(idx, n_features) } else { column.name.clone() },
                reading,
            )
        });
        let is_kept = !self.selection.is_sparse && !self.context.options.is_numbers_only;
        named.filter(|(_, reading)| is_kept && *reading != Reading::default()).collect()
    }

    fn left_out(&self) -> BTreeMap<usize, String> {
        let columns =
            self.columns.iter().enumerate().filter(|(_, column)| column.role == Role::Identifier);
        columns.map(|(slot, column)| (slot, column.name.clone())).collect()
    }
}

/// The `model`'s schema, with the levels and labels of the table that was read for it.
fn like_model(model: &Schema, assembled: &Schema) -> Schema {
    let mut schema = model.clone().with_absent_as_zero(false);
    if !assembled.categorical_features().eq(model.categorical_features()) {
        let categorical =
            assembled.categorical_features().map(|(idx, levels)| (idx, levels.clone()));
        schema = schema.with_categorical(categorical.collect());
    }
    schema
        .with_label(
            assembled.label_name().map(str::to_owned),
            assembled.classes().map(<[_]>::to_vec),
        )
        .with_survival_columns(assembled.survival_columns().cloned())
}

//! What a dataset's schema records of how its table was read, for a model to remember.

use std::collections::BTreeMap;

use hedgerow_core::data::{LevelType, Reading, Schema};

use super::column::{Column, Role, place_name};
use super::plan::Plan;
use super::settle::markers;

impl Plan<'_> {
    /// `own`, which has the names and levels of all rows, with the rest that the plan knows.
    pub(crate) fn describe(&self, own: &Schema) -> Schema {
        let of_role = |role| self.columns.iter().filter(move |column| column.role == role);
        let level_types =
            of_role(Role::Feature).map(|column| column.level_type).enumerate().collect();
        let class_type =
            of_role(Role::Label).next().map(|label| label.level_type).unwrap_or_default();
        let words = markers(self.request, true, None).iter().map(|own| own.word.clone()).collect();
        let offsets: Vec<_> = of_role(Role::BaseMargin).map(|column| column.name.clone()).collect();
        let mut schema = match self.request.schema {
            Some(model) if self.choice.is_sparse || model.n_features() != own.n_features() => {
                own.clone()
            }
            Some(model) => like_model(model, own),
            None => {
                own.clone().with_readings(self.readings_by_name()).with_left_out(self.left_out())
            }
        };
        // Such labels were read as 0 and 1, which are their codes too.
        if class_type == LevelType::Boolean && own.classes().is_none() {
            let classes = [false, true].map(|class| class.to_string()).to_vec();
            schema = schema.with_label(own.label_name().map(str::to_owned), Some(classes));
        }
        let schema =
            schema.with_level_types(level_types).with_class_type(class_type).with_missing(words);
        if offsets.is_empty() { schema } else { schema.with_offset_columns(offsets) }
    }

    fn readings_by_name(&self) -> BTreeMap<String, Reading> {
        let n_features = self.columns.iter().filter(|column| column.role == Role::Feature).count();
        let columns =
            self.columns.iter().zip(&self.readings).filter(|(own, _)| own.role != Role::Identifier);
        let named = columns.enumerate().map(|(idx, (column, reading)): (_, (&Column, _))| {
            let mut reading = reading.clone();
            if column.role != Role::Feature && self.choice.is_named {
                reading.missing =
                    markers(self.request, false, None).iter().map(|own| own.word.clone()).collect();
            }
            let is_placed = column.role == Role::Feature && !self.choice.is_named;
            (if is_placed { place_name(idx, n_features) } else { column.name.clone() }, reading)
        });
        let is_kept = !self.choice.is_sparse && !self.request.options.is_numbers_only;
        named.filter(|(_, reading)| is_kept && *reading != Reading::default()).collect()
    }

    fn left_out(&self) -> BTreeMap<usize, String> {
        let columns =
            self.columns.iter().enumerate().filter(|(_, own)| own.role == Role::Identifier);
        columns.map(|(slot, column)| (slot, column.name.clone())).collect()
    }
}

/// A `model`'s schema, with the levels and labels that a table read for it has.
fn like_model(model: &Schema, own: &Schema) -> Schema {
    let mut schema = model.clone().with_absent_as_zero(false);
    if !own.categorical_features().eq(model.categorical_features()) {
        let categorical = own.categorical_features().map(|(idx, its)| (idx, its.clone()));
        schema = schema.with_categorical(categorical.collect());
    }
    schema
        .with_label(own.label_name().map(str::to_owned), own.classes().map(<[_]>::to_vec))
        .with_survival_columns(own.survival_columns().cloned())
}

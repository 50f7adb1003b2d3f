//! Parquet has no type for durations. pyarrow and Polars store them as whole numbers, and note
//! their unit in an Arrow schema among the file's metadata.

use arrow_schema::{DataType, Fields};
use base64::prelude::{BASE64_STANDARD, Engine};
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use rustc_hash::FxHashMap;

use crate::typed::{Scale, per_second};

/// The scale of each column of durations, by its path.
#[derive(Default)]
pub(super) struct Durations(FxHashMap<Vec<String>, Scale>);

impl Durations {
    /// A note that cannot be read is passed over, since it may be of a type that is new.
    pub(super) fn of(metadata: &FileMetaData) -> Self {
        let mut notes = metadata.key_value_metadata().into_iter().flatten();
        let note =
            notes.find(|note| note.key == "ARROW:schema").and_then(|note| note.value.as_ref());
        let message = note.and_then(|note| BASE64_STANDARD.decode(note).ok()).unwrap_or_default();
        let mut durations = Self::default();
        if let Ok(schema) = arrow_ipc::convert::try_schema_from_ipc_buffer(&message) {
            durations.add(schema.fields(), &[]);
        }
        durations
    }

    fn add(&mut self, fields: &Fields, outer: &[String]) {
        for field in fields {
            let path = || [outer, std::slice::from_ref(field.name())].concat();
            match field.data_type() {
                DataType::Struct(inner) => self.add(inner, &path()),
                &DataType::Duration(unit) => {
                    self.0.insert(path(), Scale::Time(per_second(unit)));
                }
                _ => {}
            }
        }
    }

    pub(super) fn scale(&self, column: &ColumnDescriptor) -> Option<Scale> {
        self.0.get(column.path().parts()).copied()
    }
}

//! What Parquet has no types for, and pyarrow, pandas and Polars note among a file's metadata:
//! durations, categories and a frame's index.

use arrow_schema::{DataType, Fields};
use base64::prelude::{BASE64_STANDARD, Engine};
use hedgerow_core::data::Unit;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use rustc_hash::FxHashMap;

use crate::sources::scale::{Scale, is_categorical};

#[derive(Default)]
pub(super) struct Notes {
    /// Each column's Arrow type, by its path.
    types: FxHashMap<Vec<String>, DataType>,
    pub(super) index_columns: Vec<String>,
}

impl Notes {
    /// A note that cannot be read is passed over, since it may be of a type that is new.
    pub(super) fn of(metadata: &FileMetaData) -> Self {
        let note = |key: &str| {
            let mut notes = metadata.key_value_metadata().into_iter().flatten();
            notes.find(|note| note.key == key).and_then(|note| note.value.as_deref()).unwrap_or("")
        };
        let mut notes = Self::default();
        let message = BASE64_STANDARD.decode(note("ARROW:schema")).unwrap_or_default();
        if let Ok(schema) = arrow_ipc::convert::try_schema_from_ipc_buffer(&message) {
            notes.add_types(schema.fields(), &[]);
        }
        // An index that is only a range is described there too, and has no column.
        let pandas: serde_json::Value = serde_json::from_str(note("pandas")).unwrap_or_default();
        let names = pandas["index_columns"].as_array().into_iter().flatten();
        notes.index_columns = names.filter_map(|name| name.as_str().map(str::to_owned)).collect();
        notes
    }

    fn add_types(&mut self, fields: &Fields, outer: &[String]) {
        for field in fields {
            let path = [outer, std::slice::from_ref(field.name())].concat();
            match field.data_type() {
                DataType::Struct(inner) => self.add_types(inner, &path),
                other => drop(self.types.insert(path, other.clone())),
            }
        }
    }

    pub(super) fn duration(&self, column: &ColumnDescriptor) -> Option<Scale> {
        let &DataType::Duration(tick) = self.types.get(column.path().parts())? else { return None };
        Some(Scale::time(Unit::Time, tick))
    }

    pub(super) fn is_categorical(&self, column: &ColumnDescriptor) -> bool {
        self.types.get(column.path().parts()).is_some_and(is_categorical)
    }
}

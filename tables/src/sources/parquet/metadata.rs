//! Reads the key-value metadata in which pyarrow, pandas and Polars record what Parquet's types
//! cannot: durations, categories and a frame's index.

use arrow_ipc::convert::try_fb_to_schema;
use arrow_schema::{DataType, FieldRef, Fields};
use base64::prelude::{BASE64_STANDARD, Engine};
use hedgerow_core::data::Unit;
use parquet::file::metadata::FileMetaData;
use parquet::schema::types::ColumnDescriptor;
use rustc_hash::FxHashMap;

use crate::batch::check_outer_name;
use crate::sources::arrow_metadata;
use crate::sources::scale::{Scale, is_categorical};

#[derive(Default)]
pub(super) struct WriterMetadata {
    /// Each column's Arrow field, by its path.
    fields: FxHashMap<Vec<String>, FieldRef>,
    pub(super) index_columns: Vec<String>,
}

impl WriterMetadata {
    /// Metadata that cannot be parsed is ignored, since it may describe a type that is newer than
    /// this build.
    pub(super) fn of(metadata: &FileMetaData) -> Self {
        let value = |key: &str| {
            let mut entries = metadata.key_value_metadata().into_iter().flatten();
            entries
                .find(|entry| entry.key == key)
                .and_then(|entry| entry.value.as_deref())
                .unwrap_or("")
        };
        let mut writer = Self::default();
        let framed = BASE64_STANDARD.decode(value("ARROW:schema")).unwrap_or_default();
        if let Ok(message) = arrow_metadata::message(&framed[arrow_metadata::start(&framed)..])
            && let Some(Ok(schema)) = message.header_as_schema().map(try_fb_to_schema)
        {
            writer.add_fields(schema.fields(), &[]);
        }
        // A range index is listed as an object and not as a name, since it has no column.
        let pandas: serde_json::Value = serde_json::from_str(value("pandas")).unwrap_or_default();
        let names = pandas["index_columns"].as_array().into_iter().flatten();
        writer.index_columns = names.filter_map(|name| name.as_str().map(str::to_owned)).collect();
        writer
    }

    fn add_fields(&mut self, fields: &Fields, outer: &[String]) {
        if check_outer_name(outer.iter().map(String::len).sum()).is_err() {
            return;
        }
        for field in fields {
            let path = [outer, std::slice::from_ref(field.name())].concat();
            match field.data_type() {
                DataType::Struct(inner) => self.add_fields(inner, &path),
                _ => drop(self.fields.insert(path, field.clone())),
            }
        }
    }

    pub(super) fn duration(&self, column: &ColumnDescriptor) -> Option<Scale> {
        let &DataType::Duration(tick) = self.field(column)?.data_type() else { return None };
        Some(Scale::time(Unit::Time, tick))
    }

    pub(super) fn is_categorical(&self, column: &ColumnDescriptor) -> bool {
        self.field(column).is_some_and(|field| is_categorical(field.data_type()))
    }

    pub(super) fn is_ordered(&self, column: &ColumnDescriptor) -> bool {
        self.field(column).is_some_and(|field| field.dict_is_ordered() == Some(true))
    }

    fn field(&self, column: &ColumnDescriptor) -> Option<&FieldRef> {
        self.fields.get(column.path().parts())
    }
}

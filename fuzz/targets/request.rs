//! Fuzzes request bodies, for a model with no feature names and for one with names and categories.

#![no_main]

use hedgerow::formats::{Format, TableReader};
use hedgerow::{Categories, Schema, Warnings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let soils = Categories::Named(vec!["NA".to_owned(), "clay".to_owned()]);
    let names = ["height", "soil", "width"].map(String::from).to_vec();
    let named = Schema::numeric(3).with_feature_names(Some(names));
    for schema in [Schema::numeric(3), named.with_categorical([(1, soils)].into())] {
        for format in [Format::Csv, Format::Json, Format::Libsvm, Format::RecordIo] {
            let reader = TableReader::new().format(format).warnings(Warnings::silent());
            if let Ok(data) = reader.read_bytes_for(&schema, "request", bytes.to_vec().into()) {
                assert!(data.n_features() >= schema.n_features());
            }
        }
    }
});

//! What a table reader's fuzzer does with its input: read it to train on, and then for a model both
//! whole and in batches.

use std::path::Path;
use std::sync::LazyLock;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{Categories, Dataset, Result, Schema, Warnings, threads};
use hedgerow_core::data::AlignedFeatures;

/// LIBSVM may be sound and yet have so many columns that listing them would take too long.
const MAX_FEATURES: usize = 1 << 10;

/// That of most seeds, so that what cannot be trained on is still read in batches.
static TREES: LazyLock<Schema> = LazyLock::new(|| {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tables/tests/data/trees-gzip.parquet");
    reader().read(&[path]).unwrap().schema().clone()
});

fn reader() -> TableReader {
    TableReader::new().label("0").warnings(Warnings::silent())
}

/// Panics if hedgerow does, or if the two ways to read disagree.
pub fn exercise(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    threads::install(1, || Ok(compare(file.path(), 1 + bytes.len() % 5))).unwrap();
}

fn compare(path: &Path, max_rows: usize) {
    let trained = (reader().read(&[path]))
        .or_else(|_| reader().ignore("list").read(&[path]))
        .or_else(|_| reader().header(false).read(&[path]));
    let schema = trained.as_ref().map_or(&*TREES, Dataset::schema);
    let reader = reader();
    let whole = reader.read_for(Purpose::Prediction, schema, &[path]).map(|data| vec![data]);
    let batches = reader.batches(schema, path, max_rows).and_then(Iterator::collect);
    let rows = |parts: &Result<Vec<Dataset<'_>>>| -> Option<Vec<_>> {
        Some(parts.as_ref().ok()?.iter().flat_map(|part| cells(part, schema)).collect())
    };
    assert_eq!(rows(&whole), rows(&batches), "{:?}, {:?}", whole.err(), batches.err());
}

/// Each of the model's features of each row, with categories by name.
fn cells(data: &Dataset<'_>, schema: &Schema) -> Vec<String> {
    let width = schema.n_features().min(MAX_FEATURES);
    let features = AlignedFeatures::as_is(data);
    let selection = features.select(&(0..width as u32).collect::<Vec<_>>());
    let show = |(idx, &value): (usize, &f32)| match data.schema().categories(idx % width) {
        Some(Categories::Named(names)) if !value.is_nan() => names[value as usize].clone(),
        _ if value.is_nan() => String::new(),
        _ => value.to_string(),
    };
    selection.reader().read(0..data.n_rows()).iter().enumerate().map(show).collect()
}

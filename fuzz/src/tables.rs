//! The check for table readers: read the input for training, and then for prediction both whole and
//! in batches.

use std::path::Path;
use std::sync::LazyLock;

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::{Categories, Dataset, Result, Schema, Warnings, threads};
use hedgerow_core::data::AlignedFeatures;

/// Only this many features are compared, since valid LIBSVM may have too many to list in time.
const MAX_FEATURES: usize = 1 << 10;

/// The schema of most seed files. It lets an input that cannot be trained on still be read for
/// prediction.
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

/// The value of each of the model's features in each row, with categories by name.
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

//! Reads small files through the public interface, and looks at every value.

mod batches;
mod csv;
mod divided;
mod files;
mod for_a_model;
mod frames;
mod libsvm;
#[cfg(feature = "parquet")]
mod parquet;
mod records;
mod requests;
mod values;

use std::path::PathBuf;

use hedgerow_core::data::{AlignedFeatures, Categories};
use hedgerow_core::{Dataset, Result};
use hedgerow_tables::TableReader;

/// Calls `read` with these contents saved as the files `0`, `1` and so on. An error comes back as
/// its message, without the folder.
fn with_files(
    contents: &[impl AsRef<[u8]>],
    read: impl FnOnce(&[PathBuf]) -> Result<Dataset<'static>>,
) -> Result<Dataset<'static>, String> {
    let folder = tempfile::tempdir().unwrap();
    let paths: Vec<_> =
        (0..contents.len()).map(|idx| folder.path().join(idx.to_string())).collect();
    paths.iter().zip(contents).for_each(|(path, bytes)| std::fs::write(path, bytes).unwrap());
    let prefix = folder.path().join("").display().to_string();
    read(&paths).map_err(|error| error.to_string().replace(&prefix, ""))
}

fn read(reader: &TableReader, content: impl AsRef<[u8]>) -> Result<Dataset<'static>, String> {
    with_files(&[content], |paths| reader.read(paths))
}

/// Each row as `features -> label`, with categories and classes by name and in quotes.
fn rows(data: &Dataset<'_>) -> Vec<String> {
    let show = |value: f32, names: Option<&[String]>| match names {
        _ if value.is_nan() => "_".to_owned(),
        Some(names) => format!("'{}'", names[value as usize]),
        None => value.to_string(),
    };
    let categories = |feature_idx| match data.schema().categories(feature_idx) {
        Some(Categories::Named(names)) => Some(names.as_slice()),
        _ => None,
    };
    let features = AlignedFeatures::as_is(data);
    let selection = features.select(&(0..data.n_features() as u32).collect::<Vec<_>>());
    let mut reader = selection.reader();
    let row = |row| {
        let values = reader.read(row..row + 1).iter().enumerate();
        let mut cells: Vec<_> = values.map(|(idx, &x)| show(x, categories(idx))).collect();
        let labels = data.targets().labels().view();
        cells.extend(
            labels.row(row).iter().map(|&y| format!("-> {}", show(y, data.schema().classes()))),
        );
        cells.join(" ")
    };
    (0..data.n_rows()).map(row).collect()
}

#[track_caller]
fn assert_refused(result: Result<Dataset<'_>, String>, parts: &[&str]) {
    let message = result.map(|data| rows(&data)).unwrap_err();
    assert!(parts.iter().all(|part| message.contains(part)), "expected {parts:?} in: {message}");
}

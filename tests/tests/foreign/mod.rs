//! Other libraries' model files, in and out.

mod continuing;
mod damage;
mod exports;
mod lightgbm;
mod xgboost_files;

use std::fs;
use std::path::{Path, PathBuf};

use hedgerow::ndarray::Array2;
use hedgerow::plugin::math::MinMax;
use hedgerow::{Dataset, Model, Output, PredictOptions, Warnings};

/// Of the larger of 1 and the expected value.
const TOLERANCE: f32 = 1e-5;

fn fixture(path: impl AsRef<Path>) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("models").join(path)
}

fn bytes_of(path: &str) -> Vec<u8> {
    fs::read(fixture(path)).unwrap()
}

fn load(path: &str) -> Model {
    Model::load(fixture(path)).unwrap()
}

/// A CSV file of numbers with no header, in which an empty cell is missing.
fn numbers(path: &str) -> Array2<f32> {
    let text = fs::read_to_string(fixture(path)).unwrap();
    let cell = |cell: &str| if cell.is_empty() { f32::NAN } else { cell.parse().unwrap() };
    let cells: Vec<f32> = text.lines().flat_map(|line| line.split(',')).map(cell).collect();
    let n_rows = text.lines().count();
    Array2::from_shape_vec((n_rows, cells.len() / n_rows), cells).unwrap()
}

fn score(model: &Model, data: &Dataset<'_>, output: Output) -> Array2<f32> {
    let options = PredictOptions::new().output(output).warnings(Warnings::silent());
    model.predict_with(data, &options).unwrap()
}

#[track_caller]
fn assert_close(actual: &Array2<f32>, expected: &Array2<f32>, what: &str) {
    assert_eq!(actual.dim(), expected.dim(), "{what}");
    for ((place, actual), expected) in actual.indexed_iter().zip(expected) {
        let is_close = (actual - expected).abs() <= TOLERANCE * expected.abs().larger(1.0);
        assert!(is_close, "{what} at {place:?}: got {actual}, expected {expected}");
    }
}

/// `bytes` with the first `old` replaced.
#[track_caller]
fn replaced(bytes: &[u8], old: impl AsRef<[u8]>, new: impl AsRef<[u8]>) -> Vec<u8> {
    let old = old.as_ref();
    let at = bytes.windows(old.len()).position(|window| window == old).unwrap();
    [&bytes[..at], new.as_ref(), &bytes[at + old.len()..]].concat()
}

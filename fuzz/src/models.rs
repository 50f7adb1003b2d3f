//! The targets for model files: load the input, score some rows, and save the model again.

use hedgerow::ndarray::Array2;
use hedgerow::tree::Tree;
use hedgerow::{Dataset, Model, PredictOptions, Warnings, threads};

/// Larger models are only loaded, since using a valid one could exceed the fuzzer's time and memory
/// limits.
const MAX_SIZE: usize = 1 << 12;
const FORMATS: [&str; 6] = ["hedgerow", "json", "ubj", "bin", "bs64", "onnx"];
const VALUES: [f32; 5] = [0.0, 1.0, f32::NAN, -2.5, 300.0];

pub(crate) fn starting_with(magic: &[u8], bytes: &[u8]) {
    if bytes.starts_with(magic) {
        exercise(bytes);
    }
}

pub(crate) fn ubjson(bytes: &[u8]) {
    if !bytes.starts_with(b"{\"") {
        starting_with(b"{", bytes);
    }
}

/// XGBoost's old binary format in every layout, as base64, and inside snapshots.
pub(crate) fn binary(bytes: &[u8]) {
    if !bytes.starts_with(b"{") {
        exercise(bytes);
    }
}

/// Panics if hedgerow does, or if it cannot read back what it wrote.
pub(crate) fn exercise(bytes: &[u8]) {
    let Ok(model) = Model::from_bytes(bytes) else { return };
    let n_features = model.schema().n_features();
    let n_nodes: usize = model.booster().trees().iter().map(Tree::n_nodes).sum();
    if n_features.max(model.n_outputs()).max(n_nodes) > MAX_SIZE {
        return;
    }
    let cell = |(row, column)| VALUES[(row + column) % VALUES.len()];
    let rows = Array2::from_shape_fn((3, n_features), cell);
    let options = PredictOptions::new().warnings(Warnings::silent());
    drop(threads::install(1, || model.predict_with(&Dataset::new(&rows)?, &options)));

    // Saving one format for each input keeps the runs quick.
    let format = FORMATS[crc32fast::hash(bytes) as usize % FORMATS.len()];
    if let Ok(saved) = model.to_bytes_as(format)
        && format != "onnx"
    {
        assert_eq!(Model::from_bytes(&saved).unwrap().schema().n_features(), n_features);
    }
}

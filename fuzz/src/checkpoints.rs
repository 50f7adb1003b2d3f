//! The target for checkpoints: resume the job that saved `tests/checkpoints/version-1.checkpoint`.

use hedgerow::ndarray::Array2;
use hedgerow::{Checkpoints, Dataset, Params, Training, Warnings};

pub(crate) fn resume(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("round-000003.checkpoint"), bytes).unwrap();
    let checkpoints = Checkpoints::in_folder(folder.path());
    if checkpoints.schema().is_none() {
        return;
    }
    let params = [
        ("booster", "dart"),
        ("rate_drop", "0.5"),
        ("max_depth", "2"),
        ("subsample", "0.8"),
        ("nthread", "1"),
    ];
    let (data, valid) = (table(0), table(5));
    let job = Training::new(&Params::from_iter(params), 5).validate_on("valid", &valid);
    let job = job.early_stopping(5).checkpoints(checkpoints).warnings(Warnings::silent());
    if let Ok(trained) = job.run(&data) {
        crate::models::exercise(&trained.model.to_bytes().unwrap());
    }
}

fn table(first: usize) -> Dataset<'static> {
    let cell = |(row, column)| ((first + row) * (3 + 4 * column) % 11) as f32;
    let x = Array2::from_shape_fn((40, 2), cell);
    let labels: Vec<f32> = x.rows().into_iter().map(|row| row[0] * row[1]).collect();
    Dataset::new(x).unwrap().with_labels(labels).unwrap()
}

//! Seeded tables, shaped like the `dense` and `wide` workloads of `bench/workloads.py`.

use hedgerow::ndarray::{Array2, ArrayView1};
use hedgerow::{Dataset, Error, Params, Result};
use hedgerow_core::random::RandomKey;
use rayon::prelude::*;

pub(crate) struct Workload {
    pub(crate) name: &'static str,
    pub(crate) n_rows: usize,
    pub(crate) n_columns: usize,
    missing_share: f64,
    is_binary: bool,
    max_depth: usize,
}

pub(crate) const DENSE: Workload = Workload {
    name: "dense",
    n_rows: 10_000_000,
    n_columns: 28,
    missing_share: 0.0,
    is_binary: true,
    max_depth: 8,
};

pub(crate) const WORKLOADS: [Workload; 2] = [
    DENSE,
    Workload {
        name: "wide",
        n_rows: 100_000,
        n_columns: 500,
        missing_share: 0.05,
        is_binary: false,
        max_depth: 6,
    },
];

impl Workload {
    pub(crate) fn params(&self) -> Params {
        let objective = if self.is_binary { "binary:logistic" } else { "reg:squarederror" };
        let params = Params::new().set("objective", objective).set("max_depth", self.max_depth);
        params.set("eta", 0.1).set("disable_default_eval_metric", true)
    }

    pub(crate) fn data(&self, n_rows: usize) -> Result<Dataset<'static>> {
        let key = RandomKey::new(0);
        let (values, missing) = (key.named("values"), key.named("gaps"));
        let value = |idx: u64| match missing.uniform(idx) < self.missing_share {
            true => f32::NAN,
            false => 4.0 * values.uniform(idx) as f32 - 2.0,
        };
        let cells: Vec<f32> =
            (0..n_rows * self.n_columns).into_par_iter().map(|idx| value(idx as u64)).collect();
        let features =
            Array2::from_shape_vec((n_rows, self.n_columns), cells).map_err(Error::other)?;
        let label = |row: usize| {
            let noisy = signal(features.row(row)) + 8.0 * (key.uniform(row as u64) as f32 - 0.5);
            if self.is_binary { f32::from(noisy > 0.0) } else { noisy }
        };
        let labels: Vec<f32> = (0..n_rows).into_par_iter().map(label).collect();
        Dataset::new(features)?.with_labels(labels)
    }
}

/// A sum of smooth interactions of pairs of columns.
fn signal(row: ArrayView1<'_, f32>) -> f32 {
    let term = |idx: usize| {
        let [a, b] = [11 * idx, 5 * idx + 1].map(|column| row[column % row.len()]);
        a / (1.0 + a.abs()) * (1.0 - b * b / 2.0)
    };
    (0..28).map(term).filter(|term| !term.is_nan()).sum()
}

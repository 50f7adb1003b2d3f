//! Reads the files that `golden/record.py` writes.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Params, Result, SparseMatrix};
use serde::Deserialize;
use serde::de::DeserializeOwned;

/// A training job, and what XGBoost made of it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Case {
    pub(super) job: Job,
    #[serde(default)]
    pub(super) base_score: Vec<f32>,
    #[serde(default)]
    pub(super) node_counts: Vec<usize>,
    /// Each metric on the validation rows, after each round. For a job with seeds, its last value
    /// under each, and the other answers are empty.
    pub(super) history: BTreeMap<String, Vec<f64>>,
    /// For the training rows, one after another.
    #[serde(default)]
    pub(super) predictions: Vec<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Job {
    table: String,
    params: BTreeMap<String, String>,
    labels: Vec<String>,
    weight: Option<String>,
    base_margin: Vec<String>,
    metrics: Vec<String>,
    pub(super) rounds: usize,
    query: Option<String>,
    bounds: Option<[String; 2]>,
    #[serde(default)]
    pub(super) seeds: usize,
    /// If given, the model then goes through a job on the validation rows with these changes.
    pub(super) revision: Option<BTreeMap<String, String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    /// The rows after these are for validation.
    n_train: usize,
    n_features: usize,
    categorical: Vec<usize>,
    features: Features,
    /// A null is an open upper bound.
    columns: BTreeMap<String, Vec<Option<f32>>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Features {
    Dense(Vec<Option<f32>>),
    Sparse(Vec<(Vec<u32>, Vec<f32>)>),
}

/// The name of every file of answers.
pub(super) fn families() -> Vec<String> {
    let paths = folder("answers").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut names: Vec<_> =
        paths.map(|path| path.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    names.sort();
    names
}

/// The cases of one family, by name.
pub(super) fn cases(family: &str) -> BTreeMap<String, Case> {
    read("answers", family)
}

impl Job {
    pub(super) fn params(&self) -> Params {
        let mut params: Params = self.params.iter().collect();
        params.extend(self.metrics.iter().map(|metric| ("eval_metric", metric)));
        params
    }

    /// The training rows and the validation rows.
    pub(super) fn datasets(&self) -> Result<[Dataset<'static>; 2]> {
        let table: Table = read("tables", &self.table);
        let n_rows = table.columns.values().next().unwrap().len();
        Ok([self.rows(&table, 0..table.n_train)?, self.rows(&table, table.n_train..n_rows)?])
    }

    fn rows(&self, table: &Table, rows: Range<usize>) -> Result<Dataset<'static>> {
        let column = |name: &String| -> Vec<f32> {
            let values = table.columns[name][rows.clone()].iter();
            values.map(|value| value.unwrap_or(f32::INFINITY)).collect()
        };
        let stack = |names: &[String]| {
            let columns: Vec<_> = names.iter().map(column).collect();
            Array2::from_shape_fn((rows.len(), names.len()), |(row, idx)| columns[idx][row])
        };
        let mut data = table.features(rows.clone())?;
        if !self.labels.is_empty() {
            data = data.with_label_columns(stack(&self.labels).view())?;
        }
        if let Some(name) = &self.query {
            data = data.with_query_ids(column(name).into_iter().map(f32::to_bits))?;
        }
        if let Some([lower, upper]) = &self.bounds {
            data = data.with_time_bounds(column(lower), column(upper))?;
        }
        for &feature_idx in &table.categorical {
            data = data.with_categories(feature_idx, Categories::Codes)?;
        }
        if let Some(name) = &self.weight {
            data = data.with_weights(column(name))?;
        }
        if !self.base_margin.is_empty() {
            data = data.with_base_margin(stack(&self.base_margin).view())?;
        }
        Ok(data)
    }
}

impl Table {
    fn features(&self, rows: Range<usize>) -> Result<Dataset<'static>> {
        let width = self.n_features;
        match &self.features {
            Features::Dense(values) => {
                let values = &values[rows.start * width..];
                let value =
                    |(row, idx): (usize, usize)| values[row * width + idx].unwrap_or(f32::NAN);
                Dataset::new(Array2::from_shape_fn((rows.len(), width), value))
            }
            Features::Sparse(all_rows) => {
                let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
                for (row_indices, row_values) in &all_rows[rows] {
                    indices.extend(row_indices);
                    values.extend(row_values);
                    row_starts.push(values.len());
                }
                Dataset::new(SparseMatrix::new(width, row_starts, indices, values)?)
            }
        }
    }
}

/// Cargo runs tests in their package's folder.
fn folder(name: &str) -> PathBuf {
    Path::new("golden").join(name)
}

fn read<T: DeserializeOwned>(folder_name: &str, name: &str) -> T {
    let bytes = std::fs::read(folder(folder_name).join(format!("{name}.json"))).unwrap();
    serde_json::from_slice(&bytes).unwrap()
}

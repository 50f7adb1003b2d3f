//! The model and the data that every part of an analysis reads.

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Model, Output, PredictOptions, Result, Warnings};
use hedgerow_core::data::Targets;

/// A model and the data to analyse it on.
#[derive(Clone, Copy)]
pub(super) struct AnalysisInput<'a> {
    pub(super) model: &'a Model,
    pub(super) data: &'a Dataset<'a>,
    /// The data's targets, with classes numbered as the model's are.
    pub(super) targets: &'a Targets,
    pub(super) options: &'a PredictOptions,
    pub(super) warnings: &'a Warnings,
}

impl AnalysisInput<'_> {
    pub(super) fn predict(&self, output: Output) -> Result<Array2<f32>> {
        self.model.predict_with(self.data, &self.options.clone().output(output))
    }

    pub(super) fn weight(&self, row: usize) -> f64 {
        self.data.targets().weight(row)
    }

    /// The rows whose weight is not 0.
    pub(super) fn counted_rows(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.data.n_rows()).filter(|&row| self.weight(row) > 0.0)
    }

    /// The prediction options with warnings silenced, for work that would only repeat them.
    pub(super) fn quiet_options(&self) -> PredictOptions {
        self.options.clone().warnings(Warnings::silent())
    }

    /// Sorts the rows by `key`, and splits them into up to `n_parts` groups of about equal weight.
    /// Rows with the same key stay together.
    pub(super) fn quantile_groups(
        &self,
        n_parts: usize,
        key: impl Fn(usize) -> f32,
    ) -> Vec<Vec<usize>> {
        let mut rows: Vec<usize> = self.counted_rows().collect();
        rows.sort_by(|&a, &b| key(a).total_cmp(&key(b)));
        let weight_of = |rows: &[usize]| rows.iter().map(|&row| self.weight(row)).sum::<f64>();
        let (total, mut before) = (weight_of(&rows), 0.0);
        let mut parts = vec![Vec::new(); n_parts];
        for tied in rows.chunk_by(|&a, &b| key(a) == key(b)) {
            let middle = (before + weight_of(tied) / 2.0) / total;
            parts[((middle * n_parts as f64) as usize).min(n_parts - 1)].extend(tied);
            before += weight_of(tied);
        }
        parts.retain(|part| !part.is_empty());
        parts
    }

    /// One column of labels, with classes numbered as the model's are.
    pub(super) fn labels(&self, label_idx: usize) -> Vec<f32> {
        self.targets.labels().plane(label_idx).to_vec()
    }

    /// The total weight of each class's rows.
    pub(super) fn class_weights(&self) -> Vec<f64> {
        let mut weights = vec![0.0; self.model.n_outputs()];
        for (row, label) in self.labels(0).into_iter().enumerate() {
            if let Some(weight) = weights.get_mut(label as usize) {
                *weight += self.weight(row);
            }
        }
        weights
    }
}

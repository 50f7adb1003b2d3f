//! Some of a dataset's rows, as a dataset of their own.

use std::sync::Arc;

use ndarray::Axis;

use super::targets::RowNames;
use super::{Dataset, Features, SparseMatrix, Store, Targets};
use crate::random::RandomKey;
use crate::{Error, Planes, Result};

impl Dataset<'_> {
    /// Splits the rows at random into those to train on and a `fraction` that is held out.
    ///
    /// The split depends on the seed and the number of rows alone. Each part keeps the rows' order.
    pub fn hold_out(&self, fraction: f64, seed: u64) -> Result<[Dataset<'static>; 2]> {
        let n_rows = self.n_rows();
        let n_held = (fraction * n_rows as f64).round() as usize;
        if n_held == 0 || n_held >= n_rows {
            return Err(Error::data(format!(
                "cannot hold out {fraction} of {n_rows} rows; each part needs at least one"
            )));
        }
        // A stream never repeats a draw, so exactly `n_held` are below the cut.
        let key = RandomKey::new(seed).named("holdout");
        let mut draws: Vec<u64> = (0..n_rows as u64).map(|row| key.bits(row)).collect();
        let cut = *draws.select_nth_unstable(n_held).1;
        let (held, kept) = (0..n_rows).partition(|&row| key.bits(row as u64) < cut);
        Ok([self.select_rows(kept)?, self.select_rows(held)?])
    }

    /// A copy of these rows, all of which exist. Errors go on naming a row by its first place.
    fn select_rows(&self, rows: Vec<usize>) -> Result<Dataset<'static>> {
        let store = match &self.features.store {
            Store::Dense(values) => Store::Dense(values.select(Axis(0), &rows).into()),
            Store::Sparse(matrix) => Store::Sparse(sparse_rows(matrix, &rows)?),
            Store::Binned(_) => return Err(Error::data("split the data before binning it")),
        };
        let planes = |planes: &Arc<Planes<f32>>| {
            Arc::new(Planes::from_array(planes.view().select(Axis(0), &rows).view()))
        };
        let weights = |weights: &[f32]| Arc::new(rows.iter().map(|&row| weights[row]).collect());
        let all = self.targets();
        let targets = Targets {
            labels: planes(&all.labels),
            weights: all.weights().map(weights),
            base_margin: all.base_margin.as_ref().map(planes),
            row_names: Some(match all.row_names.clone() {
                Some(RowNames(name)) => RowNames(Arc::new(move |row| name(rows[row]))),
                None => RowNames(Arc::new(move |row| format!("row {}", rows[row]))),
            }),
        };
        Ok(self.with_rows(Features { store, losses: self.features.losses.clone() }, targets))
    }
}

fn sparse_rows(matrix: &SparseMatrix<'_>, rows: &[usize]) -> Result<SparseMatrix<'static>> {
    let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for (row_indices, row_values) in rows.iter().map(|&row| matrix.row(row)) {
        indices.extend_from_slice(row_indices);
        values.extend_from_slice(row_values);
        row_starts.push(values.len());
    }
    SparseMatrix::new(matrix.n_features(), row_starts, indices, values)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_row_lands_in_one_part_with_its_own_targets() {
        let features = Array2::from_shape_fn((50, 1), |(row, _)| row as f32);
        let data = Dataset::new(features).unwrap().with_labels(0..50).unwrap();
        let data = data.with_weights(0..50).unwrap();
        let parts = data.hold_out(0.2, 7).unwrap();
        assert_eq!(parts.each_ref().map(Dataset::n_rows), [40, 10]);

        let mut seen = Vec::new();
        for part in &parts {
            let Store::Dense(values) = &part.features.store else { panic!("it was dense") };
            let labels = part.targets().labels().plane(0);
            assert_eq!(values.column(0).to_vec(), labels);
            assert_eq!(part.targets().weights().unwrap(), labels);
            let error = part.targets().row_error(3, "odd").to_string();
            assert_eq!(error, format!("row {}: odd", labels[3]));
            seen.extend(labels.iter().map(|&label| label as usize));
        }
        seen.sort_unstable();
        assert!(seen.into_iter().eq(0..50));
        assert!(data.hold_out(0.001, 7).is_err());
    }
}

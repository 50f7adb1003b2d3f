//! Concatenates the rows of several datasets in one process.

use std::sync::Arc;

use hedgerow_support::offsets::starts;
use ndarray::{Array2, ArrayView2, Axis};

use crate::data::dataset::Dataset;
use crate::data::features::{Features, Store};
use crate::data::summary::DatasetSummary;
use crate::matrix::{Matrix, SparseMatrix};
use crate::targets::{RowNames, Targets};
use crate::{Error, Planes, Result};

impl Dataset<'_> {
    /// A copy of the rows of `parts`, one after another. They are merged as [`join`](Self::join)
    /// merges workers' shares, and the result is sparse if any of them is.
    pub fn concatenate(parts: &[Self]) -> Result<Dataset<'static>> {
        let mut with_rows = parts.iter().filter(|part| part.n_rows() > 0);
        let Some(first) = with_rows.next() else {
            return Dataset::new(Array2::<f32>::zeros((0, 0)));
        };
        let mut merged = DatasetSummary::of(first);
        for summary in with_rows.map(DatasetSummary::of) {
            if let Some(what) = merged.difference(&summary) {
                return Err(Error::data(format!("the tables to be pooled differ in {what}")));
            }
            merged.include(summary);
        }
        let parts = parts.iter().filter(|part| part.n_rows() > 0);
        let parts = parts.map(|part| part.recoded(&merged.schema)).collect::<Result<Vec<_>>>()?;
        let store = stacked_store(&parts, merged.schema.n_features())?;
        let precision_losses =
            parts.iter().flat_map(|part| part.features.precision_losses.clone()).collect();
        let mut data = Dataset::new(Features { store, precision_losses })?;
        data.targets = stacked_targets(parts.into_iter().map(|part| part.targets).collect())?;
        data.schema = Arc::new(merged.schema);
        data.feature_weights = merged.feature_weights.map(Arc::new);
        Ok(data)
    }
}

fn stacked_store(parts: &[Dataset<'_>], n_features: usize) -> Result<Store<'static>> {
    let dense = parts.iter().map(|part| match part.store() {
        Store::Memory(Matrix::Dense(values)) => Some(values.view()),
        _ => None,
    });
    if let Some(views) = dense.collect::<Option<Vec<_>>>() {
        return Ok(Store::Memory(Matrix::Dense(stacked(&views)?.into())));
    }
    let (mut row_starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
    for part in parts {
        for row in 0..part.n_rows() {
            match part.store() {
                Store::Memory(Matrix::Sparse(matrix)) => {
                    indices.extend(matrix.row(row).0);
                    values.extend(matrix.row(row).1);
                }
                Store::Memory(Matrix::Dense(cells)) => {
                    indices.extend(0..cells.ncols() as u32);
                    values.extend(cells.row(row));
                }
                _ => return Err(Error::data("binned or paged tables cannot be pooled")),
            }
            row_starts.push(values.len());
        }
    }
    Ok(Store::Memory(Matrix::Sparse(SparseMatrix::new(n_features, row_starts, indices, values)?)))
}

/// Concatenates `parts`, which all have the same kinds of target.
fn stacked_targets(parts: Vec<Targets>) -> Result<Targets> {
    let planes =
        |views: Vec<_>| Ok::<_, Error>(Arc::new(Planes::from_array(stacked(&views)?.view())));
    let starts = starts(parts.iter().map(Targets::n_rows));
    let group_ends = |(part, &start): (&Targets, &usize)| {
        Some(part.groups()?.map(|rows| start + rows.end).collect::<Vec<_>>())
    };
    let group_ends: Option<Vec<_>> = parts.iter().zip(&starts).map(group_ends).collect();
    let weights: Option<Vec<_>> = parts.iter().map(Targets::weights).collect();
    let bounds: Option<Vec<_>> = parts.iter().map(Targets::time_bounds).collect();
    let margins = parts.iter().map(|part| Some(part.base_margin()?.view()));
    let names: Vec<_> = parts.iter().map(|part| part.row_names.clone()).collect();
    let name = move |row: usize| {
        let idx = starts.partition_point(|&start| start <= row).min(names.len()) - 1;
        match &names[idx] {
            Some(RowNames(name)) => name(row - starts[idx]),
            None => format!("row {row}"),
        }
    };
    Ok(Targets {
        labels: planes(parts.iter().map(|part| part.labels().view()).collect())?,
        weights: weights.map(|all| Arc::new(all.concat().into())),
        base_margin: margins.collect::<Option<_>>().map(planes).transpose()?,
        group_starts: group_ends.map(|all| Arc::new([vec![0], all.concat()].concat())),
        time_bounds: bounds.map(|all| Arc::new(all.concat().into())),
        row_names: Some(RowNames(Arc::new(name))),
        ..Targets::unlabelled(0)?
    })
}

fn stacked(views: &[ArrayView2<'_, f32>]) -> Result<Array2<f32>> {
    ndarray::concatenate(Axis(0), views).map_err(Error::other)
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn dense_and_sparse_rows_keep_their_targets_and_names() {
        let dense = Dataset::new(array![[1.0f32, 2.0], [3.0, 4.0]]).unwrap();
        let dense = dense.with_text_labels(["yew", "yew"]).unwrap().with_group_sizes([2]).unwrap();
        let sparse = Dataset::new(SparseMatrix::new(1, vec![0, 1], vec![0], vec![5.0]).unwrap());
        let sparse = sparse.unwrap().with_row_names(|row| format!("line {}", row + 1));
        let sparse = sparse.with_text_labels(["ash"]).unwrap().with_group_sizes([1]).unwrap();

        let pooled = Dataset::concatenate(&[dense.clone(), sparse]).unwrap();
        let Store::Memory(Matrix::Sparse(matrix)) = pooled.store() else {
            panic!("a part was sparse")
        };
        assert_eq!(
            [matrix.row(1), matrix.row(2)],
            [(&[0, 1][..], &[3.0, 4.0][..]), (&[0], &[5.0])]
        );
        assert_eq!(pooled.targets().labels().plane(0), [1.0, 1.0, 0.0]);
        assert!(pooled.targets().groups().unwrap().eq([0..2, 2..3]));
        assert_eq!(pooled.targets().row_error(2, "odd").to_string(), "line 1: odd");

        let weighted = dense.clone().with_weights([1, 1]).unwrap();
        let refusal = Dataset::concatenate(&[dense, weighted]).unwrap_err().to_string();
        assert!(refusal.contains("whether the rows have weights"), "{refusal}");
    }
}

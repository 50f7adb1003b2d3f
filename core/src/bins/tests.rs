//! Tests of binning: the cuts, and that the form of the input does not change them.

use hedgerow_support::limits;
use ndarray::{Array2, ShapeBuilder, array};

use super::*;
use crate::Dataset;
use crate::data::{Categories, SparseMatrix};
use crate::random::RandomKey;

fn thresholds(column: &Column) -> Vec<f32> {
    (1..=column.n_bins()).filter_map(|n_bins| column.threshold(n_bins)).collect()
}

fn codes(bins: &BinMatrix) -> Array2<u32> {
    let missing = |(_, column_idx): (usize, usize)| bins.columns[column_idx].n_bins() as u32;
    let mut all = Array2::from_shape_fn((bins.n_rows, bins.columns.len()), missing);
    for ((row, column_idx), code) in all.indexed_iter_mut() {
        match &bins.layout {
            Layout::Dense(dense) => *code = dense.column(column_idx).get(row),
            Layout::Sparse(sparse) => {
                let (rows, codes) = sparse.column(column_idx);
                let cells = bins.cells(column_idx..column_idx + 1);
                let by_row = sparse.row(row).iter().find(|&&cell| cells.contains(&(cell as usize)));
                let by_row = by_row.map_or(*code, |&cell| cell - cells.start as u32);
                *code = rows.binary_search(&(row as u32)).map_or(*code, |idx| codes[idx]);
                assert_eq!(by_row, *code);
            }
        }
    }
    all
}

fn to_sparse(values: &Array2<f32>) -> SparseMatrix<'static> {
    // The first column keeps its NaNs as stored entries.
    SparseMatrix::from_dense(values.view(), |idx, value| idx == 0 || !value.is_nan()).unwrap()
}

#[test]
fn few_distinct_values_get_xgboost_cuts() {
    let values = array![[8.0f32], [1.0], [4.0], [f32::NAN], [2.0], [4.0]];
    let bins = Dataset::new(&values).unwrap().bins(4).unwrap();
    assert_eq!(thresholds(&bins.columns[0]), [2.0, 4.0, 8.0, 8.0 + (8.0 + 1e-5)]);
    assert_eq!(codes(&bins).column(0).to_vec(), [3, 0, 2, 4, 1, 2]);
}

#[test]
fn infinities_are_extremes_and_zeros_are_one_value() {
    let values = array![[f32::INFINITY], [-0.0], [0.0], [f32::NEG_INFINITY]];
    let bins = Dataset::new(&values).unwrap().bins(256).unwrap();
    assert_eq!(thresholds(&bins.columns[0]), [0.0, f32::INFINITY]);
    assert_eq!(codes(&bins).column(0).to_vec(), [2, 1, 1, 0]);
}

#[test]
fn rows_of_zero_weight_do_not_count() {
    let values = array![[1.0f32, f32::NAN], [5.0, 7.0], [2.0, f32::NAN]];
    let bins = Dataset::new(&values).unwrap().with_weights([1, 0, 1]).unwrap().bins(256).unwrap();
    assert_eq!(bins.columns.len(), 1);
    assert_eq!(thresholds(&bins.columns[0]), [2.0, 2.0 + (2.0 + 1e-5)]);
}

#[test]
fn every_form_of_input_gives_the_same_bins() {
    let key = RandomKey::new(5);
    for (n_rows, n_features, density, max_bin) in
        [(70_001, 3, 0.9, 256), (9_000, 19, 0.05, 64), (3_003, 4, 1.0, 1000)]
    {
        let value = |(row, feature_idx): (usize, usize)| {
            let key = key.child(feature_idx as u64);
            let n_distinct = [100_000, 7, 200, 300][feature_idx % 4];
            let is_present = key.child(0).uniform(row as u64) < density;
            if is_present { key.below(row as u64, n_distinct) as f32 - 3.0 } else { f32::NAN }
        };
        let by_rows = Array2::from_shape_fn((n_rows, n_features), value);
        let by_columns = Array2::from_shape_fn((n_rows, n_features).f(), value);
        let expected = Dataset::new(&by_rows).unwrap().bins(max_bin).unwrap();
        let plain = |(row, idx): (usize, usize)| expected.columns[idx].code(by_rows[[row, idx]]);
        let plain = Array2::from_shape_fn(by_rows.dim(), plain);
        for data in
            [Dataset::new(&by_rows), Dataset::new(&by_columns), Dataset::new(to_sparse(&by_rows))]
        {
            let bins = data.unwrap().bins(max_bin).unwrap();
            assert_eq!(bins.columns, expected.columns);
            assert_eq!(codes(&bins), plain);
            assert!(bins.columns.iter().all(|column| column.n_bins() <= max_bin));
        }
    }
}

#[test]
fn sampled_cuts_give_even_bins() {
    let values = Array2::from_shape_fn((200_000, 1), |(row, _)| (row as f32).powi(2));
    let bins = Dataset::new(&values).unwrap().bins(16).unwrap();
    let mut counts = [0; 16];
    codes(&bins).iter().for_each(|&code| counts[code as usize] += 1);
    assert!(counts.iter().all(|count| (11_500..13_500).contains(count)), "{counts:?}");
}

#[test]
fn a_bad_category_code_is_refused_by_row_and_column() {
    for code in [-1.0f32, 0.5, 2e7] {
        let data = Dataset::new(array![[0.0], [code]]).unwrap();
        let error = data.with_categories(0, Categories::Codes).unwrap().bins(256).unwrap_err();
        assert!(error.to_string().starts_with("row 1: column 0 is categorical"), "{error}");
    }
}

#[test]
fn memory_follows_the_stored_values() {
    let last = limits::MAX_FEATURES as u32 - 1;
    let matrix =
        SparseMatrix::new(limits::MAX_FEATURES, vec![0, 1, 2], vec![3, last], vec![1.0; 2]);
    let bins = Dataset::new(matrix.unwrap()).unwrap().bins(256).unwrap();
    assert_eq!(bins.columns.iter().map(Column::feature_idx).collect::<Vec<_>>(), [3, last]);
}

//! Very wide tables, and what cannot be explained.

use hedgerow::ndarray::array;
use hedgerow::{Dataset, Model, Output, PredictOptions, Schema, SparseMatrix};

use super::{KINDS, assert_add_up, below, chain, fixture, model_of};
use crate::support::{assert_refused, predict};

#[test]
fn a_wide_sparse_table_credits_only_the_features_in_use() {
    let used = [49_999, 7, 31_000];
    let model = model_of(&chain(used.map(|idx| below(idx, 0.5)), 0.3), Schema::numeric(50_000));
    let rows = SparseMatrix::new(50_000, vec![0, 2, 3], vec![7, 8, 49_999], vec![0.0, 1.0, 0.0]);
    let data = Dataset::new(rows.unwrap()).unwrap();
    assert_add_up(&model, &data, &KINDS[..2]);
    for row in predict(&model, &data, Output::Contributions).rows() {
        let credited = row.indexed_iter().filter(|(_, value)| **value != 0.0).map(|(idx, _)| idx);
        assert_eq!(credited.collect::<Vec<_>>(), [7, 31_000, 49_999, 50_000]);
    }
}

#[test]
fn an_answer_too_large_for_memory_is_refused() {
    let n_features = 1 << 26;
    let model = model_of(&chain([below(0, 0.5)], 0.5), Schema::numeric(n_features));
    let refused = |kind, n_rows: usize, parts: &[&str]| {
        let rows = SparseMatrix::new(n_features, vec![0; n_rows + 1], vec![], vec![]).unwrap();
        let options = PredictOptions::new().output(kind);
        assert_refused(model.predict_with(&Dataset::new(rows).unwrap(), &options), parts);
    };
    refused(Output::Contributions, 1 << 20, &["contributions", "281475.0 GB", "fewer rows"]);
    refused(Output::Interactions, 1, &["interactions", "GB", "contributions"]);
    refused(Output::Interactions, 1 << 20, &["interactions", "GB"]);
}

#[test]
fn a_linear_model_refuses_an_infinite_feature() {
    let model = Model::load(fixture("models/xgboost/3.4.1/gblinear.json")).unwrap();
    let data = Dataset::new(array![[0.0; 6], [f32::INFINITY; 6]]).unwrap();
    let options = PredictOptions::new().output(Output::Contributions);
    assert_refused(model.predict_with(&data, &options), &["row 1", "infinite"]);
}

//! Markers of a missing value, dense zeros for a model of sparse rows, and indices from 1.

use hedgerow::ndarray::{Array2, array, s};
use hedgerow::{Dataset, Model, Output, Pager, Paging, PredictOptions, SparseMatrix};
use hedgerow_core::on_threads;

use super::{EXACT, answers, assert_near, continued, kinds, reloaded};
use crate::support::{Table, assert_refused, column, predict, to_csr, train};

const OUTPUTS: [Output; 3] = [Output::Value, Output::Leaf, Output::Contributions];

fn one_row(model: &Model, row: &[f32]) -> hedgerow::Result<f32> {
    let predictor = model.row_predictor(&PredictOptions::new())?;
    Ok(predictor.predict(row, &mut vec![0.0; predictor.buffer_len()])?[0])
}

fn with_nan_as(marker: f32, features: &Array2<f32>) -> Array2<f32> {
    features.mapv(|value| if value.is_nan() { marker } else { value })
}

fn without_zeros(features: &Array2<f32>) -> Dataset<'static> {
    Dataset::new(SparseMatrix::from_dense(features.view(), |_, x| x != 0.0).unwrap()).unwrap()
}

#[test]
fn a_marker_is_missing_in_every_form_of_input() {
    let table = Table::mixed(600, 1).strip(0..8);
    let (plain, marked) = (table.dense("reg:squarederror"), with_nan_as(-999.9, &table.features));
    let data = Dataset::new(&marked).unwrap().with_missing(["-999.9", "unknown"]).unwrap();
    let model = reloaded(&train("", &data.with_labels(&table.signal).unwrap(), 5));
    assert_eq!(model.schema().missing(), ["-999.9", "unknown"]);
    let reference = train("", &plain, 5);
    let by_column = marked.t().as_standard_layout().into_owned().reversed_axes();
    let forms = [Dataset::new(&marked), Dataset::new(&by_column), Dataset::new(to_csr(&marked))];
    for (form, output) in forms.iter().flat_map(|form| OUTPUTS.map(|output| (form, output))) {
        assert!(
            predict(&model, form.as_ref().unwrap(), output) == predict(&reference, &plain, output)
        );
    }
    let expected = answers(&reference, &plain).0;
    assert_eq!(
        answers(&model, &Dataset::new(marked.slice(s![..20, ..])).unwrap()).0,
        expected[..20]
    );
    for (row, &expected) in marked.rows().into_iter().zip(&expected).take(20) {
        assert_eq!(one_row(&model, &row.to_vec()).unwrap(), expected);
    }
    let unmarked = Dataset::new(&marked).unwrap().with_labels(&table.signal).unwrap();
    let further = continued(&model, "", &unmarked, 2).unwrap();
    assert_eq!(answers(&further, &plain).0, answers(&train("", &plain, 7), &plain).0);
}

#[test]
fn a_marker_is_not_mistaken_for_the_code_of_a_named_level() {
    let data =
        kinds(&["ash", "oak"], [0, 1]).with_missing([0]).unwrap().with_labels([1, 2]).unwrap();
    let model = train(EXACT, &data, 1);
    for n_rows in [2, 100] {
        let given = kinds(&["oak", "ash", "0"], (0..n_rows).map(|row| row % 3));
        let (values, warnings) = answers(&model, &given);
        assert_near(&values[..2], &[2.0, 1.0]);
        assert!(warnings.is_empty(), "a marker is missing, not unseen: {warnings:?}");
    }
}

#[test]
fn a_model_of_sparse_rows_reads_a_dense_zero_as_absent() {
    let table = Table::mostly_missing(600, 2).strip(0..10);
    let (sparse, zeros) = (table.sparse("reg:squarederror"), with_nan_as(0.0, &table.features));
    let model = reloaded(&train("", &sparse, 5));
    let dense = Dataset::new(&zeros).unwrap();
    assert!(
        OUTPUTS.iter().all(|&kind| predict(&model, &dense, kind) == predict(&model, &sparse, kind))
    );
    let row = zeros.row(0).to_vec();
    assert_eq!(one_row(&model, &row).unwrap(), answers(&model, &sparse).0[0]);

    let binned = train("", &sparse.to_binned(256, 1).unwrap(), 5);
    assert!(binned.to_bytes().unwrap() == model.to_bytes().unwrap());
    let further = continued(&model, "", &dense.with_labels(&table.signal).unwrap(), 2).unwrap();
    assert!(further.to_bytes().unwrap() == train("", &sparse, 7).to_bytes().unwrap());
}

#[test]
fn one_stored_zero_on_any_worker_or_page_makes_zero_a_value() {
    for last in [0.0, 3.0] {
        let parts = || {
            let parts =
                [without_zeros(&column([1.0, 0.0])), Dataset::new(column([2.0, last])).unwrap()];
            parts.map(|part| part.with_labels([1, 2]).unwrap())
        };
        let whole = train("", &Dataset::concatenate(&parts()).unwrap(), 1);
        assert_eq!(whole.schema().zero_is_absent(), last != 0.0);
        let mut pager = Pager::new(Paging::new(100_000_000)).unwrap();
        parts().iter().for_each(|part| pager.push(part).unwrap());
        let mut others = on_threads(2, |worker| {
            train("", &parts()[worker.rank()].clone().join(worker)?, 1).to_bytes()
        });
        others.push(train("", &pager.finish().unwrap(), 1).to_bytes());
        assert!(others.into_iter().all(|bytes| bytes.unwrap() == whole.to_bytes().unwrap()));
    }
}

#[test]
fn only_a_model_of_indices_from_one_takes_a_short_row() {
    let features = array![[0.0f32, 1.0, 5.0], [0.0, 2.0, 5.0]];
    let model = reloaded(&train(EXACT, &without_zeros(&features).with_labels([1, 2]).unwrap(), 1));
    let short = Dataset::new(features.slice(s![.., 1..])).unwrap();
    assert_near(&answers(&model, &short).0, &[1.0, 2.0]);
    assert_near(&[one_row(&model, &[2.0, 5.0]).unwrap()], &[2.0]);
    assert_refused(one_row(&model, &[2.0]), &["has 1 values", "needs 3"]);

    let dense = train(EXACT, &Dataset::new(&features).unwrap().with_labels([1, 2]).unwrap(), 1);
    assert_refused(reloaded(&dense).predict(&short), &["has 2 columns", "needs 3"]);
    assert_refused(one_row(&dense, &[2.0, 5.0]), &["has 2 values", "needs 3"]);
}

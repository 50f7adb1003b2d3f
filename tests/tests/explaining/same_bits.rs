//! Trained models of each kind: their explanations add up, and depend on the row alone.

use std::process::Command;

use hedgerow::ndarray::{Array2, Axis, s};
use hedgerow::{Dataset, Model, Output, PredictOptions};
use hedgerow_support::simd;

use super::{KINDS, assert_add_up, assert_close};
use crate::support::{Table, predict, to_csr, train};

/// Set for a child process: the file in which it is to leave its values.
const CHILD_FILE: &str = "HEDGEROW_TEST_CHILD_FILE";

/// A model of each kind, and some rows for them: more than two blocks, and not a whole number.
fn models() -> (Vec<Model>, Array2<f32>) {
    let table = Table::mixed(600, 3);
    let settings = [
        ("reg:squarederror", "grow_policy=lossguide max_depth=30 max_leaves=100"),
        ("binary:logistic", "booster=dart rate_drop=0.5 max_depth=4"),
        ("multi:softprob", "num_class=3 num_parallel_tree=2 subsample=0.7 max_depth=3"),
        ("multi:softprob", "num_class=3 multi_strategy=multi_output_tree max_depth=4"),
        ("reg:squarederror", "gamma=1e9"),
    ];
    let trained = |(objective, pairs)| {
        train(&format!("objective={objective} {pairs}"), &table.dense(objective), 3)
    };
    let mut models = Vec::from(settings.map(trained));
    let numbers = Dataset::new(&table.features).unwrap().with_labels(&table.signal).unwrap();
    models.push(train("booster=gblinear", &numbers, 3));
    (models, table.features.slice(s![..141, ..]).to_owned())
}

fn bits(values: &Array2<f32>) -> Array2<u32> {
    values.mapv(f32::to_bits)
}

#[test]
fn every_kind_of_model_adds_up_to_its_margin_from_any_start() {
    let (models, rows) = models();
    for model in &models {
        assert_add_up(model, &Dataset::new(&rows).unwrap(), &KINDS);
        let shape = (rows.nrows(), model.n_outputs());
        let starts = Array2::from_shape_fn(shape, |(row, output)| (row % 5 + output) as f32);
        let data = Dataset::new(&rows).unwrap().with_base_margin(starts.view()).unwrap();
        assert_add_up(model, &data, &KINDS);
    }
}

#[test]
fn a_range_of_rounds_is_explained_as_a_model_of_those_rounds_is() {
    let (models, rows) = models();
    let data = Dataset::new(rows.slice(s![..5, ..])).unwrap();
    for model in models.iter().filter(|model| model.booster().has_separate_rounds()) {
        for kind in KINDS {
            let of = |rounds| {
                model
                    .predict_with(&data, &PredictOptions::new().output(kind).rounds(rounds))
                    .unwrap()
            };
            assert_eq!(of(1..3), predict(&model.slice(1..3, 1).unwrap(), &data, kind));
            let starts = PredictOptions::new().output(Output::Margin).rounds(1..1);
            let starts = model.predict_with(&data, &starts).unwrap();
            let n_values = of(1..1).ncols() / model.n_outputs();
            let only_bias = |&start: &f32| [vec![0.0; n_values - 1], vec![start]].concat();
            let expected: Vec<f32> = starts.iter().flat_map(only_bias).collect();
            assert_close(&of(1..1), &expected, 0.0, "no rounds");
        }
    }
}

#[test]
fn threads_batches_and_the_form_of_the_input_change_no_bit() {
    let (models, rows) = models();
    for (model, kind) in models.iter().flat_map(|model| KINDS.map(|kind| (model, kind))) {
        let explain = |data: Dataset<'_>, n_threads| {
            let options = PredictOptions::new().output(kind).threads(n_threads);
            bits(&model.predict_with(&data, &options).unwrap())
        };
        let expected = explain(Dataset::new(&rows).unwrap(), 1);
        assert!(explain(Dataset::new(to_csr(&rows)).unwrap(), 3) == expected, "{kind:?} of CSR");
        for batch in [0..0, 7..8, 100..111, 50..90] {
            let data = Dataset::new(rows.slice_axis(Axis(0), batch.clone().into())).unwrap();
            let expected = expected.slice_axis(Axis(0), batch.clone().into());
            assert!(explain(data, 2) == expected, "{kind:?} of rows {batch:?}");
        }
    }
}

#[test]
fn the_instruction_set_changes_no_bit() {
    let (models, rows) = models();
    let data = Dataset::new(rows).unwrap();
    let all = models.iter().flat_map(|model| KINDS.map(|kind| predict(model, &data, kind)));
    let bytes: Vec<u8> = all.flatten().flat_map(f32::to_le_bytes).collect();
    // The instruction set is chosen once for each process, so this test runs again in a child.
    if let Some(path) = std::env::var_os(CHILD_FILE) {
        assert!(simd::is_scalar());
        return std::fs::write(path, bytes).unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "explaining::same_bits::the_instruction_set_changes_no_bit"])
        .env("HEDGEROW_SIMD", "scalar")
        .env(CHILD_FILE, file.path())
        .output()
        .unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));
    assert!(std::fs::read(file.path()).unwrap() == bytes);
}

//! A model is a function of the rows, the parameters and the seed. Threads, the instruction set,
//! the form of the input and interruptions leave no trace in its bytes.

use std::path::Path;
use std::process::Command;

use hedgerow::ndarray::{Array2, ShapeBuilder};
use hedgerow::{Dataset, Model, Training};
use hedgerow_support::simd;

use crate::support::{Table, params, train, without_zero_rule};

const SAMPLING: &str =
    "subsample=0.8 colsample_bytree=0.9 colsample_bylevel=0.9 colsample_bynode=0.9 seed=5";
const POLICIES: [&str; 2] = ["max_depth=7", "grow_policy=lossguide max_depth=0 max_leaves=40"];
const PRECISIONS: [&str; 3] = ["wide", "narrow", "auto"];
/// Enough for `auto` to choose narrow gradients, and for narrow cells to be flushed.
const N_ROWS: usize = 24_000;
/// Set for a child process: the folder in which it is to leave its models.
const CHILD_FOLDER: &str = "HEDGEROW_TEST_CHILD_FOLDER";

fn bytes(pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Vec<u8> {
    train(pairs, data, n_rounds).to_bytes().unwrap()
}

/// Trains with sampling, under each policy and precision, on 1, 2 and 7 threads and without SIMD.
///
/// The instruction set is chosen once for each process, so the test named `test`, which must be the
/// caller, is run again in a child.
fn check_reproducible(test: &str, objective: &str, data: impl Fn() -> Dataset<'static>) {
    let settings = POLICIES.iter().flat_map(|policy| {
        PRECISIONS
            .map(|p| format!("objective={objective} {SAMPLING} {policy} gradient_precision={p}"))
    });
    let settings: Vec<String> = settings.collect();
    let models = |n_threads: usize| -> Vec<Vec<u8>> {
        // Made afresh, since a dataset keeps its bins and binning is under test too.
        let data = data();
        settings
            .iter()
            .map(|pairs| bytes(&format!("{pairs} nthread={n_threads}"), &data, 3))
            .collect()
    };
    if let Some(folder) = std::env::var_os(CHILD_FOLDER) {
        assert!(simd::is_scalar());
        for (idx, model) in models(2).iter().enumerate() {
            std::fs::write(Path::new(&folder).join(idx.to_string()), model).unwrap();
        }
        return;
    }
    let expected = models(1);
    assert!(expected[0] != expected[1], "wide and narrow gradients should round differently");
    let others = [
        ("2 threads", models(2)),
        ("7 threads", models(7)),
        ("no SIMD", models_without_simd(test, settings.len())),
    ];
    for (change, models) in others {
        for ((model, expected), pairs) in models.iter().zip(&expected).zip(&settings) {
            assert!(model == expected, "{change} changed the model of {pairs}");
        }
    }
}

fn models_without_simd(test: &str, n_models: usize) -> Vec<Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    let child = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", &format!("same_bytes::{test}")])
        .env("HEDGEROW_SIMD", "scalar")
        .env(CHILD_FOLDER, folder.path())
        .output()
        .unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stdout));
    (0..n_models).map(|idx| std::fs::read(folder.path().join(idx.to_string())).unwrap()).collect()
}

#[test]
fn dense_rows_with_weights() {
    let table = Table::mixed(N_ROWS, 1);
    let weights = || (0..N_ROWS).map(|row| (row % 7) as f32 / 3.0);
    let data = || table.dense("reg:squarederror").with_weights(weights()).unwrap();
    check_reproducible("dense_rows_with_weights", "reg:squarederror", data);
}

#[test]
fn many_dense_rows() {
    let table = Table::mixed(150_001, 2);
    check_reproducible("many_dense_rows", "binary:logistic", || table.dense("binary:logistic"));
}

#[test]
fn sparse_rows() {
    let table = Table::mostly_missing(N_ROWS, 3);
    check_reproducible("sparse_rows", "binary:logistic", || table.sparse("binary:logistic"));
}

#[test]
fn several_classes() {
    let table = Table::mixed(N_ROWS, 4);
    check_reproducible("several_classes", "multi:softprob", || table.dense("multi:softprob"));
}

#[test]
fn the_seed_matters_only_when_sampling() {
    let data = Table::mixed(500, 5).dense("reg:squarederror");
    let seed_matters = |pairs: &str| {
        bytes(&format!("{pairs} seed=1"), &data, 3) != bytes(&format!("{pairs} seed=2"), &data, 3)
    };
    assert!(!seed_matters(""));
    for name in ["subsample", "colsample_bytree", "colsample_bylevel", "colsample_bynode"] {
        assert!(seed_matters(&format!("{name}=0.5")), "{name}");
    }
}

#[test]
fn the_form_of_the_input_does_not_matter() {
    const OBJECTIVE: &str = "reg:squarederror";
    for table in [Table::mixed(3_000, 6), Table::mostly_missing(3_000, 7)] {
        let mut by_column = table.clone();
        by_column.features = Array2::zeros(table.features.dim().f());
        by_column.features.assign(&table.features);
        let forms = [
            ("a column-major array", by_column.dense(OBJECTIVE)),
            ("a CSR matrix", table.sparse(OBJECTIVE)),
            ("a binned array", table.dense(OBJECTIVE).to_binned(256, 0).unwrap()),
            ("a binned CSR matrix", table.sparse(OBJECTIVE).to_binned(256, 0).unwrap()),
        ];
        for (policy, precision) in POLICIES.into_iter().zip(["narrow", "wide"]) {
            let pairs = format!("{SAMPLING} {policy} gradient_precision={precision}");
            let model = train(&pairs, &table.dense(OBJECTIVE), 4);
            let predictions = model.predict(&table.dense(OBJECTIVE)).unwrap();
            for (form, data) in &forms {
                let own = without_zero_rule(train(&pairs, data, 4));
                assert!(own == model.to_bytes().unwrap(), "{form}, {pairs}");
                assert!(model.predict(data).unwrap() == predictions, "{form}, {pairs}");
            }
        }
    }
}

#[test]
fn stopping_to_save_and_load_does_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("halfway.hedgerow");
    let (dense, sparse) = (Table::mixed(1_000, 8), Table::mostly_missing(1_000, 9));
    for objective in ["reg:squarederror", "binary:logistic", "multi:softprob"] {
        let pairs = format!("objective={objective} subsample=0.7 colsample_bynode=0.8 max_depth=4");
        for data in [dense.dense(objective), sparse.sparse(objective)] {
            train(&pairs, &data, 10).save(&path).unwrap();
            let resumed =
                Training::new(&params(&pairs), 10).continue_from(Model::load(&path).unwrap());
            let resumed = resumed.run(&data).unwrap().model.to_bytes().unwrap();
            assert!(resumed == bytes(&pairs, &data, 20), "{objective}");
        }
    }
}

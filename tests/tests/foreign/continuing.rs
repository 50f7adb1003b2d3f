//! Training goes on from another library's model.
//!
//! `tests/peers/check_exports.py` compares the rounds with those that XGBoost adds.

use hedgerow::{Dataset, Model, Output, PredictOptions, Task, Training};

use super::{assert_close, load, numbers, score};
use crate::support::{Table, params, train};

fn continued(model: Model, pairs: &str, data: &Dataset<'_>, n_rounds: usize) -> Model {
    Training::new(&params(pairs), n_rounds).continue_from(model).run(data).unwrap().model
}

#[test]
fn a_stop_in_xgboosts_format_does_not_change_the_model() {
    for (objective, pairs) in [
        ("binary:logistic", "subsample=0.8"),
        ("multi:softprob", "multi_strategy=multi_output_tree"),
        ("multi:softprob", "num_parallel_tree=2"),
        ("reg:gamma", "booster=dart rate_drop=0.5"),
    ] {
        let pairs = format!("objective={objective} max_depth=3 {pairs}");
        let data = Table::mixed(120, 4).dense(objective);
        let halfway = Model::from_bytes(&train(&pairs, &data, 3).to_bytes_as("ubj").unwrap());
        let [resumed, whole] =
            [continued(halfway.unwrap(), &pairs, &data, 3), train(&pairs, &data, 6)];
        assert_eq!(resumed.predict(&data).unwrap(), whole.predict(&data).unwrap(), "{pairs}");
    }
}

#[test]
fn new_rounds_lower_the_loss_and_leave_the_old_ones_alone() {
    let rows = numbers("xgboost/input.csv");
    let unlabelled = Dataset::new(&rows).unwrap();
    for path in [
        "xgboost/0.47/pruned.bs64",
        "xgboost/0.47/multiclass.bin",
        "xgboost/0.47/gblinear.binf",
        "xgboost/0.90/dart.bin",
        "xgboost/1.3.3/poisson.binf",
        "xgboost/2.1.4/quantile.ubj",
        "lightgbm/binary.txt",
        "lightgbm/zero-as-missing.txt",
    ] {
        let old = load(path);
        // From classes that it is sure are wrong, a linear model's steps diverge, as XGBoost's do.
        let labels = match old.objective().task() {
            Task::Multiclass => score(&old, &unlabelled, Output::Class).column(0).to_vec(),
            _ => [0.0, 1.0].repeat(rows.nrows() / 2),
        };
        let data = unlabelled.clone().with_labels(labels).unwrap();
        let loss = |model: &Model| model.evaluate(&data, &[], &PredictOptions::new()).unwrap()[0].1;
        let new = continued(old.clone(), "", &data, 4);
        assert_eq!(new.n_rounds(), old.n_rounds() + 4, "{path}");
        assert!(loss(&new) < loss(&old), "{path}");
        if let Ok(start) = new.slice(0..old.n_rounds(), 1) {
            let margins = |model| score(model, &data, Output::Margin);
            assert_close(&margins(&start), &margins(&old), path);
        }
    }
}

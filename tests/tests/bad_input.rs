//! Bad parameters and bad data are refused, with what arrived and what would work.

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Model, Result, Training, UnknownParams, Warnings};

use crate::support::{assert_refused, assert_warned_once, column, params, train};

fn rows() -> Dataset<'static> {
    Dataset::new(column([1.0, 2.0, 3.0, 4.0])).unwrap()
}

fn labelled() -> Dataset<'static> {
    rows().with_labels([0, 1, 0, 1]).unwrap()
}

fn try_train(pairs: &str, data: &Dataset<'_>) -> Result<Model> {
    hedgerow::train(&params(pairs), data, 2)
}

fn warnings_of(job: Training<'static>) -> Vec<String> {
    let (warnings, take) = Warnings::collected();
    job.warnings(warnings).run(&labelled()).unwrap();
    take()
}

#[test]
fn a_misspelt_name_is_answered_with_the_nearest() {
    for (pairs, typed, nearest) in [
        ("max_dpeth=3", "max_dpeth", "max_depth"),
        ("objective=binary:logisitc", "logisitc", "binary:logistic"),
        ("eval_metric=rsme", "rsme", "rmse"),
        ("booster=gbtre", "gbtre", "gbtree"),
        ("tree_method=hsit", "hsit", "hist"),
    ] {
        assert_refused(try_train(pairs, &labelled()), &[typed, "closest", nearest]);
    }
}

#[test]
fn a_value_out_of_range_is_answered_with_the_range() {
    for (pair, expected) in [
        ("subsample=1.5", "at most 1"),
        ("colsample_bytree=-1", "at most 1"),
        ("eta=nan", "a number"),
        ("lambda=-1", "at least 0"),
        ("max_depth=deep", "whole number"),
        ("max_bin=1", "at least 2"),
        ("max_bin=65537", "at most 65536"),
        ("grow_policy=sideways", "lossguide"),
        ("gradient_precision=high", "wide"),
        ("scale_pos_weight=-2", "at least 0"),
    ] {
        let (name, value) = pair.split_once('=').unwrap();
        assert_refused(try_train(pair, &labelled()), &[name, value, expected]);
    }
    let refused = |pairs, parts| assert_refused(try_train(pairs, &labelled()), parts);
    refused("objective=multi:softprob num_class=70000", &["num_class", "at most 65536"]);
    refused("objective=binary:logistic base_score=2", &["base_score", "from 0 to 1"]);
    refused("base_score=1,2", &["base_score", "got 2 numbers"]);
}

#[test]
fn a_parameter_that_nothing_reads_is_a_warning() {
    let warnings = |pairs| warnings_of(Training::new(&params(pairs), 1));
    assert_warned_once(
        &warnings("objective=binary:logistic num_class=2"),
        &["num_class", "unused"],
    );
    assert!(warnings("objective=binary:logistic num_class=2 verbosity=0").is_empty());
    assert!(warnings("learning_rate=0.1 reg_lambda=2 n_jobs=1 random_state=3").is_empty());
}

#[test]
fn an_unknown_parameter_can_be_made_a_warning() {
    let job = Training::new(&params("max_dpeth=3"), 1).unknown_params(UnknownParams::Warn);
    assert_warned_once(&warnings_of(job), &["max_dpeth", "max_depth"]);
}

#[test]
fn a_value_that_no_loss_accepts_is_refused_by_row() {
    for value in [f32::NAN, f32::INFINITY] {
        let values = [0.0, 1.0, value, 1.0];
        assert_refused(rows().with_labels(values), &["row 2", "label"]);
        assert_refused(rows().with_weights(values), &["row 2", "weight"]);
        assert_refused(rows().with_base_margin(column(values).view()), &["row 2", "base margin"]);
    }
    assert_refused(rows().with_weights([1, -1, 1, 1]), &["row 1", "-1", "at least 0"]);
    assert_refused(rows().with_labels([1, 2]), &["2 labels for 4 rows"]);
}

#[test]
fn a_label_outside_the_losss_domain_is_refused_by_row() {
    for (pairs, label, expected) in [
        ("objective=binary:logistic", 2.0, "from 0 to 1"),
        ("objective=reg:logistic", -0.5, "from 0 to 1"),
        ("objective=multi:softprob", 1.5, "whole number"),
        ("objective=multi:softprob", 1e9, "from 0 to 65535"),
        ("objective=multi:softmax num_class=3", 3.0, "from 0 to 2"),
    ] {
        let bad = rows().with_labels([0.0, 1.0, 1.0, label]).unwrap();
        assert_refused(try_train(pairs, &bad), &["row 3", expected]);
    }
    let bad = rows().with_labels([0, 7, 1, 1]).unwrap();
    let job = Training::new(&params("objective=binary:logistic"), 1).validate_on("holdout", &bad);
    assert_refused(job.run(&labelled()), &["\"holdout\"", "row 1", "7"]);
}

#[test]
fn labels_and_metrics_must_suit_the_objective() {
    let text = rows().with_text_labels(["a", "b", "c", "a"]).unwrap();
    assert_refused(try_train("objective=reg:squarederror", &text), &["numeric labels"]);
    assert_refused(try_train("objective=binary:logistic", &text), &["two classes", "have 3"]);
    let two_columns = rows().with_label_columns(Array2::zeros((4, 2)).view()).unwrap();
    assert_refused(try_train("objective=multi:softprob", &two_columns), &["2 label columns"]);
    let job = Training::new(&params("eval_metric=logloss"), 1).validate_on("train", &text);
    assert_refused(job.run(&text), &["logloss", "\"train\"", "one prediction for each label"]);
}

#[test]
fn a_category_code_that_is_no_whole_number_is_refused() {
    for code in [-1.0, 0.5, f32::INFINITY] {
        let data = Dataset::new(column([0.0, code])).unwrap().with_labels([0, 1]).unwrap();
        let data = data.with_categories(0, Categories::Codes).unwrap();
        assert_refused(try_train("", &data), &["column 0", &code.to_string()]);
    }
}

#[test]
fn empty_data_cannot_be_trained_on_but_can_be_scored() {
    let zeros = |n_rows, n_features| {
        let data = Dataset::new(Array2::<f32>::zeros((n_rows, n_features))).unwrap();
        data.with_labels(0..n_rows).unwrap()
    };
    assert_refused(try_train("", &zeros(0, 1)), &["no rows"]);
    assert_refused(try_train("", &zeros(4, 0)), &["no feature columns"]);
    assert_refused(try_train("", &rows()), &["no labels"]);
    assert_refused(try_train("", &labelled().with_weights([0; 4]).unwrap()), &["weight above 0"]);
    let model = train("objective=multi:softprob num_class=3", &labelled(), 2);
    assert_eq!(model.predict(&zeros(0, 1)).unwrap().dim(), (0, 3));
}

#[test]
fn training_that_diverges_is_an_error() {
    let data = rows().with_labels([f32::MAX, f32::MIN, f32::MAX, f32::MAX]).unwrap();
    assert_refused(hedgerow::train(&params("eta=100 lambda=0"), &data, 20), &["diverged"]);
}

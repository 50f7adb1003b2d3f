//! What is written reads back as the same model, and what a format cannot hold is named.
//!
//! `tests/peers/check_exports.py` gives the same files to XGBoost and onnxruntime.

use hedgerow::ndarray::{Array2, s};
use hedgerow::tree::Rule;
use hedgerow::{Categories, Dataset, LevelType, Model, Output};

use super::xgboost_files::manifest;
use super::{assert_close, load, numbers, score};
use crate::support::{LEVELS, Table, assert_refused, train};

const XGBOOST_FORMATS: [&str; 4] = ["json", "ubj", "bin", "bs64"];

#[track_caller]
fn assert_same(bytes: &[u8], model: &Model, data: &Dataset<'_>, what: &str) {
    let read = Model::from_bytes(bytes).unwrap();
    for output in [Output::Value, Output::Margin] {
        assert_close(&score(&read, data, output), &score(model, data, output), what);
    }
    assert_eq!(read.objective().params(), model.objective().params(), "{what}");
    assert_eq!((read.schema(), read.attributes()), (model.schema(), model.attributes()), "{what}");
    assert_eq!(read.constraints(), model.constraints(), "{what}");
    assert_eq!(read.best_round(), model.best_round(), "{what}");
}

/// Four numeric columns with missing values, and three classes.
fn numeric_rows() -> Dataset<'static> {
    let table = Table::mixed(80, 2);
    let classes =
        table.signal.iter().map(|&x| ["ash", "oak \"red\"", "érable"][(x.abs() as usize) % 3]);
    let data = Dataset::new(table.features.slice(s![.., ..4]).to_owned()).unwrap();
    data.with_text_labels(classes).unwrap().with_label_name("kind")
}

#[test]
fn every_recorded_model_survives_each_of_xgboosts_formats_that_holds_it() {
    let mut entries = manifest();
    entries.dedup_by(|[.., a], [.., b]| a == b);
    let mut refused = Vec::new();
    for [path, input, name] in entries {
        let model = load(&path);
        let data = Dataset::new(numbers(&format!("xgboost/{input}"))).unwrap();
        for format in ["json", "ubj", "bs64"] {
            match model.to_bytes_as(format) {
                Ok(bytes) => assert_same(&bytes, &model, &data, &format!("{name} as {format}")),
                Err(_) => refused.push(format!("{}.{format}", name.split_once('/').unwrap().1)),
            }
        }
    }
    refused.sort();
    refused.dedup();
    let expected = "categorical.bs64 category-encoder.bs64 expectile.bs64 quantile.bs64 \
                    quantile.json quantile.ubj vector-leaf.bs64";
    assert_eq!(refused.join(" "), expected);
}

#[test]
fn every_objective_is_written_as_json_and_as_onnx() {
    let table = Table::mixed(60, 1);
    for plugin in hedgerow::all_plugins().iter().filter(|plugin| plugin.kind == "objective") {
        let data = table.dense(plugin.name);
        let model = train(&format!("objective={} max_depth=3 {LEVELS}", plugin.name), &data, 2);
        assert_same(&model.to_bytes_as("json").unwrap(), &model, &data, plugin.name);
        let onnx = String::from_utf8_lossy(&model.to_bytes_as("onnx").unwrap()).into_owned();
        let links = ["Sigmoid", "Exp_", "Greater", "Softmax", "ArgMax", "TopK", "CumSum"];
        let found = links.into_iter().rfind(|link| onnx.contains(link));
        let expected = match plugin.name {
            "binary:logistic" | "reg:logistic" => "Sigmoid",
            "count:poisson" | "reg:gamma" | "reg:tweedie" | "survival:aft" | "survival:cox" => {
                "Exp_"
            }
            "binary:hinge" => "Greater",
            "multi:softprob" => "Softmax",
            "multi:softmax" => "ArgMax",
            "reg:quantileerror" => "TopK",
            "reg:expectileerror" => "CumSum",
            _ => "",
        };
        assert_eq!(found.unwrap_or_default(), expected, "{}", plugin.name);
    }
}

#[test]
fn every_booster_keeps_its_classes_and_its_intercepts() {
    let data = numeric_rows().with_feature_names(["a[0]", "b", "C:\\users", "tab\t\u{1}"]).unwrap();
    for pairs in ["", "num_parallel_tree=2", "booster=dart rate_drop=0.6", "booster=gblinear"] {
        let mut model = train(pairs, &data, 3);
        model.attributes_mut().insert("note".to_owned(), "größe\n\"\\".to_owned());
        assert_ne!(model.base_score()[0], model.base_score()[1]);
        for format in XGBOOST_FORMATS {
            let bytes = model.to_bytes_as(format).unwrap();
            assert_same(&bytes, &model, &data, &format!("{pairs} as {format}"));
            let read = Model::from_bytes(&bytes).unwrap();
            assert_eq!(read.booster().name(), model.booster().name());
            assert!(read.n_rounds() == 3 || pairs == "booster=gblinear", "{pairs} as {format}");
        }
    }
}

#[test]
fn categories_keep_their_names_with_or_without_xgboosts_encoder() {
    let named = |names: [&str; 3]| Categories::Named(names.map(String::from).to_vec());
    let rows = Array2::from_shape_fn((90, 2), |(row, column)| (row / (1 + 2 * column) % 3) as f32);
    for (second, has_encoder) in [(named(["7", "-1", "30"]), true), (Categories::Codes, false)] {
        let data = Dataset::new(&rows).unwrap().with_labels((0..90).map(|row| row % 9)).unwrap();
        let data = data.with_categories(0, named(["é", "007", "a"])).unwrap();
        let level_type = if has_encoder { LevelType::Integer } else { LevelType::Text };
        let data = data.with_categories(1, second).unwrap().with_level_type(1, level_type);
        let model = train("", &data, 2);
        let json = String::from_utf8(model.to_bytes_as("json").unwrap()).unwrap();
        assert_eq!(json.contains("\"sorted_idx\":[0,1,2,1,0,2]"), has_encoder);
        assert_same(json.as_bytes(), &model, &data, "json");
        assert_same(&model.to_bytes_as("ubj").unwrap(), &model, &data, "ubj");
    }
}

#[test]
fn only_integer_levels_go_as_integers_and_every_type_comes_back() {
    let rows = Array2::from_shape_fn((20, 1), |(row, _)| (row % 2) as f32);
    for (names, level_type) in [
        (["1", "2"], LevelType::Text),
        (["1", "2"], LevelType::Integer),
        (["1", "2.5"], LevelType::Float),
        (["false", "true"], LevelType::Boolean),
    ] {
        let data = Dataset::new(&rows).unwrap().with_labels((0..20).map(|row| row % 2)).unwrap();
        let data = data.with_categories(0, Categories::Named(names.map(String::from).to_vec()));
        let data = data.unwrap().with_level_type(0, level_type);
        let model = train("", &data, 2);
        let json = String::from_utf8(model.to_bytes_as("json").unwrap()).unwrap();
        assert_eq!(json.contains("\"type\":15"), level_type == LevelType::Integer);
        assert_same(json.as_bytes(), &model, &data, &format!("{level_type:?}"));
    }
}

#[test]
fn all_that_a_model_remembers_survives_xgboosts_formats() {
    let rows = Array2::from_shape_fn((60, 3), |(row, idx)| [-999.0, 0.0, 2.0][(row >> idx) % 3]);
    let data =
        Dataset::new(&rows).unwrap().with_labels((0..60).map(|row| 3 + row % 2 * 4)).unwrap();
    let data = data.with_missing([-999]).unwrap().with_positive_class("3").unwrap();
    let pairs = "objective=binary:logistic monotone_constraints=[1,0,-1] \
                 interaction_constraints=[[0,1],[2]]";
    let mut model = train(pairs, &data, 3);
    model.set_best_round(Some(1)).unwrap();
    let schema = (model.schema().clone().with_offset_columns(vec!["exposure".into()]))
        .with_left_out([(1, "id".into())].into())
        .with_zero_as_absent(true);
    assert!(!model.constraints().is_empty() && schema.class_type() == LevelType::Integer);
    for is_one_based in [false, true] {
        model.set_schema(schema.clone().with_one_based(is_one_based)).unwrap();
        for format in XGBOOST_FORMATS {
            let bytes = model.to_bytes_as(format).unwrap();
            assert_same(&bytes, &model, &Dataset::new(&rows).unwrap(), format);
        }
    }
}

#[test]
fn json_keeps_every_bit() {
    let data = Table::mixed(200, 3).dense("reg:squarederror");
    let model = train("max_depth=8", &data, 4);
    let bytes = model.to_bytes_as("json").unwrap();
    let read = Model::from_bytes(&bytes).unwrap();
    assert_eq!(read.predict(&data).unwrap(), model.predict(&data).unwrap());
    assert!(read.to_bytes_as("json").unwrap() == bytes);
}

#[test]
fn a_split_on_missing_values_alone_is_strict_json_and_comes_back_as_it_was() {
    let rule = |model: &Model| model.booster().trees()[0].branch(0).unwrap().split.rule.clone();
    let model = load("lightgbm/regression.txt");
    assert_eq!(rule(&model), Rule::Below(f32::NEG_INFINITY));
    let bytes = model.to_bytes_as("json").unwrap();
    serde_json::from_slice::<serde_json::Value>(&bytes).unwrap();
    assert_eq!(rule(&Model::from_bytes(&bytes).unwrap()), rule(&model));
}

#[test]
fn what_a_format_cannot_hold_is_named() {
    let refused = |path: &str, format, part| {
        let model = load(&format!("xgboost/{path}.json"));
        assert_refused(model.to_bytes_as(format), &["cannot hold", part, "save the model as"]);
    };
    refused("3.4.1/categorical", "bin", "categories, which column 2 has");
    refused("3.4.1/vector-leaf", "deprecated", "vector leaves");
    refused("3.4.1/expectile", "bs64", "reg:expectileerror");
    refused("3.4.1/quantile", "bin", "sorted quantiles");
    refused("2.1.4/quantile", "ubj", "quantiles that may cross");
    assert_refused(train("", &numeric_rows(), 0).to_bytes_as("bin"), &["intercept"]);
    assert_refused(train("", &numeric_rows(), 0).to_bytes_as("jsno"), &["jsno", "json"]);
}

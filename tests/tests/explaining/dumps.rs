//! Text, JSON and Graphviz dumps.

use std::fs;

use hedgerow::formats::dump::{Dump, FeatureMap, Format};
use hedgerow::tree::{Rule, Split};
use hedgerow::{Categories, Dataset, Model, Output, Schema};
use serde_json::{Value, json};

use super::{below, chain, fixture, model_of};
use crate::support::{assert_refused, column, predict, train};

fn load(name: &str) -> Model {
    Model::load(fixture(&format!("models/xgboost/3.4.1/{name}.json"))).unwrap()
}

fn document(dump: Dump<'_>) -> String {
    let mut bytes = Vec::new();
    dump.write(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn parsed(dump: Dump<'_>) -> Value {
    serde_json::from_str(&document(dump.format(Format::Json))).unwrap()
}

#[test]
fn dumps_are_xgboosts_to_the_byte() {
    let path = |name: &str| fixture(&format!("models/xgboost/dumps/{name}"));
    let recorded = |name: String| fs::read_to_string(path(&name)).unwrap();
    let map = FeatureMap::read(path("featmap.txt")).unwrap();
    for name in ["categorical", "forest", "gblinear", "pruned", "vector-leaf"] {
        let model = load(name);
        let dump = match name {
            "forest" => Dump::new(&model).feature_map(&map),
            _ => Dump::new(&model).statistics(true),
        };
        assert_eq!(document(dump.clone()), recorded(format!("{name}.dump.txt")));
        assert_eq!(
            document(dump.format(Format::Json)),
            recorded(format!("{name}.dump.json")) + "\n"
        );
    }
    for (name, has_statistics) in [("categorical", false), ("pruned", true)] {
        let model = load(name);
        let graphs = Dump::new(&model).format(Format::Dot).statistics(has_statistics).to_strings();
        assert_eq!(graphs.unwrap()[0], recorded(format!("{name}.tree0.dot")));
    }
}

/// The leaf that a JSON dump's tree leads a value to, compared as it was typed.
fn follow(mut node: &Value, value: f64) -> f64 {
    while let Some(children) = node["children"].as_array() {
        let answer = if value < node["split_condition"].as_f64().unwrap() { "yes" } else { "no" };
        node = children.iter().find(|child| child["nodeid"] == node[answer]).unwrap();
    }
    node["leaf"].as_f64().unwrap()
}

#[test]
fn following_a_dump_by_hand_gives_the_predictions_for_huge_values() {
    let values = [-7e18, -3.0, 5.0, 1e10, 3e10, 7e10, 1e25];
    let data = Dataset::new(column(values.map(|value| value as f32))).unwrap();
    let data = data.with_labels([1, 5, 2, 7, 3, 9, 4]).unwrap();
    let model = train("base_score=0 eta=1 lambda=0", &data, 1);
    assert_eq!(model.booster().trees()[0].n_leaves(), values.len());
    for kind in ["q", "int"] {
        let trees = parsed(Dump::new(&model).feature_map(&FeatureMap::new([("x", kind)]).unwrap()));
        let by_hand = values.map(|value| follow(&trees[0], value) as f32);
        assert_eq!(predict(&model, &data, Output::Margin).as_slice().unwrap(), by_hand);
    }
}

#[test]
fn infinite_thresholds_and_unknown_gains_leave_json_valid() {
    let mut tree = chain([below(0, f32::NEG_INFINITY), below(0, f32::INFINITY)], 0.5);
    tree.set_gain(0, f32::NAN);
    let model = model_of(&tree, Schema::numeric(1));
    let root = &parsed(Dump::new(&model).statistics(true))[0];
    let threshold = |node: &Value| node["split_condition"].as_f64().unwrap() as f32;
    assert_eq!([threshold(root), threshold(&root["children"][1])], [-f32::INFINITY, f32::INFINITY]);
    assert_eq!(root["gain"], Value::Null);
}

#[test]
fn odd_names_survive_in_every_format() {
    let cases = [
        ("a[0], x<1 größe", "a[0], x<1 größe", "a[0], x<1 größe"),
        ("\"q\"", "\\\"q\\\"", "\\\"q\\\""),
        ("C:\\N&lt;\\", "C:\\\\N&lt;\\\\", "C:\\\\N&amp;lt;\\\\"),
        ("two\nlines\x1b", "two\\nlines\\u001b", "two\\\\nlines\\\\u001b"),
    ];
    for (name, in_text, in_dot) in cases {
        let schema = Schema::numeric(1).with_feature_names(Some(vec![name.to_owned()]));
        let model = model_of(&chain([below(0, 2.0)], 0.5), schema);
        assert_eq!(parsed(Dump::new(&model))[0]["split"], name);
        assert!(document(Dump::new(&model)).contains(&format!("0:[{in_text}<2] yes=1")));
        let graph = document(Dump::new(&model).format(Format::Dot));
        assert!(graph.contains(&format!("0 [ label=\"{in_dot}<2\" ]")), "{graph}");
    }
}

#[test]
fn categories_are_named_on_request() {
    let names = Categories::Named(["oak", "a, \"b\"", "elm"].map(String::from).into());
    let schema = Schema::numeric(1).with_categorical([(0, names)].into());
    let split = Split::new(0, Rule::RightCategories(vec![1, 2]), true);
    let model = model_of(&chain([split], 0.5), schema);
    assert!(document(Dump::new(&model)).contains("0:[f0:{1,2}] yes=2,no=1,missing=1"));
    let named = Dump::new(&model).category_names(true);
    assert!(document(named.clone()).contains(r#"0:[f0:{"a, \"b\"","elm"}]"#));
    assert_eq!(parsed(named)[0]["split_condition"], json!(["a, \"b\"", "elm"]));
}

#[test]
fn a_long_label_is_cut_into_lines_that_graphviz_can_take() {
    let split = Split::new(0, Rule::RightCategories((0..10_000).collect()), true);
    let model = model_of(&chain([split], 0.5), Schema::numeric(1));
    let graph = document(Dump::new(&model).format(Format::Dot));
    assert!(graph.lines().all(|line| line.len() < 500));
    let codes: Vec<String> = (0..10_000).map(|code| code.to_string()).collect();
    assert!(graph.replace(",\n\" + \"", ",").contains(&format!("f0:{{{}}}", codes.join(","))));
}

#[test]
fn a_very_deep_tree_and_an_empty_choice_of_trees_are_dumped() {
    let tree = chain((0..10_000).map(|depth| below(0, depth as f32)), 1e-3);
    let model = model_of(&tree, Schema::numeric(1));
    assert_eq!(document(Dump::new(&model)).lines().count(), 1 + tree.n_nodes());
    assert_eq!(document(Dump::new(&model).format(Format::Json)).matches("]}").count(), 10_000);
    assert_eq!(parsed(Dump::new(&model).trees(1..1)), json!([]));
}

#[test]
fn what_does_not_fit_is_refused() {
    assert_refused(FeatureMap::parse("0 a q\n\n2 b q"), &["line 3", "\"2 b q\"", "number 1"]);
    assert_refused(FeatureMap::parse("0 a"), &["line 1", "a name and a type"]);
    assert_refused(FeatureMap::parse("0 two words text"), &["\"two words\"", "\"text\"", "float"]);
    let (trees, linear) = (load("categorical"), load("gblinear"));
    let numbers = FeatureMap::new(["a", "b", "c", "d"].map(|name| (name, "q"))).unwrap();
    let dump = Dump::new(&trees);
    assert_refused(dump.clone().feature_map(&numbers).to_strings(), &["\"d\" as a category"]);
    assert_refused(dump.trees(90..91).to_strings(), &["tree 90", "the model has"]);
    assert_refused(Dump::new(&linear).format(Format::Dot).to_strings(), &["no trees", "json"]);
}

//! Writes XGBoost's JSON and UBJSON.
//!
//! Where the latest release also reads an older layout, the older one is written. An old release
//! would load the newer layouts of dart and `base_score` without an error, and predict wrongly.

use hedgerow_core::data::Schema;
use hedgerow_core::plugin::Structure;
use hedgerow_core::{Model, Result, foreign};

use super::common::{
    ExportedBooster, classes_and_targets, dart_weights, forest_size, objective_value,
};
use super::tree::{Node, NumberedTree};
use crate::models::common::cannot_hold;
use crate::models::schema_json::{CATEGORIES, FEATURE_NAMES};
use crate::models::syntax::{Value, Width};
use crate::models::xgboost::date_parts;
use crate::models::xgboost::version::LATEST;
use crate::models::xgboost::{categories, metadata, objective};

const FORMAT: &str = "XGBoost 3.4's format";

pub(in crate::models) fn write_json(model: &Model) -> Result<Vec<u8>> {
    document(&*date_parts::as_columns(model)?).map(Value::into_json)
}

pub(in crate::models) fn write_ubjson(model: &Model) -> Result<Vec<u8>> {
    document(&*date_parts::as_columns(model)?).map(Value::into_ubjson)
}

fn document(model: &Model) -> Result<Value<'_>> {
    let (schema, objective) = (model.schema(), objective_value(model, FORMAT)?);
    if objective::quantiles_may_cross(model.objective()) == Some(true) {
        let what = "quantiles that may cross (quantile_crossing), since it sorts them";
        return Err(cannot_hold(FORMAT, what, ".hedgerow, .onnx or .bin"));
    }
    let is_linear = matches!(model.booster().structure(), Structure::Linear(_));
    let mut start = model.objective().link(&foreign::base_score(model))?;
    if is_linear {
        start = vec![start[0]; start.len()];
    }
    let encoder = categories::encoder(schema).filter(|_| !is_linear);
    let names = schema.feature_names().filter(|names| are_usable(names) && !schema.is_positional());
    let held = [names.map(|_| FEATURE_NAMES), encoder.as_ref().map(|_| CATEGORIES)];
    let held: Vec<&str> = held.into_iter().flatten().collect();
    let attributes = metadata::attributes(model, &held).into_iter();
    let booster = match ExportedBooster::new(model, &start, FORMAT)? {
        ExportedBooster::Trees(trees) => tree_booster(model, trees, encoder)?,
        ExportedBooster::Linear(weights) => {
            let n_rounds = ("boosted_rounds", Value::count(model.n_rounds()));
            booster("gblinear", Value::object([n_rounds, ("weights", Value::Floats(weights))]))
        }
    };
    let learner = Value::object([
        ("attributes", Value::object(attributes.map(|(name, text)| (name, Value::text(text))))),
        ("feature_names", Value::texts(names.unwrap_or_default())),
        ("feature_types", feature_types(schema)),
        ("gradient_booster", booster),
        ("learner_model_param", learner_param(model)),
        ("objective", objective),
    ]);
    let version = Value::list(LATEST.map(|part| Value::Integer(part.into())));
    Ok(Value::object([("learner", learner), ("version", version)]))
}

/// Whether XGBoost allows these feature names in data. If not, saving them would make the model
/// unusable there.
fn are_usable(names: &[String]) -> bool {
    !names.iter().any(|name| name.contains(|letter: char| "[]<".contains(letter) || letter < ' '))
}

fn feature_types(schema: &Schema) -> Value<'_> {
    let n_listed = schema.categorical_features().next().map_or(0, |_| schema.n_features());
    let kind = |idx| if schema.categories(idx).is_some() { "c" } else { "float" };
    Value::list((0..n_listed).map(move |feature_idx| Value::text(kind(feature_idx))))
}

fn learner_param(model: &Model) -> Value<'_> {
    let mut scores: Vec<_> =
        foreign::base_score(model).iter().map(|score| format!("{score:E}")).collect();
    let is_one = scores.iter().all(|score| *score == scores[0]);
    let base_score = if is_one { scores.swap_remove(0) } else { format!("[{}]", scores.join(",")) };
    let [n_classes, n_targets] = classes_and_targets(model);
    Value::object([
        ("base_score", Value::text(base_score)),
        ("boost_from_average", param(0)),
        ("num_class", param(n_classes)),
        ("num_feature", param(model.schema().n_features())),
        ("num_target", param(n_targets)),
    ])
}

fn param<'a>(number: usize) -> Value<'a> {
    Value::text(number.to_string())
}

fn booster<'a>(name: &'a str, model: Value<'a>) -> Value<'a> {
    Value::object([("model", model), ("name", Value::text(name))])
}

fn tree_booster<'a>(
    model: &Model,
    trees: Vec<NumberedTree<'a>>,
    encoder: Option<Value<'a>>,
) -> Result<Value<'a>> {
    if trees.iter().any(|tree| ![1, model.n_outputs()].contains(&tree.placed.tree.width())) {
        return Err(cannot_hold(FORMAT, "a tree for only some of the outputs", ".hedgerow"));
    }
    let (n_features, weights) = (model.schema().n_features(), dart_weights(&trees));
    let bound = |round| Value::count(trees.partition_point(|tree| tree.placed.round < round));
    let bounds: Vec<_> = (0..=model.n_rounds()).map(bound).collect();
    let outputs: Vec<_> = trees.iter().map(|tree| Value::count(tree.placed.output_idx)).collect();
    let counts =
        [("num_parallel_tree", forest_size(&trees).unwrap_or(1)), ("num_trees", trees.len())];
    let trees = trees.into_iter().enumerate().map(move |(id, tree)| arrays(id, &tree, n_features));
    let fields = [
        ("gbtree_model_param", Value::object(counts.map(|(name, count)| (name, param(count))))),
        ("iteration_indptr", Value::list(bounds)),
        ("tree_info", Value::list(outputs)),
        ("trees", Value::list(trees)),
    ];
    let fields = fields.into_iter().chain(encoder.map(|encoder| ("cats", encoder)));
    let gbtree = booster("gbtree", Value::object(fields));
    let Some(weights) = weights else { return Ok(gbtree) };
    let weights = Value::list(weights.into_iter().map(Value::Float));
    Ok(Value::object([("gbtree", gbtree), ("name", Value::text("dart")), ("weight_drop", weights)]))
}

fn arrays<'a>(id: usize, tree: &NumberedTree<'_>, n_features: usize) -> Value<'a> {
    let (mut nodes, width) = (tree.nodes(), tree.placed.tree.width());
    let mut fields = vec![("id", Value::count(id))];
    if width > 1 {
        let mut leaf_weights = Vec::new();
        for (row, leaf) in (0..).zip(nodes.iter_mut().filter(|node| node.is_leaf())) {
            (leaf.children[1], leaf.condition) = (row, 0.0);
            leaf_weights.extend(leaf.source.into_iter().flat_map(|source| tree.values(source)));
        }
        fields.push(("leaf_weights", Value::Floats(leaf_weights)));
    }
    let floats = |of: fn(&Node<'_>) -> f32| Value::Floats(nodes.iter().map(of).collect());
    let flags = |of: fn(&Node<'_>) -> bool| Value::integers(Width::U8, nodes.iter().map(of));
    let integers =
        |of: &dyn Fn(&Node<'_>) -> i32| Value::integers(Width::I32, nodes.iter().map(of));
    let no_parent = if width > 1 { -1 } else { i32::MAX };
    // As from XGBoost's hist, a leaf's weight is scaled by the learning rate, and no other is.
    let weights = |node: &Node<'_>| match node.source {
        Some(source) if node.is_leaf() => tree.values(source).collect(),
        Some(source) => tree.placed.tree.weight(source).to_vec(),
        None => vec![0.0],
    };
    let counts = [
        ("num_deleted", nodes.iter().filter(|node| node.source.is_none()).count()),
        ("num_feature", n_features),
        ("num_nodes", nodes.len()),
        ("size_leaf_vector", width),
    ];
    fields.extend([
        ("base_weights", Value::Floats(nodes.iter().flat_map(weights).collect())),
        ("default_left", flags(|node| node.missing_left)),
        ("left_children", integers(&|node| node.children[0])),
        ("loss_changes", floats(|node| node.gain)),
        ("parents", integers(&|node| node.parent.unwrap_or(no_parent))),
        ("right_children", integers(&|node| node.children[1])),
        ("split_conditions", floats(|node| node.condition)),
        ("split_indices", integers(&|node| node.feature_idx as i32)),
        ("split_type", flags(|node| !node.categories.is_empty())),
        ("sum_hessian", floats(|node| node.cover)),
        ("tree_param", Value::object(counts.map(|(name, count)| (name, param(count))))),
    ]);
    Value::object(fields.into_iter().chain(category_sets(&nodes)))
}

fn category_sets<'a>(nodes: &[Node<'_>]) -> [(&'a str, Value<'a>); 4] {
    let (mut numbers, mut starts, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    let mut codes: Vec<u32> = Vec::new();
    for (number, node) in (0..).zip(nodes).filter(|(_, node)| !node.categories.is_empty()) {
        numbers.push(number);
        starts.push(codes.len() as i64);
        sizes.push(node.categories.len() as i64);
        codes.extend(node.categories);
    }
    [
        ("categories", Value::integers(Width::I32, codes)),
        ("categories_nodes", Value::Integers(Width::I32, numbers)),
        ("categories_segments", Value::Integers(Width::I64, starts)),
        ("categories_sizes", Value::Integers(Width::I64, sizes)),
    ]
}

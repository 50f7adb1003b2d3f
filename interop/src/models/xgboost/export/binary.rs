//! Writes XGBoost's old binary format, for releases that read nothing newer.
//!
//! The layout is the one from before 1.0, which every release up to 3.0 reads. Later additions go
//! in fields and attributes that earlier releases ignore.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hedgerow_core::plugin::Task;
use hedgerow_core::{Model, Result, foreign};

use super::common::{
    ExportedBooster, classes_and_targets, dart_weights, forest_size, objective_value,
};
use super::tree::NumberedTree;
use crate::models::common::cannot_hold;
use crate::models::xgboost::binary::layout::{
    BASE64_MAGIC, GBLINEAR_FIELDS, GBTREE_FIELDS, LEARNER_FIELDS, MAGIC, TOP_BIT, TREE_FIELDS,
    is_internal,
};
use crate::models::xgboost::date_parts;
use crate::models::xgboost::metadata;
use crate::models::xgboost::objective::quantiles_may_cross;

const FORMAT: &str = "XGBoost's old binary format";

pub(in crate::models) fn write_binary(model: &Model) -> Result<Vec<u8>> {
    let mut out = Writer(MAGIC.to_vec());
    out.learner(&*date_parts::as_columns(model)?)?;
    Ok(out.0)
}

pub(in crate::models) fn write_base64(model: &Model) -> Result<Vec<u8>> {
    let text = STANDARD.encode(&write_binary(model)?[MAGIC.len()..]);
    Ok([BASE64_MAGIC, b"\t", text.as_bytes(), b"\n"].concat())
}

/// Refuses a model that the format cannot hold, or that no release which reads the format can
/// score.
fn check(model: &Model) -> Result<()> {
    let (schema, objective) = (model.schema(), model.objective());
    let what = if let Some((feature_idx, _)) = schema.categorical_features().next() {
        format!("categories, which {} has", schema.describe_feature(feature_idx))
    } else if objective.name() == "reg:expectileerror" {
        "the objective reg:expectileerror".to_owned()
    } else if quantiles_may_cross(objective) == Some(false) {
        "sorted quantiles (quantile_crossing=true leaves them unsorted)".to_owned()
    } else if let Some(name) = model.attributes().keys().find(|name| is_internal(name)) {
        format!("an attribute called {name:?}")
    } else {
        return Ok(());
    };
    Err(cannot_hold(FORMAT, what, ".json or .ubj"))
}

/// The single intercept to save. From 1.0, XGBoost converts it to a prediction and back on loading,
/// so it must survive that round trip unchanged.
fn stable_intercept(model: &Model) -> Result<f32> {
    let (objective, mut start) = (model.objective(), [foreign::intercept(model)[0]]);
    if objective.task() == Task::Multiclass {
        return Ok(start[0]);
    }
    objective.transform(&mut start, 1);
    Ok(objective.link(&start)?[0])
}

struct Writer(Vec<u8>);

impl Writer {
    fn learner(&mut self, model: &Model) -> Result<()> {
        let objective = objective_value(model, FORMAT)?;
        check(model)?;
        let intercept = stable_intercept(model)?;
        let exported = ExportedBooster::new(model, &vec![intercept; model.n_outputs()], FORMAT)?;
        let (n_features, n_outputs) =
            (model.schema().n_features() as u32, model.n_outputs() as u32);
        let [n_classes, n_targets] = classes_and_targets(model).map(|count| count as u32);
        let (has_attributes, has_metrics, major, minor) = (1, 0, 0, 0);
        let start = intercept.to_bits();
        self.header(
            &[start, n_features, n_classes, has_attributes, has_metrics, major, minor, n_targets],
            LEARNER_FIELDS,
        );
        let name = model.objective().name();
        self.string(if name == "reg:squarederror" { "reg:linear" } else { name });
        match exported {
            ExportedBooster::Trees(trees) => self.trees(&trees, n_features, n_outputs)?,
            ExportedBooster::Linear(weights) => {
                self.string("gblinear");
                self.header(&[n_features, n_outputs], GBLINEAR_FIELDS);
                self.float_list(&weights);
            }
        }

        let mut attributes = metadata::attributes(model, &[]);
        attributes.insert("objective", String::from_utf8_lossy(&objective.into_json()).into());
        self.length(attributes.len());
        for (name, text) in attributes {
            self.string(name);
            self.string(text);
        }
        if name == "count:poisson" {
            self.string(model.objective().param_defaults().get("max_delta_step").unwrap_or("0"));
        }
        Ok(())
    }

    fn trees(&mut self, trees: &[NumberedTree<'_>], n_features: u32, n_outputs: u32) -> Result<()> {
        let weights = dart_weights(trees);
        self.string(if weights.is_some() { "dart" } else { "gbtree" });
        let (n_trees, forest_size) = (trees.len() as u32, forest_size(trees).unwrap_or(1) as u32);
        // The zeros are padding, and the 64-bit size of a prediction buffer.
        self.header(&[n_trees, forest_size, n_features, 0, 0, 0, n_outputs], GBTREE_FIELDS);
        trees.iter().try_for_each(|tree| self.tree(tree, n_features))?;
        self.words(trees.iter().map(|tree| tree.placed.output_idx as u32));
        if let Some(weights) = weights {
            self.float_list(&weights);
        }
        Ok(())
    }

    fn tree(&mut self, numbered: &NumberedTree<'_>, n_features: u32) -> Result<()> {
        let (tree, nodes) = (numbered.placed.tree, numbered.nodes());
        if tree.width() > 1 {
            let what = "vector leaves (multi_strategy=multi_output_tree)";
            return Err(cannot_hold(FORMAT, what, ".json or .ubj"));
        }
        if nodes.iter().any(|node| !node.categories.is_empty()) {
            return Err(cannot_hold(FORMAT, "a split on categories", ".json or .ubj"));
        }
        let n_deleted = nodes.iter().filter(|node| node.source.is_none()).count() as u32;
        let (n_roots, n_nodes, depth) = (1, nodes.len() as u32, tree.depth() as u32);
        self.header(&[n_roots, n_nodes, n_deleted, depth, n_features], TREE_FIELDS);
        let flagged = |word: u32, flag: bool| if flag { word | TOP_BIT } else { word };
        for (number, node) in (0..).zip(&nodes) {
            let is_left_of = |parent: i32| nodes[parent as usize].children[0] == number;
            let parent = node.parent.map_or(u32::MAX, |at| flagged(at as u32, is_left_of(at)));
            let [left, right] = node.children.map(i32::cast_unsigned);
            let feature = flagged(node.feature_idx, node.missing_left);
            self.words([parent, left, right, feature, node.condition.to_bits()]);
        }
        for node in &nodes {
            let weight = node.source.map_or(0.0, |source| tree.weight(source)[0]);
            self.words([node.gain, node.cover, weight, 0.0].map(f32::to_bits));
        }
        Ok(())
    }

    fn words(&mut self, words: impl IntoIterator<Item = u32>) {
        self.0.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    /// Writes `fields`, padded with zeros to `n_fields`.
    fn header(&mut self, fields: &[u32], n_fields: usize) {
        self.words(fields.iter().copied().chain(std::iter::repeat(0)).take(n_fields));
    }

    fn length(&mut self, length: usize) {
        self.0.extend((length as u64).to_le_bytes());
    }

    fn string(&mut self, text: impl AsRef<str>) {
        self.length(text.as_ref().len());
        self.0.extend(text.as_ref().bytes());
    }

    fn float_list(&mut self, floats: &[f32]) {
        self.length(floats.len());
        self.words(floats.iter().map(|float| float.to_bits()));
    }
}

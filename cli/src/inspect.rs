//! `hedgerow inspect`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use hedgerow::tree::Tree;
use hedgerow::{Categories, Model};

use crate::console::{self, counted};
use crate::failure::Outcome;

/// Lists are cut short after this many items.
const MAX_NAMES: usize = 8;
const MAX_FEATURES: usize = 100;

/// Describe a model: its objective, its size, and the features that it leans on
#[derive(Args)]
#[command(after_help = "Example:\n  hedgerow inspect penguins.hedgerow")]
pub(crate) struct Inspect {
    /// A model that `hedgerow train` saved
    model: PathBuf,
}

impl Inspect {
    pub(crate) fn run(self) -> Outcome {
        let model = Model::load(&self.model)?;
        console::say_table(0, &summary(&model))?;
        console::say("")?;
        let features = features(&model);
        let n_unlisted = model.schema().n_features() - features.len();
        let heads = ["feature", "gain", "splits", "type"].map(String::from);
        console::say_table(0, &[vec![heads], features].concat())?;
        if n_unlisted > 0 {
            console::say(format_args!("and {n_unlisted} more"))?;
        }
        Ok(())
    }
}

fn summary(model: &Model) -> Vec<[String; 2]> {
    let (schema, trees) = (model.schema(), model.booster().trees());
    let mut rows = Vec::new();
    let mut add = |name: &str, value: String| rows.push([name.to_owned(), value]);
    let mut objective = vec![model.objective().name().to_owned()];
    let set = model.objective().params().into_iter().filter(|param| !param.default.is_empty());
    objective.extend(set.map(|param| format!("{}={}", param.name, param.default)));
    add("objective", objective.join(" "));
    add("booster", model.booster().name().to_owned());
    if let Some(label) = schema.label_name() {
        add("label", label.to_owned());
    }
    if let Some(classes) = schema.classes() {
        add("classes", listed(classes));
    }
    add("base score", listed(model.base_score()));
    add("features", schema.n_features().to_string());
    add("rounds", model.n_rounds().to_string());
    if let Some(depth) = trees.iter().map(Tree::depth).max() {
        let n_leaves: usize = trees.iter().map(Tree::n_leaves).sum();
        add(
            "trees",
            format!("{}, with {n_leaves} leaves in all, at most {depth} deep", trees.len()),
        );
    }
    model.attributes().iter().for_each(|(name, value)| add(name, value.clone()));
    rows
}

#[derive(Clone, Copy, Default)]
struct Usage {
    gain: f64,
    n_splits: usize,
}

/// A row for each feature, by falling share of the loss that its splits removed.
fn features(model: &Model) -> Vec<[String; 4]> {
    let schema = model.schema();
    let first = 0..schema.n_features().min(MAX_FEATURES);
    let mut usages: BTreeMap<usize, Usage> = first.map(|idx| (idx, Usage::default())).collect();
    for tree in model.booster().trees() {
        for branch in tree.walk().into_iter().filter_map(|(node, _)| tree.branch(node)) {
            let usage = usages.entry(branch.split.feature_idx as usize).or_default();
            usage.gain += f64::from(branch.gain);
            usage.n_splits += 1;
        }
    }
    let total_gain = usages.values().map(|usage| usage.gain).sum::<f64>().max(f64::MIN_POSITIVE);
    let mut usages: Vec<_> = usages.into_iter().collect();
    usages.sort_by(|(_, a), (_, b)| b.gain.total_cmp(&a.gain));
    let row = |(idx, usage): (usize, Usage)| {
        let name = schema.feature_names().map_or(idx.to_string(), |names| names[idx].clone());
        let kind = match schema.categories(idx) {
            None => "number".to_owned(),
            Some(Categories::Named(names)) => format!("category: {}", listed(names)),
            Some(_) => "category code".to_owned(),
        };
        [name, format!("{:.1}%", 100.0 * usage.gain / total_gain), usage.n_splits.to_string(), kind]
    };
    usages.into_iter().take(MAX_FEATURES).map(row).collect()
}

fn listed(items: &[impl ToString]) -> String {
    let shown =
        items.iter().take(MAX_NAMES).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(MAX_NAMES) {
        0 => shown,
        n_more => format!("{shown} and {}", counted(n_more, "other")),
    }
}

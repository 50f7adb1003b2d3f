//! `hedgerow inspect`: prints a summary of a model, and its features by importance.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use hedgerow::plugin::math::MinMax;
use hedgerow::survival::BaselineHazard;
use hedgerow::tree::Tree;
use hedgerow::{Categories, Constraints, DatePart, Importance, Model, Schema};

use crate::console::{self, pluralize};
use crate::error::CliResult;

/// Lists are cut short after this many items.
const MAX_NAMES: usize = 8;
const MAX_FEATURES: usize = 100;

/// The result of [`Model::importance`]: for each feature index, a score per output.
type Scores = BTreeMap<usize, Vec<f64>>;

/// Describe a model: its objective, its size, and its most important features
#[derive(Args)]
#[command(after_help = "Example:\n  hedgerow inspect penguins.hedgerow")]
pub(crate) struct Inspect {
    /// A model file
    model: PathBuf,
}

impl Inspect {
    pub(crate) fn run(self) -> CliResult {
        let model = Model::load(&self.model)?;
        console::print_table(0, &summary(&model))?;
        console::print_line("")?;
        match model.booster().trees() {
            [] => list_by_weight(&model),
            _ => list_by_gain(&model),
        }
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
    if let Some(columns) = schema.survival_columns() {
        add("survival", columns.to_string());
    }
    if let Some(classes) = schema.classes() {
        add("classes", format_list(classes));
    }
    if let Some(class) = model.positive_class() {
        add("positive class", class.to_owned());
    }
    match (model.has_offset(), schema.offset_columns()) {
        (false, []) => add("base score", format_list(model.base_score())),
        (_, []) => add("offset", "the base margin, or 0 with none".to_owned()),
        (_, columns) => add("offset", format_list(columns)),
    }
    if !schema.missing().is_empty() {
        add("missing", format_list(schema.missing()));
    }
    if schema.zero_is_absent() {
        add(
            "zeros",
            "missing in a dense row, since the sparse training rows stored none".to_owned(),
        );
    }
    add("features", schema.n_features().to_string());
    if !schema.date_parts().is_empty() {
        let part = |part: &DatePart| format!("{} ({})", name(schema, part.feature_idx), part.field);
        add(
            "parts of dates",
            format_list(&schema.date_parts().iter().map(part).collect::<Vec<_>>()),
        );
    }
    if !schema.left_out().is_empty() {
        add("left out", format_list(&schema.left_out().values().collect::<Vec<_>>()));
    }
    constraints(model).into_iter().for_each(|(name, value)| add(name, value));
    let (n_rounds, n_used) = (model.n_rounds(), model.default_rounds().len());
    match n_used < n_rounds {
        true => add("rounds", format!("{n_rounds}, of which prediction uses the first {n_used}")),
        false => add("rounds", n_rounds.to_string()),
    }
    if let Some(depth) = trees.iter().map(Tree::depth).max() {
        let n_leaves: usize = trees.iter().map(Tree::n_leaves).sum();
        add(
            "trees",
            format!("{}, with {n_leaves} leaves in all, at most {depth} deep", trees.len()),
        );
    }
    if let Some(coverage) = model.interval_coverage() {
        add("intervals", format!("calibrated to cover {}%", (100.0 * coverage) as f32));
    }
    if let Some(coverage) = model.class_set_coverage() {
        add("sets of classes", format!("calibrated to cover {}%", (100.0 * coverage) as f32));
    }
    if let Some(baseline) = baseline_hazard(model) {
        add("baseline hazard", baseline);
    }
    for set in model.held_out_scores().into_iter().flat_map(|kept| &kept.sets) {
        let score =
            |(metric, value): &(_, _)| format!("{metric} {}", console::format_score(*value));
        let scores: Vec<_> = set.scores.iter().map(score).collect();
        add(&set.name, format!("{}: {}", pluralize(set.n_rows, "row"), scores.join(", ")));
    }
    model.attributes().iter().for_each(|(name, value)| add(name, value.clone()));
    rows
}

/// Each kind of constraint that the model has, with its features by name.
fn constraints(model: &Model) -> Vec<(&'static str, String)> {
    let Constraints { monotone, interaction } = model.constraints();
    let name = |feature_idx: usize| name(model.schema(), feature_idx);
    let with_sign = |sign| {
        let features = monotone.iter().enumerate().filter(move |&(_, &own)| own == sign);
        features.map(|(feature_idx, _)| name(feature_idx)).collect::<Vec<_>>()
    };
    let group = |group: &Vec<u32>| {
        format!(
            "[{}]",
            format_list(&group.iter().map(|&idx| name(idx as usize)).collect::<Vec<_>>())
        )
    };
    let kinds = [
        ("rises with", with_sign(1)),
        ("falls with", with_sign(-1)),
        ("interactions", interaction.iter().map(group).collect()),
    ];
    let kinds = kinds.into_iter().filter(|(_, items)| !items.is_empty());
    kinds.map(|(kind, items)| (kind, format_list(&items))).collect()
}

/// Describes the model's baseline hazard or, if a survival model needs one and has none, says why.
fn baseline_hazard(model: &Model) -> Option<String> {
    match model.baseline_hazard().map(BaselineHazard::times) {
        Some(times) => Some(match times.first().zip(times.last()) {
            Some((first, last)) => {
                format!("{}, at times from {first} to {last}", pluralize(times.len(), "step"))
            }
            None => "0, since the training data had no events".to_owned(),
        }),
        None => model
            .objective()
            .survival_law()
            .and(model.survival_curves().err())
            .map(|why| why.to_string()),
    }
}

/// Lists the features of a tree model by total gain, largest first.
fn list_by_gain(model: &Model) -> CliResult {
    let splits = model.importance(Importance::Weight)?;
    let (total_gain, gain) =
        (model.importance(Importance::TotalGain)?, model.importance(Importance::Gain)?);
    let (total_cover, cover) =
        (model.importance(Importance::TotalCover)?, model.importance(Importance::Cover)?);
    let all_gain = total_gain.values().flatten().sum::<f64>().larger(f64::MIN_POSITIVE);
    let headers =
        ["feature", "share", "splits", "total_gain", "gain", "total_cover", "cover", "type"];
    list_features(model, &total_gain, headers, |idx| {
        let of = |scores: &Scores| scores.get(&idx).map_or(0.0, |score| score[0]);
        [
            name(model.schema(), idx),
            format!("{:.1}%", 100.0 * of(&total_gain) / all_gain),
            of(&splits).to_string(),
            format_number(of(&total_gain)),
            format_number(of(&gain)),
            format_number(of(&total_cover)),
            format_number(of(&cover)),
            kind(model.schema(), idx),
        ]
    })
}

/// Lists the features of a model that has no splits, by the size of their weights.
fn list_by_weight(model: &Model) -> CliResult {
    // A plugin booster may have no importances. Its features are still listed.
    let weights = model.importance(Importance::Weight).unwrap_or_default();
    list_features(model, &weights, ["feature", "weight", "type"], |idx| {
        let weights: Vec<_> =
            weights.get(&idx).into_iter().flatten().copied().map(format_number).collect();
        [name(model.schema(), idx), format_list(&weights), kind(model.schema(), idx)]
    })
}

/// Writes the `row` of each feature, those with the largest `scores` first.
fn list_features<const N: usize>(
    model: &Model,
    scores: &Scores,
    headers: [&str; N],
    row: impl Fn(usize) -> [String; N],
) -> CliResult {
    let n_features = model.schema().n_features();
    let size = |idx: &usize| scores[idx].iter().map(|score| score.abs()).sum::<f64>();
    let mut ranked: Vec<usize> = scores.keys().copied().collect();
    ranked.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let unused = (0..n_features).filter(|idx| !scores.contains_key(idx));
    let mut rows = vec![headers.map(String::from)];
    rows.extend(ranked.into_iter().chain(unused).take(MAX_FEATURES).map(row));
    console::print_table(0, &rows)?;
    if n_features > MAX_FEATURES {
        console::print_line(format_args!("and {} more", n_features - MAX_FEATURES))?;
    }
    Ok(())
}

fn name(schema: &Schema, feature_idx: usize) -> String {
    let name = schema.feature_names().and_then(|names| names.get(feature_idx));
    name.cloned().unwrap_or_else(|| feature_idx.to_string())
}

fn kind(schema: &Schema, feature_idx: usize) -> String {
    match schema.categories(feature_idx) {
        None => match schema.readings().get(&name(schema, feature_idx)) {
            Some(reading) => format!("number: {reading}"),
            None => "number".to_owned(),
        },
        Some(Categories::Named(names)) => format!("category: {}", format_list(names)),
        Some(_) => "category code".to_owned(),
    }
}

/// Formats a number to about four significant digits.
fn format_number(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size @ 1e-3..1e9 => {
            format!("{value:.*}", (3.0 - size.log10().floor()).larger(0.0) as usize)
        }
        _ => format!("{value:.3e}"),
    }
}

fn format_list(items: &[impl ToString]) -> String {
    let shown =
        items.iter().take(MAX_NAMES).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(MAX_NAMES) {
        0 => shown,
        n_more => format!("{shown} and {}", pluralize(n_more, "other")),
    }
}

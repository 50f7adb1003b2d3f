//! The facts about a model, and its headline scores.

use hedgerow::tree::Tree;
use hedgerow::{Dataset, Model, ParamDoc, Result, SetScores, Task, table_fingerprint};
use hedgerow_core::plugin::{self, SavedObjective};

use super::curves::default_params;
use super::input::AnalysisInput;
use crate::text;

const MAX_LISTED: usize = 8;

pub(crate) struct Summary {
    pub(crate) label: Option<String>,
    pub(crate) facts: Vec<(&'static str, String)>,
    /// The scores that the model kept from training.
    pub(crate) held_out: Vec<SetScores>,
    /// Each metric's name and its value on the data. There are none without labels.
    pub(crate) scores: Vec<(String, f64)>,
    /// The number of rows, if there is data.
    pub(crate) n_rows: Option<usize>,
    pub(crate) is_weighted: bool,
    /// Whether the data is known to be the table that the model was trained on.
    pub(crate) is_training_table: bool,
}

impl Summary {
    pub(super) fn of(
        model: &Model,
        data: Option<&Dataset<'_>>,
        labelled: Option<AnalysisInput<'_>>,
    ) -> Result<Self> {
        let time = model.schema().survival_columns().map(|columns| columns.names()[0]);
        let kept = model.held_out_scores();
        let is_training_table = match data.zip(kept) {
            Some((data, kept)) => {
                table_fingerprint(data, model.schema())? == kept.table_fingerprint
            }
            None => false,
        };
        let shown = |set: &SetScores| {
            let scores = set.scores.iter().take(MAX_LISTED);
            let scores = scores.map(|(metric, value)| (text::name(metric), *value)).collect();
            SetScores { name: text::name(&set.name), scores, curves: Vec::new(), ..*set }
        };
        Ok(Self {
            held_out: kept.iter().flat_map(|kept| &kept.sets).take(MAX_LISTED).map(shown).collect(),
            is_training_table,
            label: model.schema().label_name().or(time).map(text::name),
            facts: facts(model),
            scores: labelled.map(scores).transpose()?.unwrap_or_default(),
            n_rows: data.map(Dataset::n_rows),
            is_weighted: data.is_some_and(|data| data.targets().weights().is_some()),
        })
    }
}

fn facts(model: &Model) -> Vec<(&'static str, String)> {
    let (schema, objective, trees) = (model.schema(), model.objective(), model.booster().trees());
    let mut facts = vec![("Objective", objective.name().to_owned())];
    let usual = plugin::create::<dyn SavedObjective>(objective.name(), &default_params());
    let usual = usual.map(|objective| objective.params()).unwrap_or_default();
    let is_usual = |param: &ParamDoc| {
        usual.iter().any(|other| (other.name, &other.default) == (param.name, &param.default))
    };
    let set = objective.params().into_iter().filter(|param| !is_usual(param));
    facts.extend(set.map(|param| (param.name, text::name(&param.default))));
    facts.push(("Booster", model.booster().name().to_owned()));
    facts.push(("Rounds", text::count(model.n_rounds())));
    facts.extend(model.best_round().map(|round| ("Best round", format!("{round}, from 0"))));
    if let Some(depth) = trees.iter().map(Tree::depth).max() {
        facts.push(("Trees", format!("{}, at most {depth} deep", text::count(trees.len()))));
        facts.push(("Leaves", text::count(trees.iter().map(Tree::n_leaves).sum())));
    }
    let n_features = text::count(schema.n_features());
    facts.push(match schema.categorical_features().count() {
        0 => ("Features", n_features),
        n => ("Features", format!("{n_features}, of which {} categorical", text::count(n))),
    });
    match (schema.classes(), objective.task(), model.n_outputs()) {
        (Some(classes), ..) => {
            facts.push((
                "Classes",
                text::listed(classes.iter().map(|name| text::name(name)), MAX_LISTED),
            ));
        }
        (None, Task::Multiclass, n_classes) => facts.push(("Classes", text::count(n_classes))),
        (None, _, n_outputs @ 2..) => facts.push(("Outputs", text::count(n_outputs))),
        _ => {}
    }
    facts.extend(model.positive_class().map(|class| ("Positive class", text::name(class))));
    for (fact, names) in
        [("Offset", schema.offset_columns()), ("Read as missing", schema.missing())]
    {
        let listed = || text::listed(names.iter().map(|name| text::name(name)), MAX_LISTED);
        facts.extend((!names.is_empty()).then(|| (fact, listed())));
    }
    facts.extend(
        model.interval_coverage().map(|share| ("Intervals aim to cover", text::percent(share))),
    );
    let sets = model.class_set_coverage();
    facts.extend(sets.map(|share| ("Sets of classes aim to cover", text::percent(share))));
    facts
}

fn scores(input: AnalysisInput<'_>) -> Result<Vec<(String, f64)>> {
    let AnalysisInput { model, data, options, warnings, .. } = input;
    let usual = hedgerow::usual_metrics(model, data, warnings);
    let mut scores =
        model.evaluate(data, &usual.iter().map(String::as_str).collect::<Vec<_>>(), options)?;
    let extras: &[&str] = match model.objective().task() {
        Task::Binary | Task::Multiclass => &["auc"],
        Task::Regression => &["rmse", "mae", "r2"],
        Task::Ranking => &["ndcg@1", "ndcg@5", "ndcg@10"],
        _ => &[],
    };
    for extra in extras {
        if scores.iter().all(|(name, _)| name != extra) {
            // These metrics were not requested, so one that does not apply is simply left out.
            scores
                .extend(model.evaluate(data, &[extra], &input.quiet_options()).unwrap_or_default());
        }
    }
    Ok(scores)
}

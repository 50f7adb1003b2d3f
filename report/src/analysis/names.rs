//! What the page calls features, categories and outputs.

use hedgerow::{Categories, Model, Schema, Task};

use super::{Job, classes, greatest};
use crate::text;

/// As many outputs as there are colours.
const MAX_OUTPUTS: usize = 6;

pub(super) fn feature(schema: &Schema, feature_idx: usize) -> String {
    let names = schema.feature_names();
    names.map_or_else(|| format!("feature {feature_idx}"), |names| text::name(&names[feature_idx]))
}

pub(super) fn category(schema: &Schema, feature_idx: usize, code: u32) -> String {
    match schema.categories(feature_idx) {
        Some(Categories::Named(names)) if let Some(name) = names.get(code as usize) => {
            text::name(name)
        }
        _ => code.to_string(),
    }
}

pub(super) fn class(schema: &Schema, class_idx: usize) -> String {
    let classes = schema.classes();
    classes.map_or_else(|| format!("class {class_idx}"), |names| text::name(&names[class_idx]))
}

pub(super) fn output(model: &Model, output_idx: usize) -> String {
    let (objective, n_outputs) = (model.objective(), model.n_outputs());
    match objective.task() {
        Task::Multiclass => return class(model.schema(), output_idx),
        Task::Binary if n_outputs == 1 => return class(model.schema(), 1),
        Task::Binary => return format!("label {output_idx}"),
        _ if n_outputs == 1 => return text::name(model.schema().label_name().unwrap_or("label")),
        _ => {}
    }
    // A parameter with an item for each output, such as the levels of quantiles, names them.
    let level = objective.params().into_iter().find_map(|param| {
        let items: Vec<&str> =
            param.default.strip_prefix('[')?.strip_suffix(']')?.split(',').collect();
        (items.len() == n_outputs).then(|| format!("level {}", items[output_idx].trim()))
    });
    level.unwrap_or_else(|| format!("output {output_idx}"))
}

/// The outputs that have plots of their own. Each keeps one colour throughout the page.
pub(crate) struct Outputs {
    /// Their positions among the model's, ascending.
    pub(super) shown: Vec<usize>,
    pub(crate) names: Vec<String>,
    pub(crate) n_others: usize,
}

impl Outputs {
    /// The commonest classes in the labels, or else the first outputs.
    pub(super) fn of(model: &Model, labelled: Option<Job<'_>>) -> Self {
        let mut shown = match labelled.filter(|_| model.objective().task() == Task::Multiclass) {
            Some(job) => greatest(&classes::weights(job), MAX_OUTPUTS),
            None => (0..model.n_outputs().min(MAX_OUTPUTS)).collect(),
        };
        shown.sort_unstable();
        let names = shown.iter().map(|&output_idx| output(model, output_idx)).collect();
        Self { n_others: model.n_outputs() - shown.len(), shown, names }
    }

    pub(crate) fn is_single(&self) -> bool {
        self.shown.len() == 1
    }

    /// From a value for every output, those of the shown ones and then the sum of any others.
    pub(super) fn parts(&self, values: &[f64]) -> Vec<f64> {
        let others = (0..values.len()).filter(|idx| !self.shown.contains(idx));
        let rest = (self.n_others > 0).then(|| others.map(|idx| values[idx]).sum());
        self.shown.iter().map(|&idx| values[idx]).chain(rest).collect()
    }
}

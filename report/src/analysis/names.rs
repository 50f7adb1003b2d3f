//! The display names of features, categories, classes and outputs.

use hedgerow::{Categories, Model, Schema, Task};

use crate::text;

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

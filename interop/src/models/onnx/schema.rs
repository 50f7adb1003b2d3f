//! Expresses a schema's origins, missing markers, parts of dates, offset and classes as ONNX operators.

use hedgerow_core::data::{Categories, DatePart, LevelType, Schema};

use super::proto::{Attribute, BOOL, DOUBLE, FLOAT, Graph, INT64, STRING, Tensor, ValueInfo};

const OFFSET: &str = "offset";
const CLASS: &str = "class";

/// Adds the graph's input, and returns it as the model stores it: less its origins, and as `f32`.
pub(super) fn add_input(graph: &mut Graph, name: &str, schema: &Schema) -> String {
    let (n_features, has_origins) = (schema.n_features(), !schema.origins().is_empty());
    graph.input.push(ValueInfo::rows(name, n_features, if has_origins { DOUBLE } else { FLOAT }));
    if !has_origins {
        return name.to_owned();
    }
    let double_data = (0..n_features).map(|idx| schema.origin(idx) as f64).collect();
    let origins = graph
        .constant(&[n_features], Tensor { data_type: DOUBLE, double_data, ..Tensor::default() });
    let shifted = graph.apply("Sub", &[name, &origins]);
    graph.cast(&shifted, FLOAT)
}

/// Adds operators that replace the model's missing markers in `features` by NaN.
pub(super) fn without_markers(graph: &mut Graph, features: &str, schema: &Schema) -> String {
    let are_alike = schema.categorical_features().next().is_none() && schema.origins().is_empty();
    let n_listed = if are_alike { 1 } else { schema.n_features() };
    let markers =
        schema.missing_numbers().into_iter().chain(schema.zero_is_absent().then_some(0.0));
    markers.enumerate().fold(features.to_owned(), |values, (marker_idx, marker)| {
        let stored = |idx| match (schema.categories(idx), schema.origin(idx)) {
            // Category codes must not match a marker, so they are compared with NaN, which equals
            // nothing.
            (Some(Categories::Named(_)), _) => f32::NAN,
            (_, 0) => marker,
            (_, origin) => {
                schema.missing_numbers_less(origin).get(marker_idx).copied().unwrap_or(f32::NAN)
            }
        };
        let markers = (0..n_listed).map(stored).collect();
        let (markers, nan) = (graph.floats(&[n_listed], markers), graph.float(f32::NAN));
        let is_marker = graph.apply("Equal", &[&values, &markers]);
        graph.apply("Where", &[&is_marker, &nan, &values])
    })
}

/// Adds operators that append the model's parts of dates to `features`.
pub(super) fn with_date_parts(graph: &mut Graph, features: &str, schema: &Schema) -> String {
    if schema.date_parts().is_empty() {
        return features.to_owned();
    }
    let add = |&part: &DatePart| date_part(graph, features, part, schema.origin(part.feature_idx));
    let parts: Vec<String> = schema.date_parts().iter().map(add).collect();
    let all: Vec<&str> = [features].into_iter().chain(parts.iter().map(String::as_str)).collect();
    graph.apply_with("Concat", &all, vec![Attribute::int("axis", 1)])
}

/// Follows [`DatePart::of`], with a table of the field's value at each step of its cycle.
fn date_part(graph: &mut Graph, features: &str, part: DatePart, origin: i64) -> String {
    let (step_length, n_steps) = part.cycle();
    let [rounding, origin, step_length, cycle, zero] =
        [DatePart::ROUNDING, origin as f64, step_length, n_steps.into(), 0.0].map(|value| {
            graph.constant(
                &[],
                Tensor { data_type: DOUBLE, double_data: vec![value], ..Tensor::default() },
            )
        });
    let column = graph.integers(&[1], vec![part.feature_idx as i64]);
    let stored = graph.apply_with("Gather", &[features, &column], vec![Attribute::int("axis", 1)]);
    let stored = graph.cast(&stored, DOUBLE);
    let size = graph.apply("Abs", &[&stored]);
    let mut step = graph.apply("Mul", &[&size, &rounding]);
    for (operator, operand) in [("Add", &stored), ("Add", &origin), ("Div", &step_length)] {
        step = graph.apply(operator, &[&step, operand]);
    }
    let step = graph.apply("Floor", &[&step]);
    // A negative remainder is right too, since `Gather` counts it from the table's end.
    let step = graph.apply_with("Mod", &[&step, &cycle], vec![Attribute::int("fmod", 1)]);
    let is_missing = graph.apply("IsNaN", &[&step]);
    let step = graph.apply("Where", &[&is_missing, &zero, &step]);
    let table = (0..n_steps).map(|step| part.at_step(step)).collect();
    let (table, step) = (graph.floats(&[n_steps as usize], table), graph.cast(&step, INT64));
    let (field, nan) = (graph.apply("Gather", &[&table, &step]), graph.float(f32::NAN));
    graph.apply("Where", &[&is_missing, &nan, &field])
}

/// Adds the optional input `offset` to `margins`. Its default is zero.
pub(super) fn with_offset(graph: &mut Graph, margins: &str, n_outputs: usize) -> String {
    let (dims, float_data) = (vec![1, n_outputs as i64], vec![0.0; n_outputs]);
    let zeros =
        Tensor { name: OFFSET.into(), dims, data_type: FLOAT, float_data, ..Tensor::default() };
    graph.initializer.push(zeros);
    graph.input.push(ValueInfo::rows(OFFSET, n_outputs, FLOAT));
    graph.apply("Add", &[margins, OFFSET])
}

/// Adds the output `class`: the likeliest of the schema's classes, in their own type.
pub(super) fn add_class(graph: &mut Graph, margins: &str, n_outputs: usize, schema: &Schema) {
    let Some(classes) = schema.classes() else { return };
    let code = if n_outputs > 1 {
        graph.apply_with("ArgMax", &[margins], vec![Attribute::int("axis", 1)])
    } else {
        let zero = graph.float(0.0);
        let is_positive = graph.apply("Greater", &[margins, &zero]);
        graph.cast(&is_positive, INT64)
    };
    let values = typed(classes, schema.class_type()).unwrap_or_else(|| Tensor {
        data_type: STRING,
        string_data: classes.to_vec(),
        ..Tensor::default()
    });
    graph.output.push(ValueInfo::rows(CLASS, 1, values.data_type));
    let values = graph.constant(&[classes.len()], values);
    let class = graph.apply("Gather", &[&values, &code]);
    graph.rename(&class, CLASS);
}

/// The classes as a tensor of numbers or booleans, or `None` if they are text.
fn typed(classes: &[String], class_type: LevelType) -> Option<Tensor> {
    fn parsed<T: std::str::FromStr>(classes: &[String]) -> Option<Vec<T>> {
        classes.iter().map(|class| class.parse().ok()).collect()
    }
    let empty = Tensor::default();
    Some(match class_type {
        LevelType::Integer => Tensor { data_type: INT64, int64_data: parsed(classes)?, ..empty },
        LevelType::Float => Tensor { data_type: DOUBLE, double_data: parsed(classes)?, ..empty },
        LevelType::Boolean => {
            let int32_data = parsed::<bool>(classes)?.into_iter().map(i32::from).collect();
            Tensor { data_type: BOOL, int32_data, ..empty }
        }
        _ => return None,
    })
}

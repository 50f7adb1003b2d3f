//! Writes ONNX. The graph maps `features` to `prediction` and `margin`, which are all `f32`
//! matrices, and to `class` if the model has class values. `features` is `f64` if any has an origin.

mod graph;
mod proto;
mod schema;
mod transform;
mod trees;

use hedgerow_core::data::Schema;
use hedgerow_core::plugin::{Structure, Task};
use hedgerow_core::{Model, Result, foreign};
use prost::Message;

use super::common::cannot_hold;
use super::schema_json::describe;
use proto::{Attribute, FLOAT, Graph, ML_DOMAIN, OperatorSet, Property, ValueInfo};
use transform::Transform;

const FORMAT: &str = "ONNX";
/// These versions date from 2020, so that old runtimes can read the file.
const IR_VERSION: i64 = 7;
const OPERATOR_SETS: [(&str, i64); 2] = [("", 13), (ML_DOMAIN, 1)];

const INPUT: &str = "features";
const PREDICTION: &str = "prediction";
const MARGIN: &str = "margin";

pub(super) fn write(model: &Model) -> Result<Vec<u8>> {
    let operator_set =
        |(domain, version): (&str, _)| OperatorSet { domain: domain.into(), version };
    let file = proto::Model {
        ir_version: IR_VERSION,
        producer_name: "hedgerow".into(),
        graph: graph(model)?,
        opset_import: OPERATOR_SETS.map(operator_set).into(),
        metadata_props: metadata(model.schema()),
    };
    if i32::try_from(file.encoded_len()).is_err() {
        return Err(cannot_hold(FORMAT, "2 GB or more", ".hedgerow or .ubj"));
    }
    Ok(file.encode_to_vec())
}

fn graph(model: &Model) -> Result<Graph> {
    let (objective, n_outputs) = (model.objective(), model.n_outputs());
    let transform = Transform::of(objective, n_outputs).ok_or_else(|| {
        cannot_hold(FORMAT, format!("the link of the objective {}", objective.name()), ".hedgerow")
    })?;
    let mut graph = Graph { name: "hedgerow".into(), ..Graph::default() };
    let (schema, intercept) = (model.schema(), foreign::intercept(model));
    let features = schema::add_input(&mut graph, INPUT, schema);
    let features = schema::without_markers(&mut graph, &features, schema);
    let features = schema::with_date_parts(&mut graph, &features, schema);
    let mut margins = match model.booster().structure() {
        Structure::Trees(mut trees) => {
            let rounds = model.default_rounds();
            trees.retain(|tree| rounds.contains(&tree.round));
            trees::margins(&mut graph, &features, &trees, intercept)
        }
        Structure::Linear(coefficients) => {
            let coefficients = coefficients.to_dense(schema.n_features())?;
            linear_margins(&mut graph, &features, &coefficients, intercept)
        }
        _ => {
            let booster = format!("the booster {}", model.booster().name());
            return Err(cannot_hold(FORMAT, booster, ".hedgerow"));
        }
    };
    if !schema.offset_columns().is_empty() {
        margins = schema::with_offset(&mut graph, &margins, n_outputs);
    }
    let predictions = transform.add_to(&mut graph, &margins, n_outputs);
    graph.rename(&predictions, PREDICTION);
    graph.rename(&margins, MARGIN);
    let n_predicted = if transform == Transform::Argmax { 1 } else { n_outputs };
    graph.output = vec![
        ValueInfo::rows(PREDICTION, n_predicted, FLOAT),
        ValueInfo::rows(MARGIN, n_outputs, FLOAT),
    ];
    if matches!((objective.task(), n_outputs), (Task::Binary, 1) | (Task::Multiclass, _)) {
        schema::add_class(&mut graph, &margins, n_outputs, schema);
    }
    Ok(graph)
}

fn linear_margins(
    graph: &mut Graph,
    features: &str,
    coefficients: &[Vec<f32>],
    intercept: &[f32],
) -> String {
    let outputs = || coefficients.iter().filter_map(|output| output.split_last());
    let slopes: Vec<f32> = outputs().flat_map(|(_, slopes)| slopes).copied().collect();
    let biases = outputs().zip(intercept).map(|((bias, _), start)| start + bias).collect();
    let n_outputs = intercept.len();
    let slopes = graph.floats(&[n_outputs, slopes.len() / n_outputs], slopes);
    let (biases, zero) = (graph.floats(&[n_outputs], biases), graph.float(0.0));
    let is_missing = graph.apply("IsNaN", &[features]);
    let present = graph.apply("Where", &[&is_missing, &zero, features]);
    graph.apply_with("Gemm", &[&present, &slopes, &biases], vec![Attribute::int("transB", 1)])
}

/// The schema as JSON properties, from which a caller can lay out the input and read the output.
fn metadata(schema: &Schema) -> Vec<Property> {
    let parts = describe(schema).into_iter();
    parts.map(|(key, part)| Property { key: key.into(), value: part.into_json() }).collect()
}

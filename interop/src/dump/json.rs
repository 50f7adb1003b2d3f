//! The JSON dump. Even its spacing matches XGBoost's, so that the two can be compared as text.

use std::fmt::{self, Write};

use hedgerow_core::data::Schema;

use super::formatting::{self, biases_and_weights};
use super::nodes::{Condition, Node, NodeKind, SplitNode, categories, indent};

pub(super) fn tree(nodes: &[Node<'_>], out: &mut String) -> fmt::Result {
    for (idx, Node { id, depth, body, statistics }) in nodes.iter().enumerate() {
        write!(out, "{}{{ \"nodeid\": {id}, ", indent("  ", depth + 1))?;
        match body {
            NodeKind::Leaf(values) => write!(out, "\"leaf\": {} ", formatting::leaf(values))?,
            NodeKind::Split(split) => write_split(split, *depth, out)?,
        }
        for &(name, value) in statistics {
            write!(out, ", \"{name}\": {}", valid(formatting::full(value)))?;
        }
        if matches!(body, NodeKind::Split(_)) {
            out.push_str(", \"children\": [\n");
            continue;
        }
        out.push_str(if statistics.is_empty() { "}" } else { " }" });
        // After a leaf, close each ancestor that does not contain the next node.
        let next_depth = nodes.get(idx + 1).map(|next| next.depth);
        for ended in (next_depth.unwrap_or(0)..*depth).rev() {
            write!(out, "\n{}]}}", indent("  ", ended + 1))?;
        }
        if next_depth.is_some() {
            out.push_str(", \n");
        }
    }
    Ok(())
}

fn write_split(split: &SplitNode<'_>, depth: usize, out: &mut String) -> fmt::Result {
    let SplitNode { name, condition, yes, no, missing, .. } = split;
    write!(out, "\"depth\": {depth}, \"split\": {}, ", formatting::quoted(name))?;
    let condition = match *condition {
        Condition::Below { threshold, origin, is_whole } => {
            valid(formatting::threshold_from(origin, threshold, is_whole))
        }
        Condition::Among { codes, names } => format!("[{}]", categories(codes, names, ", ")),
        Condition::Present => return write!(out, "\"yes\": {yes}, \"no\": {no} "),
    };
    write!(out, "\"split_condition\": {condition}, ")?;
    write!(out, "\"yes\": {yes}, \"no\": {no}, \"missing\": {missing} ")
}

/// Makes a formatted number valid JSON. An infinity becomes a number that overflows to it as an
/// `f32`.
fn valid(number: String) -> String {
    match number.as_str() {
        "inf" | "-inf" => number.replace("inf", "1e+39"),
        "nan" => "null".to_owned(),
        _ => number,
    }
}

pub(super) fn linear(coefficients: &[Vec<f32>], schema: &Schema) -> String {
    let list = |numbers| format!("[\n      {}\n    ]", formatting::joined(numbers, ",\n      "));
    let [biases, weights] = biases_and_weights(coefficients, schema).map(list);
    format!("  {{ \"bias\": {biases},\n    \"weight\": {weights}\n  }}")
}

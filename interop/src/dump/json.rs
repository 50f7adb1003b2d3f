//! The JSON dump. Its spacing is XGBoost's too, so that the two can be compared as text.

use std::fmt::{self, Write};

use super::nodes::{Body, Node, Question, Test, categories, indent};
use super::{biases_and_weights, spelling};

pub(super) fn tree(nodes: &[Node<'_>], out: &mut String) -> fmt::Result {
    for (idx, Node { id, depth, body, statistics }) in nodes.iter().enumerate() {
        write!(out, "{}{{ \"nodeid\": {id}, ", indent("  ", depth + 1))?;
        match body {
            Body::Leaf(values) => write!(out, "\"leaf\": {} ", spelling::leaf(values))?,
            Body::Split(question) => write_question(question, *depth, out)?,
        }
        for &(name, value) in statistics {
            write!(out, ", \"{name}\": {}", valid(spelling::full(value)))?;
        }
        if matches!(body, Body::Split(_)) {
            out.push_str(", \"children\": [\n");
            continue;
        }
        out.push_str(if statistics.is_empty() { "}" } else { " }" });
        // A leaf ends every split that the next node is not below.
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

fn write_question(question: &Question<'_>, depth: usize, out: &mut String) -> fmt::Result {
    let Question { name, test, yes, no, missing, .. } = question;
    write!(out, "\"depth\": {depth}, \"split\": {}, ", spelling::quoted(name))?;
    let condition = match *test {
        Test::Below { threshold, is_whole } => valid(spelling::threshold(threshold, is_whole)),
        Test::Among { codes, names } => format!("[{}]", categories(codes, names, ", ")),
        Test::Present => return write!(out, "\"yes\": {yes}, \"no\": {no} "),
    };
    write!(out, "\"split_condition\": {condition}, ")?;
    write!(out, "\"yes\": {yes}, \"no\": {no}, \"missing\": {missing} ")
}

/// JSON has no infinity, but it has numbers that become infinite as 32-bit floats.
fn valid(number: String) -> String {
    match number.as_str() {
        "inf" | "-inf" => number.replace("inf", "1e+39"),
        "nan" => "null".to_owned(),
        _ => number,
    }
}

pub(super) fn linear(coefficients: &[Vec<f32>]) -> String {
    let list = |numbers: Vec<String>| format!("[\n      {}\n    ]", numbers.join(",\n      "));
    let [biases, weights] = biases_and_weights(coefficients).map(list);
    format!("  {{ \"bias\": {biases},\n    \"weight\": {weights}\n  }}")
}

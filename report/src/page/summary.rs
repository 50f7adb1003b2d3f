//! The top of the page: scores, facts, and what more data would add.

use crate::analysis::summary::Summary;
use crate::markup::{Element, element};
use crate::text;

pub(super) fn overview(summary: &Summary) -> Vec<Element> {
    let entry = |name: &str, value: &str| {
        element("div").child(element("dt").text(name)).child(element("dd").text(value))
    };
    let mut parts = Vec::new();
    let mut add_scores = |heading: String, scores: &[(String, f64)]| {
        let scores = scores.iter().map(|(name, value)| entry(name, &text::number(*value)));
        parts.push(element("h3").class("rows").text(heading));
        parts.push(element("dl").class("scores").children(scores));
    };
    for set in &summary.held_out {
        let rows = text::counted(set.n_rows, "row");
        add_scores(
            format!("On rows that it was not trained on: {}, {rows}", set.name),
            &set.scores,
        );
    }
    if !summary.scores.is_empty() {
        let heading = match summary.is_training_table {
            true => "On the training table, which flatters the model",
            false => {
                "On this data. These are training scores, which flatter the model, if it was \
                      trained on these rows"
            }
        };
        add_scores(heading.to_owned(), &summary.scores);
    }
    let rows = summary.n_rows.map(|n_rows| ("Rows of data", text::count(n_rows)));
    let facts = summary.facts.iter().chain(&rows).map(|(name, value)| entry(name, value));
    parts.push(element("dl").class("facts").children(facts));
    let hint = match summary.n_rows {
        None => {
            "This page comes from the model alone. A table of rows would add SHAP values and \
             dependence plots, and its labels would add scores and plots of the predictions."
        }
        Some(_) if summary.scores.is_empty() => {
            "The data has no labels. They would add scores and plots of the predictions."
        }
        Some(_) => return parts,
    };
    parts.push(element("p").class("hint").text(hint));
    parts
}

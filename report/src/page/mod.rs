//! Renders an analysis as an HTML page, with a module for each section.

mod classes;
mod curves;
mod dependence;
mod figure;
mod importance;
mod ranking;
mod regression;
mod summary;
mod survival;
mod tree;

use crate::analysis::{Analysis, Evaluation};
use crate::markup::{element, style_sheet};
use crate::text;
use figure::Section;

/// The page's Content Security Policy. Even if markup were injected, it could run and fetch
/// nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

pub(crate) fn render(analysis: &Analysis, title: Option<&str>) -> String {
    let title = match (title, &analysis.summary.label) {
        (Some(title), _) => title.to_owned(),
        (None, Some(label)) => format!("A model of {label}"),
        (None, None) => "Model report".to_owned(),
    };
    let shap = analysis.shap.as_ref().and_then(|shap| shap.as_ref().ok());
    let sections = [
        curves::section(&analysis.learning),
        analysis.evaluation.as_ref().map(|evaluation| evaluation_section(evaluation, analysis)),
        Some(importance::section(analysis)),
        shap.and_then(|shap| importance::swarms_by_output(shap, &analysis.outputs)),
        shap.and_then(|shap| dependence::section(shap, &analysis.outputs)),
        analysis.tree.as_ref().map(tree::section),
    ];
    let link = |section: &Section| {
        element("a").set("href", format_args!("#{}", section.id)).text(section.heading)
    };
    let header = element("header")
        .child(element("p").class("brand").text("hedgerow report"))
        .child(element("h1").text(&title))
        .child(element("nav").children(sections.iter().flatten().map(link)));
    let main = element("main")
        .children(summary::overview(&analysis.summary))
        .children(sections.into_iter().flatten().map(Section::draw));
    let head = element("head")
        .child(element("meta").set("charset", "utf-8"))
        .child(element("meta").set("http-equiv", "Content-Security-Policy").set("content", POLICY))
        .child(
            element("meta")
                .set("name", "viewport")
                .set("content", "width=device-width, initial-scale=1"),
        )
        .child(element("title").text(&title))
        .child(style_sheet(include_str!("style.css")));
    let body = element("body").child(header).child(main);
    format!("<!doctype html>\n{}\n", element("html").set("lang", "en").child(head).child(body))
}

fn evaluation_section(evaluation: &Evaluation, analysis: &Analysis) -> Section {
    let (summary, outputs) = (&analysis.summary, &analysis.outputs);
    let n_rows = summary.n_rows.unwrap_or(0);
    let figures = match evaluation {
        Evaluation::Classes(classes) => classes::figures(classes, outputs),
        Evaluation::Regression(regression) => regression::figures(regression, outputs, n_rows),
        Evaluation::Ranking(ranking) => ranking::figures(ranking),
        Evaluation::Survival(survival) => survival::figures(survival),
    };
    let caution = match summary.is_training_table {
        true => "This is the training table, so the model will do worse on new rows.",
        false => "Rows that the model was trained on flatter it.",
    };
    let preface = format!(
        "The predictions against the labels of {}{}. {caution}",
        text::counted(n_rows, "row"),
        if summary.is_weighted { ", each counted by its weight" } else { "" },
    );
    Section { id: "predictions", heading: "Predictions", preface, figures }
}

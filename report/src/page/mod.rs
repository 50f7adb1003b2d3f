//! The page: sections of figures, each with a caption that says how to read it.

mod classes;
mod curves;
mod dependence;
mod importance;
mod ranking;
mod regression;
mod summary;
mod survival;
mod tree;

use crate::analysis::{Analysis, Fit, Outputs};
use crate::chart::{self, Colour};
use crate::markup::{Element, element, style_sheet};
use crate::text;

/// Even if markup slipped in, it could run nothing and fetch nothing.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";

struct Section {
    id: &'static str,
    heading: &'static str,
    /// What to know before looking at the figures, or why there are none.
    preface: String,
    figures: Vec<Figure>,
}

struct Figure {
    heading: String,
    drawing: Element,
    legend: Option<Element>,
    caption: String,
}

pub(crate) fn render(analysis: &Analysis, title: Option<&str>) -> String {
    let title = match (title, &analysis.summary.label) {
        (Some(title), _) => title.to_owned(),
        (None, Some(label)) => format!("A model of {label}"),
        (None, None) => "Model report".to_owned(),
    };
    let shap = analysis.shap.as_ref().and_then(|shap| shap.as_ref().ok());
    let sections = [
        curves::section(&analysis.learning),
        analysis.fit.as_ref().map(|fit| fit_section(fit, analysis)),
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

fn fit_section(fit: &Fit, analysis: &Analysis) -> Section {
    let (summary, outputs) = (&analysis.summary, &analysis.outputs);
    let n_rows = summary.n_rows.unwrap_or(0);
    let figures = match fit {
        Fit::Classes(classes) => classes::figures(classes, outputs),
        Fit::Regression(regression) => regression::figures(regression, outputs, n_rows),
        Fit::Ranking(ranking) => ranking::figures(ranking),
        Fit::Survival(survival) => survival::figures(survival),
    };
    let preface = format!(
        "The predictions against the labels of {}{}. Rows that the model was trained on flatter it.",
        text::counted(n_rows, "row"),
        if summary.is_weighted { ", each counted by its weight" } else { "" },
    );
    Section { id: "predictions", heading: "Predictions", preface, figures }
}

impl Section {
    fn draw(self) -> Element {
        element("section")
            .set("id", self.id)
            .child(element("h2").text(self.heading))
            .child(element("p").text(self.preface))
            .child(
                element("div")
                    .class("figures")
                    .children(self.figures.into_iter().map(Figure::draw)),
            )
    }
}

impl Figure {
    fn new(heading: impl Into<String>, drawing: Element, caption: impl Into<String>) -> Self {
        Self { heading: heading.into(), drawing, legend: None, caption: caption.into() }
    }

    fn with_legend(self, entries: impl IntoIterator<Item = (Colour, String)>) -> Self {
        Self { legend: Some(chart::legend(entries)), ..self }
    }

    /// With a legend of all the outputs, if there are several.
    fn with_outputs(self, outputs: &Outputs) -> Self {
        let others =
            (outputs.n_others > 0).then(|| format!("{} more", text::count(outputs.n_others)));
        let names = outputs.names.iter().cloned().chain(others);
        if outputs.is_single() {
            self
        } else {
            self.with_legend((0..).map(Colour::Series).zip(names))
        }
    }

    fn draw(self) -> Element {
        let drawing = self.drawing.set("aria-label", format_args!("Chart: {}", self.heading));
        element("figure")
            .child(element("h3").text(self.heading))
            .child(element("div").class("drawing").child(drawing))
            .children(self.legend)
            .child(element("figcaption").text(self.caption))
    }
}

/// A sentence that owns up to a sample, or nothing if every row is drawn.
fn sample_note(what: &str, n_drawn: usize, n_rows: usize) -> String {
    match n_drawn < n_rows {
        true => format!(
            " The {what} are of a random {} of the {} rows.",
            text::count(n_drawn),
            text::count(n_rows)
        ),
        false => String::new(),
    }
}

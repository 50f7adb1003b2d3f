//! The building blocks of the page: sections, and figures with captions.

use crate::analysis::ShownOutputs;
use crate::chart::{self, Colour};
use crate::markup::{Element, element};
use crate::text;

pub(super) struct Section {
    pub(super) id: &'static str,
    pub(super) heading: &'static str,
    /// The text above the figures, or the reason why there are none.
    pub(super) preface: String,
    pub(super) figures: Vec<Figure>,
}

pub(super) struct Figure {
    pub(super) heading: String,
    pub(super) drawing: Element,
    pub(super) legend: Option<Element>,
    pub(super) caption: String,
}

impl Section {
    pub(super) fn draw(self) -> Element {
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
    pub(super) fn new(
        heading: impl Into<String>,
        drawing: Element,
        caption: impl Into<String>,
    ) -> Self {
        Self { heading: heading.into(), drawing, legend: None, caption: caption.into() }
    }

    pub(super) fn with_legend(self, entries: impl IntoIterator<Item = (Colour, String)>) -> Self {
        Self { legend: Some(chart::legend(entries)), ..self }
    }

    /// Adds a legend of the outputs, if there are several.
    pub(super) fn with_outputs(self, outputs: &ShownOutputs) -> Self {
        let others =
            (outputs.n_others > 0).then(|| format!("{} more", text::count(outputs.n_others)));
        let names = outputs.names.iter().cloned().chain(others);
        if outputs.is_single() {
            self
        } else {
            self.with_legend((0..).map(Colour::Series).zip(names))
        }
    }

    pub(super) fn draw(self) -> Element {
        let drawing = self.drawing.set("aria-label", format_args!("Chart: {}", self.heading));
        element("figure")
            .child(element("h3").text(self.heading))
            .child(element("div").class("drawing").child(drawing))
            .children(self.legend)
            .child(element("figcaption").text(self.caption))
    }
}

/// A sentence which says that only a sample of the rows is drawn. It is empty if all rows are.
pub(super) fn sample_note(what: &str, n_drawn: usize, n_rows: usize) -> String {
    match n_drawn < n_rows {
        true => format!(
            " The {what} are of a random {} of the {} rows.",
            text::count(n_drawn),
            text::count(n_rows)
        ),
        false => String::new(),
    }
}

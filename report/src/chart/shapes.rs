//! SVG primitives, positioned in pixels.

use std::fmt::{self, Display};

use hedgerow_core::math::MinMax;

use crate::markup::{Element, element};

/// An x and a y coordinate.
pub(crate) type Point = [f64; 2];

/// A length in pixels, displayed to one decimal place.
#[derive(Clone, Copy)]
pub(crate) struct Px(pub(crate) f64);

impl Display for Px {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        ((self.0 * 10.0).round() / 10.0).fmt(out)
    }
}

pub(crate) fn svg([width, height]: Point) -> Element {
    element("svg")
        .set("viewBox", format_args!("0 0 {} {}", Px(width), Px(height)))
        .set("role", "img")
}

/// A text element at a position in pixels. `class` is from the style sheet, such as `middle` or
/// `end`.
pub(crate) fn text_at([x, y]: Point, class: &str, text: impl Display) -> Element {
    element("text").set("x", Px(x)).set("y", Px(y)).class(class).text(text)
}

/// A rectangle between two corners in pixels.
pub(crate) fn rectangle(a: Point, b: Point) -> Element {
    let corner = element("rect").set("x", Px(a[0].smaller(b[0]))).set("y", Px(a[1].smaller(b[1])));
    corner.set("width", Px((a[0] - b[0]).abs())).set("height", Px((a[1] - b[1]).abs()))
}

//! The frame round a chart's marks: margins that fit the labels, grid lines, ticks and titles.

use hedgerow_core::math::MinMax;

use super::axis::Axis;
use super::shapes::{Point, Px, svg, text_at};
use crate::markup::{Element, element};
use crate::text;

/// The width of every chart in pixels, which a phone shows at nearly full size.
const WIDTH: f64 = 380.0;
const TOP: f64 = 8.0;
const LINE_HEIGHT: f64 = 18.0;
const GAP: f64 = 7.0;
/// The most pixels that a category's name may take beside the chart, and slanted under it.
const MAX_BESIDE: f64 = 125.0;
const MAX_SLANTED: f64 = 105.0;

pub(super) struct Frame {
    pub(super) x: Axis,
    pub(super) y: Axis,
    left: f64,
    right: f64,
    bottom: f64,
    /// Whether the names under the chart are too wide to lie flat.
    is_slanted: bool,
}

impl Frame {
    pub(super) fn new(x: Axis, y: Axis, height: f64, spare: f64) -> Self {
        let title = if y.title.is_empty() { 0.0 } else { LINE_HEIGHT };
        let left = title + widest(&y).smaller(MAX_BESIDE) + GAP + 2.0;
        let overhang = if x.is_named { 0.0 } else { widest(&x) / 2.0 };
        let right = WIDTH - spare.larger(overhang).larger(14.0);
        let is_slanted = x.is_named && widest(&x) + 4.0 > (right - left) / x.ticks.len() as f64;
        Self { x, y, left, right, bottom: TOP + height, is_slanted }
    }

    pub(super) fn pixels(&self, [x, y]: Point) -> Point {
        [
            self.left + self.x.share(x) * (self.right - self.left),
            self.bottom - self.y.share(y) * (self.bottom - TOP),
        ]
    }

    pub(super) fn draw(&self) -> Element {
        let Self { left, right, bottom, .. } = *self;
        let labels =
            if self.is_slanted { 0.75 * widest(&self.x).smaller(MAX_SLANTED) } else { 0.0 };
        let title_y = bottom + labels + 2.0 * LINE_HEIGHT;
        let x_title = text::fitted(&self.x.title, 2.0 * (WIDTH - left.midpoint(right)));
        let y_title = text::fitted(&self.y.title, bottom + TOP);
        svg([WIDTH, title_y + 6.0])
            .child(self.grid())
            .children(self.x_labels())
            .children(self.y_labels())
            .child(text_at([left.midpoint(right), title_y], "middle", x_title))
            .child(
                text_at([-TOP.midpoint(bottom), 11.0], "middle", y_title)
                    .set("transform", "rotate(-90)"),
            )
    }

    fn grid(&self) -> Element {
        let [left, right, top, bottom] = [self.left, self.right, TOP, self.bottom].map(Px);
        let mut path = String::new();
        for &(x, _) in self.x.ticks.iter().filter(|_| !self.x.is_named) {
            path += &format!("M{} {top}V{bottom}", Px(self.pixels([x, 0.0])[0]));
        }
        for &(y, _) in self.y.ticks.iter().filter(|_| !self.y.is_named) {
            path += &format!("M{left} {}H{right}", Px(self.pixels([0.0, y])[1]));
        }
        element("path").class("grid").set("d", path)
    }

    fn x_labels(&self) -> Vec<Element> {
        let place = |value: f64| [self.pixels([value, 0.0])[0], self.bottom + 16.0];
        let label = |(value, name): &(f64, String)| match place(*value) {
            [x, y] if self.is_slanted => {
                let (x, y) = (x + 4.0, y - 4.0);
                let turn = format!("rotate(-45 {} {})", Px(x), Px(y));
                name_at([x, y], name, MAX_SLANTED.smaller(1.4 * x)).set("transform", turn)
            }
            place => text_at(place, if self.x.is_named { "middle" } else { "middle soft" }, name),
        };
        let Axis { ticks, strips, .. } = &self.x;
        if self.x.is_named {
            return ticks.iter().map(label).collect();
        }
        // Thin out tick labels that would touch, keeping 0, and drop those that overlap a strip's
        // name.
        let pitch = if let [a, b, ..] = &ticks[..] { place(b.0)[0] - place(a.0)[0] } else { WIDTH };
        let stride = ((widest(&self.x) + 3.0) / pitch).ceil().larger(1.0) as usize;
        let first = ticks.iter().position(|tick| tick.0 == 0.0).unwrap_or(0) % stride;
        let edge = |(value, name): &(f64, String), side: f64| {
            place(*value)[0] + side * text::width(name) / 2.0
        };
        let is_clear = |tick: &&_| strips.iter().all(|strip| edge(tick, 1.0) < edge(strip, -1.0));
        ticks.iter().skip(first).step_by(stride).filter(is_clear).chain(strips).map(label).collect()
    }

    fn y_labels(&self) -> impl Iterator<Item = Element> {
        self.y.ticks.iter().map(|(value, name)| {
            let place = [self.left - GAP, self.pixels([0.0, *value])[1] + 4.0];
            if self.y.is_named {
                name_at(place, name, MAX_BESIDE)
            } else {
                text_at(place, "end soft", name)
            }
        })
    }
}

/// A right-aligned name at `place`. If it is shortened to fit `room`, a tooltip has it in full.
fn name_at(place: Point, name: &str, room: f64) -> Element {
    let label = text_at(place, "end", text::fitted(name, room));
    if text::width(name) > room { label.tooltip(name) } else { label }
}

fn widest(axis: &Axis) -> f64 {
    axis.ticks.iter().map(|(_, label)| text::width(label)).fold(0.0, f64::larger)
}

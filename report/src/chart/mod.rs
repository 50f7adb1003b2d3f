//! Charts in SVG. A caller gives two axes and then marks, in the data's own units.
//!
//! Invariant: every coordinate comes from [`Axis::share`], so it is finite and inside the frame.
//! Colours are classes of the style sheet, which has a light and a dark set.

mod axis;
mod frame;
mod shapes;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

pub(crate) use axis::{Axis, extent};
use frame::Frame;
pub(crate) use shapes::{Point, Px, rectangle, svg, text_at};

use hedgerow_core::math::MinMax;

use crate::markup::{Element, element};

/// Dots are spread over this many SVG paths, so that overlapping dots darken and no colour is
/// always on top.
const N_LAYERS: usize = 20;
/// The number of shades in the colour scale from low to high.
const N_SHADES: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Colour {
    /// The colour of missing values, leftovers and reference lines.
    Grey,
    /// One of six colours that are distinct for colour-blind readers. Higher indices are grey.
    Series(usize),
    Shade(usize),
}

impl Colour {
    pub(crate) const MAIN: Self = Self::Series(0);
    pub(crate) const ACCENT: Self = Self::Series(1);

    /// The shade for `share`, from blue at 0 to orange at 1.
    pub(crate) fn shade(share: f64) -> Self {
        Self::Shade(((share * N_SHADES as f64) as usize).min(N_SHADES - 1))
    }
}

impl Display for Colour {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Series(idx @ 0..6) => write!(out, "c{idx}"),
            Self::Grey | Self::Series(_) => out.write_str("grey"),
            Self::Shade(idx) => write!(out, "s{idx}"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Stroke {
    Solid,
    Dashed,
    /// A thin reference line, such as a diagonal or a zero line.
    Guide,
}

#[must_use]
pub(crate) struct Chart {
    frame: Frame,
    marks: Vec<Element>,
}

impl Chart {
    pub(crate) fn new(x: Axis, y: Axis) -> Self {
        Self { frame: Frame::new(x, y, 230.0, 0.0), marks: Vec::new() }
    }

    /// A chart with a diagonal and both axes from 0 to 100%, or only up to `highest` if that is
    /// low.
    pub(crate) fn of_shares(x_title: &str, y_title: &str, highest: f64) -> Self {
        let axis = if highest > 0.0 && highest < 0.5 {
            Axis::spanning([0.0, highest])
        } else {
            Axis::shares()
        };
        let mut chart = Self::new(axis.clone().titled(x_title), axis.titled(y_title));
        chart.diagonal();
        chart
    }

    /// A chart with a row for each name, from the top down, and `spare` pixels to its right.
    pub(crate) fn of_rows(x: Axis, names: Axis, row_height: f64, spare: f64) -> Self {
        let height = names.ticks.len().max(1) as f64 * row_height;
        Self { frame: Frame::new(x, names.reversed(), height, spare), marks: Vec::new() }
    }

    pub(crate) fn x(&self) -> &Axis {
        &self.frame.x
    }

    pub(crate) fn y(&self) -> &Axis {
        &self.frame.y
    }

    /// Draws a line through `points`. A point that is not finite breaks the line.
    pub(crate) fn line(
        &mut self,
        points: impl IntoIterator<Item = Point>,
        colour: Colour,
        stroke: Stroke,
    ) {
        let points: Vec<Point> = points.into_iter().collect();
        let mut path = String::new();
        for run in points.split(|point| !is_finite(point)).filter(|run| !run.is_empty()) {
            let places: Vec<String> = run.iter().map(|&point| self.place(point)).collect();
            // The zero-length segment makes a single point visible.
            path += &format!("M{}h0", places.join(" "));
        }
        let style = match stroke {
            Stroke::Solid => "line",
            Stroke::Dashed => "line dashed",
            Stroke::Guide => "line guide",
        };
        self.marks.push(element("path").class(format_args!("{style} {colour}")).set("d", path));
    }

    pub(crate) fn vertical(&mut self, x: f64) {
        self.line(self.y().ends().map(|y| [x, y]), Colour::Grey, Stroke::Guide);
    }

    pub(crate) fn horizontal(&mut self, y: f64) {
        self.line(self.x().ends().map(|x| [x, y]), Colour::Grey, Stroke::Guide);
    }

    /// Draws the line on which x equals y. The two axes must have the same range.
    pub(crate) fn diagonal(&mut self) {
        self.line(self.x().ends().map(|x| [x, x]), Colour::Grey, Stroke::Guide);
    }

    /// Draws many small dots, at about a dozen bytes each. Points that are not finite are left out.
    pub(crate) fn dots(&mut self, dots: impl IntoIterator<Item = (Point, Colour)>) {
        let mut paths = BTreeMap::<_, String>::new();
        for (idx, (point, colour)) in dots.into_iter().filter(|dot| is_finite(&dot.0)).enumerate() {
            *paths.entry((idx % N_LAYERS, colour)).or_default() +=
                &format!("M{}h0", self.place(point));
        }
        let path = |((_, colour), path)| {
            element("path").class(format_args!("dots {colour}")).set("d", path)
        };
        self.marks.extend(paths.into_iter().map(path));
    }

    pub(crate) fn marker(
        &mut self,
        point: Point,
        radius: f64,
        colour: Colour,
        tooltip: impl Display,
    ) {
        if is_finite(&point) {
            let [x, y] = self.frame.pixels(point);
            let circle = element("circle").set("cx", Px(x)).set("cy", Px(y)).set("r", Px(radius));
            self.marks.push(circle.class(format_args!("marker {colour}")).tooltip(tooltip));
        }
    }

    /// Fills the rectangle between two corners. `strength` is its opacity, from 0 to 1.
    pub(crate) fn block(
        &mut self,
        corners: [Point; 2],
        colour: Colour,
        strength: f64,
        tooltip: impl Display,
    ) {
        let block = rectangle(self.frame.pixels(corners[0]), self.frame.pixels(corners[1]));
        let block = block.class(format_args!("block {colour}"));
        self.marks.push(block.set("fill-opacity", format_args!("{strength:.2}")).tooltip(tooltip));
    }

    /// Writes `text` level with a point, and `shift` pixels to its right.
    pub(crate) fn label(&mut self, point: Point, shift: f64, class: &str, text: impl Display) {
        let [x, y] = self.frame.pixels(point);
        self.marks.push(text_at([x + shift, y + 4.0], class, text));
    }

    /// The distance in pixels between two values of x.
    pub(crate) fn width_between(&self, a: f64, b: f64) -> f64 {
        (self.frame.pixels([a, 0.0])[0] - self.frame.pixels([b, 0.0])[0]).abs()
    }

    pub(crate) fn finish(self) -> Element {
        self.frame.draw().children(self.marks)
    }

    fn place(&self, point: Point) -> String {
        let [x, y] = self.frame.pixels(point);
        format!("{} {}", Px(x), Px(y))
    }
}

fn is_finite(point: &Point) -> bool {
    point.iter().all(|value| value.is_finite())
}

/// Beeswarm offsets: a sideways offset from -1 to 1 for each value, which stacks values that are
/// close on `axis`.
pub(crate) fn swarm(values: &[f64], axis: &Axis) -> Vec<f64> {
    const N_PILES: f64 = 80.0;
    /// A pile needs at least this many dots to span the full range of offsets.
    const FULL_PILE: f64 = 12.0;
    let mut heights = [0u32; N_PILES as usize + 1];
    let stack = |&value: &f64| {
        let height = &mut heights[(axis.share(value) * N_PILES) as usize];
        *height += 1;
        f64::from(*height / 2) * if *height % 2 == 0 { 1.0 } else { -1.0 }
    };
    let steps: Vec<f64> = values.iter().map(stack).collect();
    let tallest = steps.iter().fold(FULL_PILE / 2.0, |tallest, step| step.abs().larger(tallest));
    steps.into_iter().map(|step| step / tallest).collect()
}

/// A legend of colours. It is HTML and not SVG, so that it wraps.
pub(crate) fn legend(entries: impl IntoIterator<Item = (Colour, String)>) -> Element {
    let entry = |(colour, name)| element("li").child(element("i").class(colour)).text(name);
    element("ul").class("legend").children(entries.into_iter().map(entry))
}

/// A [`legend`] entry that shows the colour scale.
pub(crate) fn shade_key(low: &str, high: &str) -> Element {
    let shades = (0..N_SHADES).map(|idx| element("i").class(Colour::Shade(idx)));
    element("li").text(low).child(element("span").class("shades").children(shades)).text(high)
}

//! Draws the first tree, from left to right so that feature names have room.

use hedgerow_core::math::MinMax;

use super::figure::{Figure, Section};
use crate::analysis::tree::{Condition, DrawnTree, Node, NodeKind};
use crate::chart::{self, Colour, Point, Px};
use crate::markup::{Element, element};
use crate::text;

/// A node's width and height in pixels. `PITCH` is the spacing between levels and between leaves.
const BOX: Point = [162.0, 38.0];
const PITCH: Point = [248.0, 45.0];
const TEXT_WIDTH: f64 = BOX[0] - 14.0;
const MAX_EDGE_WIDTH: f64 = 22.0;
const MAX_LISTED_VALUES: usize = 24;

pub(super) fn section(tree: &DrawnTree) -> Section {
    let mut drawing = Drawing { largest_value: largest_value(&tree.root), ..Drawing::default() };
    drawing.add(&tree.root, 0);
    let size = [drawing.depth as f64 * PITCH[0] + BOX[0] + 2.0, drawing.n_ends as f64 * PITCH[1]];
    let svg = chart::svg(size).class("tree").set("height", Px(size[1]));
    let heading = match &tree.output {
        Some(output) => format!("The first tree, for {output}"),
        None => "The first tree".to_owned(),
    };
    let leaf = match tree.has_vector_leaves {
        true => "its values, one an output, to the row's scores",
        false => "its value to the row's score: orange raises it and blue lowers it",
    };
    let caption = format!(
        "A row starts at the left and follows its answers to a leaf, which adds {leaf}. A line's \
         width is its cover: its share of the training rows' hessians, which is roughly its share \
         of the rows. Rest the pointer on a box for its full text."
    );
    let mut preface = format!(
        "Boosting starts with this tree of {}, and later trees correct it.",
        leaves(tree.n_leaves)
    );
    if drawing.depth < tree.depth {
        preface += &format!(" The first {} of its {} levels are drawn.", drawing.depth, tree.depth);
    }
    let figure = Figure::new(heading, svg.children(drawing.edges).children(drawing.nodes), caption);
    Section { id: "tree", heading: "A tree", preface, figures: vec![figure] }
}

#[derive(Default)]
struct Drawing {
    edges: Vec<Element>,
    nodes: Vec<Element>,
    /// The number of leaves and collapsed subtrees drawn so far. Each takes one line.
    n_ends: usize,
    depth: usize,
    largest_value: f64,
}

impl Drawing {
    /// Draws a node and its subtree, and returns the midpoint of the node's left side.
    fn add(&mut self, node: &Node, depth: usize) -> Point {
        self.depth = self.depth.max(depth);
        let x = 1.0 + depth as f64 * PITCH[0];
        let cover = node
            .cover
            .map(|cover| format!("{} of cover", text::percent(cover)))
            .unwrap_or_default();
        let mut details = String::new();
        let (y, lines, tint) = match &node.kind {
            NodeKind::Split { feature, condition, children, missing_is_yes } => {
                let ends = children.each_ref().map(|child| self.add(child, depth + 1));
                let y = ends[0][1].midpoint(ends[1][1]);
                let answers =
                    if *missing_is_yes { ["yes, missing", "no"] } else { ["yes", "no, missing"] };
                for idx in 0..2 {
                    self.add_edge([x + BOX[0], y], ends[idx], children[idx].cover, answers[idx]);
                }
                let [brief, full] = describe(condition);
                details = full;
                (y, [feature.clone(), brief], None)
            }
            NodeKind::Leaf(values) => {
                let list = |limit| text::listed(values.iter().map(|&value| signed(value)), limit);
                let fits = |&limit: &usize| text::width(&list(limit)) <= TEXT_WIDTH;
                let n_shown = (1..=MAX_LISTED_VALUES).rev().find(fits).unwrap_or(1);
                if n_shown < values.len() {
                    details = format!(": {}", list(MAX_LISTED_VALUES));
                }
                let tint = if let [value] = values[..] { Some(value) } else { None };
                (self.next_line(), [list(n_shown), cover], tint)
            }
            NodeKind::Collapsed { n_leaves, range: [low, high] } => {
                let range = format!("{} to {}", signed(*low), signed(*high));
                (self.next_line(), [leaves(*n_leaves), range], None)
            }
        };
        let shape =
            chart::rectangle([x, y - BOX[1] / 2.0], [x + BOX[0], y + BOX[1] / 2.0]).set("rx", 6);
        let shape = match (tint, &node.kind) {
            (Some(value), _) => {
                let colour = if value > 0.0 { Colour::ACCENT } else { Colour::MAIN };
                let strength =
                    0.05 + 0.35 * value.abs() / self.largest_value.larger(f64::MIN_POSITIVE);
                shape
                    .class(format_args!("leaf {colour}"))
                    .set("fill-opacity", format_args!("{strength:.2}"))
            }
            (None, NodeKind::Collapsed { .. }) => shape.class("node dashed"),
            (None, _) => shape.class("node"),
        };
        let line = |idx: usize, shift: f64, class| {
            chart::text_at(
                [x + BOX[0] / 2.0, y + shift],
                class,
                text::fitted(&lines[idx], TEXT_WIDTH),
            )
        };
        let parts = [shape, line(0, -3.0, "middle strong"), line(1, 12.0, "middle")];
        self.nodes.push(
            element("g").tooltip(format!("{} {}{details}", lines[0], lines[1])).children(parts),
        );
        [x, y]
    }

    fn next_line(&mut self) -> f64 {
        self.n_ends += 1;
        (self.n_ends as f64 - 0.5) * PITCH[1]
    }

    fn add_edge(&mut self, from: Point, to: Point, cover: Option<f64>, answer: &str) {
        let width = 1.2 + MAX_EDGE_WIDTH * cover.unwrap_or(0.0);
        // The edge bends early, to leave a horizontal stretch for its label.
        let [x0, y0, x1, y1, bend, level] =
            [from[0], from[1], to[0], to[1], from[0] + 22.0, from[0] + 50.0].map(Px);
        let path = format!("M{x0} {y0}C{bend} {y0} {bend} {y1} {level} {y1}H{x1}");
        self.edges
            .push(element("path").class("edge grey").set("stroke-width", Px(width)).set("d", path));
        let shift = if to[1] < from[1] { -width / 2.0 - 4.0 } else { width / 2.0 + 12.0 };
        self.nodes.push(chart::text_at([to[0] - 5.0, to[1] + shift], "end soft", answer));
    }
}

/// The text for a split's node, and the extra text for its tooltip.
fn describe(condition: &Condition) -> [String; 2] {
    match condition {
        Condition::Below(threshold) => [format!("< {threshold}"), String::new()],
        Condition::OneOf { count: 1, names } => [format!("is {names}"), String::new()],
        Condition::OneOf { count, names } => match format!("in {{{names}}}") {
            brief if text::width(&brief) <= TEXT_WIDTH => [brief, String::new()],
            _ => [format!("is one of {count} categories"), format!(": {names}")],
        },
    }
}

fn largest_value(node: &Node) -> f64 {
    match &node.kind {
        NodeKind::Split { children, .. } => {
            children.iter().map(largest_value).fold(0.0, f64::larger)
        }
        NodeKind::Leaf(values) => values.iter().map(|value| value.abs()).fold(0.0, f64::larger),
        NodeKind::Collapsed { .. } => 0.0,
    }
}

fn leaves(count: usize) -> String {
    format!("{} {}", text::count(count), if count == 1 { "leaf" } else { "leaves" })
}

fn signed(value: f64) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, text::to_digits(value, 3))
}

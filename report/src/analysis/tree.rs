//! Extracts the top levels of the first tree, for drawing.

use hedgerow::tree::{Rule, Tree};
use hedgerow::{Model, Schema, Structure};

use super::names;
use crate::text;
use crate::value_format::ValueFormat;

/// The number of levels of splits that are drawn.
const MAX_DEPTH: usize = 4;
const MAX_CATEGORIES: usize = 12;

pub(crate) struct DrawnTree {
    pub(crate) root: Node,
    /// The name of the output that the tree adds to, if the model has others.
    pub(crate) output: Option<String>,
    pub(crate) depth: usize,
    pub(crate) n_leaves: usize,
    pub(crate) has_vector_leaves: bool,
}

pub(crate) struct Node {
    /// The node's share of the root's cover, if the tree has covers.
    pub(crate) cover: Option<f64>,
    pub(crate) kind: NodeKind,
}

pub(crate) enum NodeKind {
    Split {
        feature: String,
        condition: Condition,
        /// The children for yes and for no.
        children: Box<[Node; 2]>,
        missing_is_yes: bool,
    },
    /// A leaf, with its value for each of the tree's outputs.
    Leaf(Vec<f64>),
    /// A subtree that is too deep to draw, with the range of its leaf values.
    Collapsed { n_leaves: usize, range: [f64; 2] },
}

/// The condition under which a row takes a split's yes branch.
pub(crate) enum Condition {
    Below(String),
    OneOf { count: usize, names: String },
}

impl DrawnTree {
    pub(super) fn first_of(model: &Model) -> Option<Self> {
        let Structure::Trees(trees) = model.booster().structure() else { return None };
        let placed = trees.first()?;
        let (tree, weight) = (placed.tree, placed.weight.into());
        let schema = &model.schema().clone().with_date_parts_as_columns();
        Some(Self {
            root: Source { tree, weight, schema }.node(Tree::ROOT, 0),
            output: (tree.width() < model.n_outputs())
                .then(|| names::output(model, placed.output_idx)),
            depth: tree.depth(),
            n_leaves: tree.n_leaves(),
            has_vector_leaves: tree.width() > 1,
        })
    }
}

struct Source<'a> {
    tree: &'a Tree,
    /// The tree's dart weight, which scales its leaf values.
    weight: f64,
    schema: &'a Schema,
}

impl Source<'_> {
    fn node(&self, node: usize, depth: usize) -> Node {
        let cover = f64::from(self.tree.cover(node)) / f64::from(self.tree.cover(Tree::ROOT));
        Node {
            cover: cover.is_finite().then(|| cover.clamp(0.0, 1.0)),
            kind: self.kind(node, depth),
        }
    }

    fn kind(&self, node: usize, depth: usize) -> NodeKind {
        let Some(branch) = self.tree.branch(node) else {
            return NodeKind::Leaf(self.values(node).collect());
        };
        if depth == MAX_DEPTH {
            return self.collapse(node);
        }
        let (split, [left, right]) = (&branch.split, branch.children);
        let feature_idx = split.feature_idx as usize;
        let (condition, children, missing_is_yes) = match &split.rule {
            Rule::Below(threshold) => (
                Condition::Below(ValueFormat::of(self.schema, feature_idx).show(*threshold)),
                [left, right],
                split.missing_left,
            ),
            Rule::RightCategories(codes) => {
                let names =
                    codes.iter().map(|&code| names::category(self.schema, feature_idx, code));
                let condition = Condition::OneOf {
                    count: codes.len(),
                    names: text::listed(names, MAX_CATEGORIES),
                };
                (condition, [right, left], !split.missing_left)
            }
        };
        let children = Box::new(children.map(|child| self.node(child, depth + 1)));
        NodeKind::Split {
            feature: names::feature(self.schema, feature_idx),
            condition,
            children,
            missing_is_yes,
        }
    }

    fn collapse(&self, top: usize) -> NodeKind {
        let (mut waiting, mut leaves) = (vec![top], Vec::new());
        while let Some(node) = waiting.pop() {
            match self.tree.branch(node) {
                Some(branch) => waiting.extend(branch.children),
                None => leaves.push(node),
            }
        }
        let range = crate::chart::extent(leaves.iter().flat_map(|&leaf| self.values(leaf)));
        NodeKind::Collapsed { n_leaves: leaves.len(), range: range.unwrap_or_default() }
    }

    fn values(&self, leaf: usize) -> impl Iterator<Item = f64> {
        self.tree.value(leaf).iter().map(|&value| self.weight * f64::from(value))
    }
}

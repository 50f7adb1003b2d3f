//! Describes each node of a tree, in the form that all dump formats render.

use std::borrow::Cow;

use hedgerow_core::data::{Categories, Schema};
use hedgerow_core::tree::{Branch, Rule, Tree};

use super::feature_map::{FeatureMap, FeatureType};
use super::formatting::{self, joined};

/// Deeper nodes are indented no further, or the dump of a long chain would have quadratic size.
const MAX_INDENT: usize = 256;

/// The settings of a dump that decide what it shows of each node.
#[derive(Clone, Debug, Default)]
pub(super) struct NodeOptions<'a> {
    pub(super) has_statistics: bool,
    pub(super) has_category_names: bool,
    pub(super) feature_map: Option<&'a FeatureMap>,
}

pub(super) struct Node<'a> {
    pub(super) id: usize,
    pub(super) depth: usize,
    pub(super) body: NodeKind<'a>,
    /// The names and values of the statistics to show.
    pub(super) statistics: Vec<(&'static str, f32)>,
}

pub(super) enum NodeKind<'a> {
    Leaf(&'a [f32]),
    Split(SplitNode<'a>),
}

pub(super) struct SplitNode<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) condition: Condition<'a>,
    /// The left and the right child.
    pub(super) children: [usize; 2],
    /// The children for a value that meets the condition, one that does not, and a missing one.
    pub(super) yes: usize,
    pub(super) no: usize,
    pub(super) missing: usize,
}

pub(super) enum Condition<'a> {
    Below {
        threshold: f32,
        /// The feature's origin, which the threshold is counted from.
        origin: i64,
        is_whole: bool,
    },
    /// The value is one of `codes`. `names` has the names to show in place of codes, if any.
    Among {
        codes: &'a [u32],
        names: &'a [String],
    },
    Present,
}

/// Describes the nodes that are reachable from the root, depth first and left before right.
pub(super) fn describe<'a>(
    tree: &'a Tree,
    schema: &'a Schema,
    options: &NodeOptions<'a>,
) -> Vec<Node<'a>> {
    let (mut nodes, mut pending) = (Vec::new(), vec![(Tree::ROOT, 0)]);
    while let Some((id, depth)) = pending.pop() {
        let branch = tree.branch(id);
        let mut statistics = Vec::new();
        if options.has_statistics {
            statistics.extend(branch.map(|branch| ("gain", branch.gain)));
            statistics.push(("cover", tree.cover(id)));
        }
        let body = match branch {
            Some(branch) => {
                pending.extend(branch.children.iter().rev().map(|&child| (child, depth + 1)));
                NodeKind::Split(SplitNode::new(branch, schema, options))
            }
            None => NodeKind::Leaf(tree.value(id)),
        };
        nodes.push(Node { id, depth, body, statistics });
    }
    nodes
}

pub(super) fn indent(unit: &str, depth: usize) -> String {
    unit.repeat(depth.min(MAX_INDENT))
}

impl<'a> SplitNode<'a> {
    fn new(branch: &'a Branch, schema: &'a Schema, options: &NodeOptions<'a>) -> Self {
        let feature_idx = branch.split.feature_idx as usize;
        let (name, kind) = options.feature_map.and_then(|map| map.get(feature_idx)).unzip();
        let name = name.or_else(|| Some(schema.feature_names()?.get(feature_idx)?.as_str()));
        let name = name.map_or_else(|| format!("f{feature_idx}").into(), Cow::from);

        let [left, right] = branch.children;
        let (missing, other) =
            if branch.split.missing_left { (left, right) } else { (right, left) };
        let (condition, yes, no) = match (&branch.split.rule, kind) {
            (Rule::Below(_), Some(FeatureType::Indicator)) => (Condition::Present, other, missing),
            (&Rule::Below(threshold), _) => (
                Condition::Below {
                    threshold,
                    origin: schema.origin(feature_idx),
                    is_whole: kind == Some(FeatureType::Integer),
                },
                left,
                right,
            ),
            (Rule::RightCategories(codes), _) => {
                let names = match schema.categories(feature_idx) {
                    Some(Categories::Named(names)) if options.has_category_names => {
                        names.as_slice()
                    }
                    _ => &[],
                };
                (Condition::Among { codes, names }, right, left)
            }
        };
        Self { name, condition, children: branch.children, yes, no, missing }
    }
}

impl NodeKind<'_> {
    /// The node's label in the text and Graphviz formats: `f5<0.25`, `f3:{1,5}`, `leaf=0.5`.
    pub(super) fn label(&self, show_name: fn(&str) -> String) -> String {
        let (name, condition) = match self {
            Self::Leaf(values) => return format!("leaf={}", formatting::leaf(values)),
            Self::Split(SplitNode { name, condition, .. }) => (show_name(name), condition),
        };
        match *condition {
            Condition::Below { threshold, origin, is_whole } => {
                format!("{name}<{}", formatting::threshold_from(origin, threshold, is_whole))
            }
            Condition::Among { codes, names } => {
                format!("{name}:{{{}}}", categories(codes, names, ","))
            }
            Condition::Present => name,
        }
    }
}

/// Each category's name in quotes, or its code if it has no name.
pub(super) fn categories(codes: &[u32], names: &[String], separator: &str) -> String {
    let show = |&code: &u32| match names.get(code as usize) {
        Some(name) => formatting::quoted(name),
        None => code.to_string(),
    };
    joined(codes.iter().map(show), separator)
}

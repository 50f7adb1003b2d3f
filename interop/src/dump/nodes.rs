//! What a dump says of each node, whatever its language.

use std::borrow::Cow;

use hedgerow_core::data::Categories;
use hedgerow_core::tree::{Branch, Rule, Tree};

use super::Dump;
use super::feature_map::Kind;
use super::spelling::{self, joined};

/// Deeper nodes are indented no further, or a long chain's dump would grow with its square.
const MAX_INDENT: usize = 256;

pub(super) struct Node<'a> {
    pub(super) id: usize,
    pub(super) depth: usize,
    pub(super) body: Body<'a>,
    /// The names and values of the statistics to show.
    pub(super) statistics: Vec<(&'static str, f32)>,
}

pub(super) enum Body<'a> {
    Leaf(&'a [f32]),
    Split(Question<'a>),
}

pub(super) struct Question<'a> {
    pub(super) name: Cow<'a, str>,
    pub(super) test: Test<'a>,
    /// Left and right.
    pub(super) children: [usize; 2],
    /// The child for a value that passes the test, for one that fails, and for none.
    pub(super) yes: usize,
    pub(super) no: usize,
    pub(super) missing: usize,
}

pub(super) enum Test<'a> {
    Below {
        threshold: f32,
        is_whole: bool,
    },
    /// The value is one of these codes. `names` has those to show in their place.
    Among {
        codes: &'a [u32],
        names: &'a [String],
    },
    Present,
}

/// The nodes that the root leads to, depth first and left before right.
pub(super) fn describe<'a>(tree: &'a Tree, dump: &Dump<'a>) -> Vec<Node<'a>> {
    let (mut nodes, mut pending) = (Vec::new(), vec![(Tree::ROOT, 0)]);
    while let Some((id, depth)) = pending.pop() {
        let branch = tree.branch(id);
        let mut statistics = Vec::new();
        if dump.has_statistics {
            statistics.extend(branch.map(|branch| ("gain", branch.gain)));
            statistics.push(("cover", tree.cover(id)));
        }
        let body = match branch {
            Some(branch) => {
                pending.extend(branch.children.iter().rev().map(|&child| (child, depth + 1)));
                Body::Split(Question::new(branch, dump))
            }
            None => Body::Leaf(tree.value(id)),
        };
        nodes.push(Node { id, depth, body, statistics });
    }
    nodes
}

pub(super) fn indent(unit: &str, depth: usize) -> String {
    unit.repeat(depth.min(MAX_INDENT))
}

impl<'a> Question<'a> {
    fn new(branch: &'a Branch, dump: &Dump<'a>) -> Self {
        let (schema, feature_idx) = (dump.model.schema(), branch.split.feature_idx as usize);
        let (name, kind) = dump.feature_map.and_then(|map| map.get(feature_idx)).unzip();
        let name = name.or_else(|| Some(schema.feature_names()?.get(feature_idx)?.as_str()));
        let name = name.map_or_else(|| format!("f{feature_idx}").into(), Cow::from);

        let [left, right] = branch.children;
        let (missing, other) =
            if branch.split.missing_left { (left, right) } else { (right, left) };
        let (test, yes, no) = match (&branch.split.rule, kind) {
            (Rule::Below(_), Some(Kind::Indicator)) => (Test::Present, other, missing),
            (&Rule::Below(threshold), _) => {
                (Test::Below { threshold, is_whole: kind == Some(Kind::Integer) }, left, right)
            }
            (Rule::RightCategories(codes), _) => {
                let names = match schema.categories(feature_idx) {
                    Some(Categories::Named(names)) if dump.has_category_names => names.as_slice(),
                    _ => &[],
                };
                (Test::Among { codes, names }, right, left)
            }
        };
        Self { name, test, children: branch.children, yes, no, missing }
    }
}

impl Body<'_> {
    /// The node in a few words, as text and Graphviz put it: `f5<0.25`, `f3:{1,5}`, `leaf=0.5`.
    pub(super) fn label(&self) -> String {
        let (name, test) = match self {
            Self::Leaf(values) => return format!("leaf={}", spelling::leaf(values)),
            Self::Split(Question { name, test, .. }) => (spelling::visible(name), test),
        };
        match *test {
            Test::Below { threshold, is_whole } => {
                format!("{name}<{}", spelling::threshold(threshold, is_whole))
            }
            Test::Among { codes, names } => format!("{name}:{{{}}}", categories(codes, names, ",")),
            Test::Present => name,
        }
    }
}

/// Each category's name in quotes, or its code if it has no name.
pub(super) fn categories(codes: &[u32], names: &[String], separator: &str) -> String {
    let spell = |&code: &u32| match names.get(code as usize) {
        Some(name) => spelling::quoted(name),
        None => code.to_string(),
    };
    joined(codes.iter().map(spell), separator)
}

//! Lays out a tree's nodes as XGBoost numbers and stores them.

use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::PlacedTree;
use hedgerow_core::tree::{Rule, Tree};

use crate::models::xgboost::nodes::NO_CHILD;

pub(super) struct NumberedTree<'a> {
    pub(super) placed: PlacedTree<'a>,
    /// The amount added to each of a leaf's values.
    shifts: Vec<f32>,
}

/// One entry of XGBoost's node arrays.
#[derive(Clone, Default)]
pub(super) struct Node<'a> {
    /// `None` for the root.
    pub(super) parent: Option<i32>,
    pub(super) children: [i32; 2],
    pub(super) feature_idx: u32,
    pub(super) missing_left: bool,
    /// A threshold, or the value of a scalar leaf.
    pub(super) condition: f32,
    /// The codes that go right, if the split is categorical.
    pub(super) categories: &'a [u32],
    pub(super) gain: f32,
    pub(super) cover: f32,
    /// The node's number in hedgerow's tree, or `None` for an entry that pruning left empty.
    pub(super) source: Option<usize>,
}

impl Node<'_> {
    /// An empty entry, as XGBoost marks it.
    fn deleted() -> Self {
        let (children, feature_idx) = ([NO_CHILD; 2], i32::MAX as u32);
        Self { parent: Some(0), children, feature_idx, missing_left: true, ..Self::default() }
    }

    pub(super) fn is_leaf(&self) -> bool {
        self.children[0] == NO_CHILD
    }
}

impl<'a> NumberedTree<'a> {
    /// Returns `None` if `shifts` would make a leaf's value overflow.
    pub(super) fn new(placed: PlacedTree<'a>, shifts: Vec<f32>) -> Option<Self> {
        let is_shifted = shifts.iter().any(|&shift| shift != 0.0);
        let tree = Self { placed, shifts };
        let mut values = (0..placed.tree.n_nodes()).flat_map(|node| tree.values(node));
        let is_finite = !is_shifted || values.all(f32::is_finite);
        drop(values);
        is_finite.then_some(tree)
    }

    pub(super) fn values(&self, source: usize) -> impl Iterator<Item = f32> {
        self.placed.tree.value(source).iter().zip(&self.shifts).map(|(value, shift)| value + shift)
    }

    pub(super) fn nodes(&self) -> Vec<Node<'a>> {
        let tree = self.placed.tree;
        let reachable: Vec<usize> = tree.walk().into_iter().map(|(node, _)| node).collect();
        let (numbers, n_entries) = numbers(tree, &reachable);
        let mut nodes = vec![Node::deleted(); n_entries];
        nodes[Tree::ROOT].parent = None;
        for source in reachable {
            let number = numbers[source];
            let mut node = Node {
                parent: nodes[number].parent,
                children: [NO_CHILD; 2],
                condition: self.values(source).next().unwrap_or_default(),
                cover: tree.cover(source),
                source: Some(source),
                ..Node::default()
            };
            if let Some(branch) = tree.branch(source) {
                let children = branch.children.map(|child| numbers[child]);
                children.iter().for_each(|&child| nodes[child].parent = Some(number as i32));
                node.children = children.map(|child| child as i32);
                (node.feature_idx, node.gain) = (branch.split.feature_idx, branch.gain);
                node.missing_left = branch.split.missing_left;
                (node.condition, node.categories) = match &branch.split.rule {
                    // Strict JSON has no minus infinity, the usual threshold of a split between
                    // missing and present values.
                    Rule::Below(threshold) => (threshold.larger(f32::MIN), [].as_slice()),
                    // XGBoost rejects an empty set, so use a threshold that sends every value left.
                    Rule::RightCategories(codes) if codes.is_empty() => {
                        (f32::INFINITY, [].as_slice())
                    }
                    Rule::RightCategories(codes) => (0.0, codes.as_slice()),
                };
            }
            nodes[number] = node;
        }
        nodes
    }
}

/// Each node's number in XGBoost's arrays, and the arrays' length.
///
/// Nodes keep their numbers if possible, so that leaf indices stay the same. But XGBoost assumes
/// that siblings are adjacent, and that a tree with vector leaves has no empty entries.
fn numbers(tree: &Tree, reachable: &[usize]) -> (Vec<usize>, usize) {
    let mut branches = reachable.iter().filter_map(|&node| tree.branch(node));
    let mut numbers: Vec<usize> = (0..tree.n_nodes()).collect();
    if branches.all(|branch| branch.children[1] == branch.children[0] + 1)
        && (tree.width() == 1 || reachable.len() == tree.n_nodes())
    {
        return (numbers, tree.n_nodes());
    }
    reachable.iter().enumerate().for_each(|(number, &node)| numbers[node] = number);
    (numbers, reachable.len())
}

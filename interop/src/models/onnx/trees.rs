//! Expresses trees as ONNX's `TreeEnsembleRegressor`, which takes parallel lists of nodes and of
//! leaf values.
//!
//! The operator has no test for set membership, so a categorical split becomes a chain of equality
//! tests that all lead to the same right child.

use hedgerow_core::plugin::PlacedTree;
use hedgerow_core::tree::{Rule, Tree};

use super::proto::{Attribute, Graph, ML_DOMAIN};

#[derive(Default)]
struct Lists {
    trees: Vec<i64>,
    nodes: Vec<i64>,
    modes: Vec<String>,
    features: Vec<i64>,
    operands: Vec<f32>,
    if_true: Vec<i64>,
    if_false: Vec<i64>,
    missing_is_true: Vec<i64>,
    leaf_trees: Vec<i64>,
    leaf_nodes: Vec<i64>,
    leaf_outputs: Vec<i64>,
    leaf_values: Vec<f32>,
}

/// One node of the operator.
#[derive(Clone, Copy, Default)]
struct Test {
    mode: &'static str,
    feature_idx: u32,
    operand: f32,
    /// The nodes to go to if the test is true, and if it is false.
    next: [i64; 2],
    missing_is_true: bool,
}

/// Adds an operator that computes the margins of `input`.
pub(super) fn margins(
    graph: &mut Graph,
    input: &str,
    trees: &[PlacedTree<'_>],
    intercept: &[f32],
) -> String {
    let mut lists = Lists::default();
    (0..).zip(trees).for_each(|(tree_idx, placed)| lists.push_tree(tree_idx, placed));
    if trees.is_empty() {
        // The operator needs at least one tree.
        lists.push_tree(0, &PlacedTree::new(&Tree::new(1), 0, 0, 1.0));
    }
    let attributes = vec![
        Attribute::int("n_targets", intercept.len() as i64),
        Attribute::of_floats("base_values", intercept.to_vec()),
        Attribute::of_ints("nodes_treeids", lists.trees),
        Attribute::of_ints("nodes_nodeids", lists.nodes),
        Attribute::of_strings("nodes_modes", lists.modes),
        Attribute::of_ints("nodes_featureids", lists.features),
        Attribute::of_floats("nodes_values", lists.operands),
        Attribute::of_ints("nodes_truenodeids", lists.if_true),
        Attribute::of_ints("nodes_falsenodeids", lists.if_false),
        Attribute::of_ints("nodes_missing_value_tracks_true", lists.missing_is_true),
        Attribute::of_ints("target_treeids", lists.leaf_trees),
        Attribute::of_ints("target_nodeids", lists.leaf_nodes),
        Attribute::of_ints("target_ids", lists.leaf_outputs),
        Attribute::of_floats("target_weights", lists.leaf_values),
    ];
    let margins = graph.apply_with("TreeEnsembleRegressor", &[input], attributes);
    graph.amend(|node| node.domain = ML_DOMAIN.into());
    margins
}

impl Lists {
    fn push_tree(&mut self, tree_idx: i64, placed: &PlacedTree<'_>) {
        let (tree, order) = (placed.tree, placed.tree.walk());
        let (mut ids, mut next_id) = (vec![0; tree.n_nodes()], 0);
        for &(node, _) in &order {
            ids[node] = next_id;
            next_id += match tree.branch(node).map(|branch| &branch.split.rule) {
                Some(Rule::RightCategories(codes)) => codes.len().max(1) as i64,
                _ => 1,
            };
        }
        for (node, _) in order {
            let id = ids[node];
            let Some(branch) = tree.branch(node) else {
                self.push_leaf(tree_idx, id, placed, node);
                continue;
            };
            let (split, [left, right]) = (&branch.split, branch.children.map(|child| ids[child]));
            let test = Test { feature_idx: split.feature_idx, ..Test::default() };
            match &split.rule {
                &Rule::Below(operand) => {
                    let (next, missing_is_true) = ([left, right], split.missing_left);
                    let test = Test { mode: "BRANCH_LT", operand, next, missing_is_true, ..test };
                    self.push(tree_idx, id, test);
                }
                Rule::RightCategories(codes) => {
                    let n_tests = codes.len().max(1) as i64;
                    let test =
                        Test { mode: "BRANCH_EQ", missing_is_true: !split.missing_left, ..test };
                    for idx in 0..n_tests {
                        // An empty set becomes a comparison with NaN, which is always false.
                        let operand = codes.get(idx as usize).map_or(f32::NAN, |&code| code as f32);
                        let next = [right, if idx + 1 < n_tests { id + idx + 1 } else { left }];
                        self.push(tree_idx, id + idx, Test { operand, next, ..test });
                    }
                }
            }
        }
    }

    fn push_leaf(&mut self, tree_idx: i64, id: i64, placed: &PlacedTree<'_>, node: usize) {
        self.push(tree_idx, id, Test { mode: "LEAF", ..Test::default() });
        for (output_idx, value) in (placed.output_idx as i64..).zip(placed.tree.value(node)) {
            self.leaf_trees.push(tree_idx);
            self.leaf_nodes.push(id);
            self.leaf_outputs.push(output_idx);
            self.leaf_values.push(placed.weight * value);
        }
    }

    fn push(&mut self, tree_idx: i64, id: i64, test: Test) {
        self.trees.push(tree_idx);
        self.nodes.push(id);
        self.modes.push(test.mode.into());
        self.features.push(test.feature_idx.into());
        self.operands.push(test.operand);
        self.if_true.push(test.next[0]);
        self.if_false.push(test.next[1]);
        self.missing_is_true.push(test.missing_is_true.into());
    }
}

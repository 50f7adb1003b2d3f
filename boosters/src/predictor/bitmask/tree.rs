//! Turns a tree into a [`Plan`], and numbers its leaves as that will.

use std::collections::VecDeque;
use std::ops::Range;

use super::plan::{MaskSplit, MaskSplits, Plan, Subtree};
use super::thresholds::Thresholds;
use crate::predictor::batch::Value;
use crate::predictor::nodes::{Condition, Node};
use crate::predictor::traversal::{FlatTree, TraversalPredictor};

#[derive(Debug)]
pub(super) struct BitmaskTree {
    pub(super) plan: Plan,
    pub(super) n_splits: usize,
    pub(super) n_edges: usize,
    pub(super) outputs: Range<usize>,
    /// Where the tree's values start, and how many each of its outputs has.
    pub(super) first_value: usize,
    pub(super) n_numbers: usize,
}

impl BitmaskTree {
    /// Whether the tree's leaf numbers fit in a byte.
    pub(super) fn is_small(&self) -> bool {
        self.n_numbers <= 256
    }

    /// Converts a `tree`, and appends the value of each of its leaf numbers to `values`.
    pub(super) fn new<T: Value>(
        traversal: &TraversalPredictor<T>,
        tree: &FlatTree,
        thresholds: &Thresholds,
        values: &mut Vec<T>,
    ) -> Option<Self> {
        let children = |position: usize| {
            let node = &traversal.nodes[position];
            (!node.is_leaf_at(position)).then(|| [0, 1].map(|side| node.left() as usize + side))
        };
        let is_low =
            |position| children(position).is_none_or(|both| both.map(children) == [None; 2]);
        let ends_tree =
            |position| children(position).is_some_and(|both| both.into_iter().all(is_low));
        // Subtrees double the numbers of the other parts, so they are used only if all still fit
        // in a byte.
        let n_inner = splits(traversal, tree).filter(|&(position, _)| !ends_tree(position)).count();
        let has_subtrees = n_inner < 64 && !is_low(tree.nodes.start);

        let mut sets = Vec::<Vec<u32>>::new();
        let mut masks_of = |position: usize| {
            let node = &traversal.nodes[position];
            if node.is_leaf_at(position) {
                return [Thresholds::NO_ROWS; 2];
            }
            let slot = node.slot();
            let present = match node.condition(&traversal.sets) {
                Condition::AtLeast(threshold) => thresholds.at_least(slot, threshold),
                Condition::OneOf(set) => {
                    sets.push(set.edges().map(|edge| thresholds.at_least(slot, edge)).collect());
                    (thresholds.n_masks() + sets.len() - 1) as u32
                }
            };
            [
                present,
                if node.sends_missing_right() {
                    thresholds.missing(slot)
                } else {
                    Thresholds::NO_ROWS
                },
            ]
        };
        let (mut inner, mut last, mut subtrees) =
            (MaskSplits::default(), MaskSplits::default(), Vec::new());
        // The nodes that each part's four leaf numbers have reached so far, and the splits to come.
        let mut positions = vec![[tree.nodes.start; 4]];
        let mut pending = VecDeque::from([(tree.nodes.start, 0)]);
        while let Some((position, part)) = pending.pop_front() {
            let Some([left, right]) = children(position) else { continue };
            let ([present, missing], own) = (masks_of(position), &mut positions[part as usize]);
            if is_low(position) {
                last.extend([(MaskSplit { part, present }, missing)]);
                own[..2].copy_from_slice(&[left, right]);
            } else if has_subtrees && ends_tree(position) {
                subtrees.push(Subtree {
                    part,
                    masks: [[present, missing], masks_of(left), masks_of(right)],
                });
                own.copy_from_slice(
                    [left, right].map(|one| children(one).unwrap_or([one; 2])).as_flattened(),
                );
            } else {
                inner.extend([(MaskSplit { part, present }, missing)]);
                *own = [left; 4];
                pending.extend([(left, part), (right, positions.len() as u32)]);
                positions.push([right; 4]);
            }
        }
        let n_numbers = if subtrees.is_empty() { 2 } else { 4 };
        let positions: Vec<usize> =
            positions.iter().flat_map(|own| &own[..n_numbers]).copied().collect();
        let of_output = |offset| positions.iter().map(move |&at| traversal.value(tree, at, offset));
        let first_value = values.len();
        values.extend((0..tree.outputs.len()).flat_map(of_output));
        Some(Self {
            n_splits: tree.nodes.len() / 2,
            n_edges: sets.iter().map(Vec::len).sum(),
            plan: Plan::new(thresholds.n_masks(), sets, inner, last, subtrees)?,
            outputs: tree.outputs.clone(),
            first_value,
            n_numbers: positions.len(),
        })
    }
}

/// A tree's nodes that are not leaves, with their positions, parents first.
pub(super) fn splits<'a, T>(
    traversal: &'a TraversalPredictor<T>,
    tree: &FlatTree,
) -> impl Iterator<Item = (usize, &'a Node)> {
    let nodes = tree.nodes.clone().map(|position| (position, &traversal.nodes[position]));
    nodes.filter(|(position, node)| !node.is_leaf_at(*position))
}

//! Lays a tree out as the steps of a depth-first (Euler) tour, so that walking it needs no
//! recursion.
//!
//! ```text
//!       a
//!     /   \        steps   Enter Stump Turn Enter Leaf Turn Stump Leave Leave
//!    b     c       splits  a     b          c               d
//!   / \   / \      leaves        1 2              3         4 5
//!  1   2 3   d
//!           / \
//!          4   5
//! ```

use hedgerow_core::plugin::PlacedTree;
use hedgerow_core::tree::Tree;

use super::condition::SplitCondition;
use super::cover::left_share;
use super::slots::FeatureSlots;

#[derive(Clone, Copy)]
pub(super) enum Step {
    /// Tests the next split's condition, and goes to its left child.
    Enter,
    /// Goes from a split's left child to its right.
    Turn,
    /// Goes back up from a split whose children are done.
    Leave,
    /// Takes the next leaf.
    Leaf,
    /// Enters and leaves a split whose children are both leaves, as half of a full tree's splits
    /// are.
    Stump,
}

/// A step down from a split on the present path.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The split's level. The root's is 1, and level 0 stands for what lies above the root.
    pub(super) level: u32,
    pub(super) is_right: bool,
    /// The product of the cover shares of this edge and those above it on the same feature.
    pub(super) share: f32,
}

impl Edge {
    /// The edge into the root, which every row follows.
    pub(super) const TOP: Self = Self { level: 0, is_right: false, share: 1.0 };
}

/// A split, and the nearest edge above it on the same feature.
pub(super) struct SplitNode<'a> {
    pub(super) condition: SplitCondition<'a>,
    pub(super) feature_idx: u32,
    /// The feature's slot in a walk, set by [`EulerTour::assign_slots`].
    pub(super) slot: u32,
    pub(super) left_share: f32,
    /// The nearest edge above on the same feature, or else [`Edge::TOP`].
    pub(super) earlier: Edge,
}

/// One tree, ready to walk.
pub(super) struct EulerTour<'a> {
    pub(super) steps: Vec<Step>,
    pub(super) splits: Vec<SplitNode<'a>>,
    /// For each of the tree's outputs, its leaves' values times its weight.
    pub(super) leaves: Vec<Vec<f32>>,
    /// For each of the tree's outputs, the cover-weighted mean of its leaves.
    pub(super) means: Vec<f64>,
    pub(super) depth: usize,
    /// The most distinct features on the way to a leaf.
    pub(super) n_distinct: usize,
}

/// Builds tours, reusing its buffers from one tree to the next.
#[derive(Default)]
pub(super) struct TourBuilder {
    /// This builder's own numbering of the features, since several builders work in parallel.
    columns: FeatureSlots,
    /// For each slot, the last edge on that feature in the current path.
    latest: Vec<Edge>,
    /// The splits on the present path, from the root down.
    path: Vec<OpenSplit>,
}

struct OpenSplit {
    slot: usize,
    earlier: Edge,
    /// The right child and the share of the cover that goes to it, until it has been visited.
    right: Option<(usize, f64)>,
    place: PathSummary,
}

/// A summary of the path from the root to a node.
#[derive(Clone, Copy)]
struct PathSummary {
    /// The node's share of the root's cover.
    share: f64,
    n_distinct: usize,
}

impl TourBuilder {
    pub(super) fn build<'a>(&mut self, placed: &PlacedTree<'a>) -> EulerTour<'a> {
        let (n_nodes, width) = (placed.tree.n_nodes(), placed.tree.width());
        let mut tour = EulerTour {
            steps: Vec::with_capacity(2 * n_nodes),
            splits: Vec::with_capacity(n_nodes / 2),
            leaves: (0..width).map(|_| Vec::with_capacity(n_nodes / 2 + 1)).collect(),
            means: vec![0.0; width],
            depth: 0,
            n_distinct: 0,
        };
        let mut next = Some((Tree::ROOT, PathSummary { share: 1.0, n_distinct: 0 }));
        while let Some((node, place)) = next {
            next = self.visit(placed, node, place, &mut tour).or_else(|| self.go_back(&mut tour));
        }
        tour
    }

    /// Adds a node to the tour, and returns its left child if that is still to be visited.
    fn visit<'a>(
        &mut self,
        placed: &PlacedTree<'a>,
        node: usize,
        mut place: PathSummary,
        tour: &mut EulerTour<'a>,
    ) -> Option<(usize, PathSummary)> {
        let tree = placed.tree;
        let Some(branch) = tree.branch(node) else {
            tour.steps.push(Step::Leaf);
            tour.add_leaf(placed, node, place.share);
            return None;
        };
        let feature_idx = branch.split.feature_idx;
        let slot = self.columns.slot(feature_idx) as usize;
        self.latest.resize(self.columns.features().len(), Edge::TOP);
        let (earlier, share) = (self.latest[slot], left_share(tree, branch.children));
        let condition = SplitCondition::new(&branch.split);
        tour.splits.push(SplitNode {
            condition,
            feature_idx,
            slot: 0,
            left_share: share as f32,
            earlier,
        });
        place.n_distinct += usize::from(earlier.level == 0);
        tour.n_distinct = tour.n_distinct.max(place.n_distinct);
        tour.depth = tour.depth.max(self.path.len() + 1);

        let [left, right] = branch.children;
        if tree.branch(left).is_none() && tree.branch(right).is_none() {
            tour.steps.push(Step::Stump);
            tour.add_leaf(placed, left, place.share * share);
            tour.add_leaf(placed, right, place.share * (1.0 - share));
            return None;
        }
        tour.steps.push(Step::Enter);
        let right = Some((right, 1.0 - share));
        self.path.push(OpenSplit { slot, earlier, right, place });
        Some((left, self.go_down(false, share)))
    }

    /// Leaves the splits that are done, and returns the right child of the first that is not.
    fn go_back(&mut self, tour: &mut EulerTour<'_>) -> Option<(usize, PathSummary)> {
        loop {
            let split = self.path.last_mut()?;
            if let Some((right, share)) = split.right.take() {
                tour.steps.push(Step::Turn);
                return Some((right, self.go_down(true, share)));
            }
            tour.steps.push(Step::Leave);
            self.latest[split.slot] = split.earlier;
            self.path.pop();
        }
    }

    /// Takes an edge of the path's last split.
    fn go_down(&mut self, is_right: bool, share: f64) -> PathSummary {
        let level = self.path.len();
        let OpenSplit { slot, earlier, place, .. } = self.path[level - 1];
        self.latest[slot] =
            Edge { level: level as u32, is_right, share: earlier.share * share as f32 };
        PathSummary { share: place.share * share, ..place }
    }
}

impl EulerTour<'_> {
    pub(super) fn assign_slots(&mut self, columns: &mut FeatureSlots) {
        self.splits.iter_mut().for_each(|split| split.slot = columns.slot(split.feature_idx));
    }

    fn add_leaf(&mut self, placed: &PlacedTree<'_>, node: usize, share: f64) {
        let outputs = self.leaves.iter_mut().zip(&mut self.means);
        for ((leaves, mean), value) in outputs.zip(placed.tree.value(node)) {
            leaves.push(placed.weight * value);
            *mean += share * f64::from(placed.weight * value);
        }
    }
}

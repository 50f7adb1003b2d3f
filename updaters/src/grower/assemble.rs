//! Puts the chosen splits into a tree, in the order of `grow_policy`.
//!
//! Under `max_leaves`, only that order says which nodes are needed, so nodes are handed out for
//! expanding as they come up. One at a time would leave threads or a device idle, so nodes that are
//! likely to be needed are expanded speculatively. A wrong guess costs time and does not change the
//! tree.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_core::data::Categories;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinRule, BinSplit, Route};
use hedgerow_core::tree::{Rule, Split, Tree};
use hedgerow_core::{Error, Result};
use hedgerow_support::threads::lock;
use smallvec::SmallVec;

use super::node::{Decision, OpenNode};
use super::params::GrowPolicy;
use super::state::Grower;
use crate::split::{NodeFit, finite_gain};

/// The most memory for the histograms of waiting nodes.
const CACHE_BYTES: usize = 1 << 30;
/// A node is a good guess if its gain is at least this share of the gain of the next node to split.
const NEAR_GAIN: f32 = 0.7;
/// A guess may be as far down the queue as the remaining splits divided by this, so that few are
/// wasted.
const GUESS_DIVISOR: usize = 2;

/// A finished tree, and how the grower's nodes relate to it.
pub(super) struct Assembled {
    pub(super) tree: Tree,
    /// For each of the tree's nodes, its sums for each output.
    pub(super) sums: Vec<Sums>,
    /// For each of the grower's nodes, the tree's node that its rows are in.
    pub(super) places: Vec<usize>,
    /// For each of the grower's nodes, the split by which its rows move on, if they do.
    splits: Vec<Option<BinSplit>>,
}

impl Assembled {
    /// The route of each of the grower's nodes, given the `values` of each of the tree's leaves.
    pub(super) fn routes<'a>(&'a self, values: impl Fn(usize) -> &'a [f32]) -> Vec<Route<'a>> {
        let route = |(split, &place)| match Option::as_ref(split) {
            Some(split) => Route::Split(split),
            None => Route::Leaf(values(place)),
        };
        self.splits.iter().zip(&self.places).map(route).collect()
    }
}

/// A leaf of the partial tree that has a split. The smallest in this ordering is split next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Leaf {
    queue_key: u64,
    /// The leaf's number in the tree, so that a tie goes to the older leaf.
    place: usize,
    /// The leaf's number in the grower.
    node: usize,
    depth: usize,
}

/// A tree that is being put together.
pub(super) struct TreeAssembler<'a> {
    grower: &'a Grower<'a>,
    tree: Tree,
    sums: Vec<Sums>,
    leaves: BTreeSet<Leaf>,
    /// The tree's splits, parents first, each with its children's numbers in the tree.
    made: Vec<(BinSplit, [usize; 2])>,
    n_splits_left: usize,
    /// Nodes yet to be handed out, by queue key and node number.
    waiting: BTreeMap<(u64, usize), OpenNode>,
    /// The keys of the waiting nodes that have a histogram.
    cached: BTreeSet<(u64, usize)>,
    /// Nodes that have been handed out and have not come back.
    expanding: BTreeSet<usize>,
    /// The keys of the nodes that have been handed out, and whose splits are not in the tree.
    pending: BTreeSet<(u64, usize)>,
}

impl<'a> TreeAssembler<'a> {
    /// `open` holds the root if nothing has been expanded yet.
    pub(super) fn new(
        grower: &'a Grower<'a>,
        root: &[NodeFit],
        open: Vec<OpenNode>,
    ) -> Result<Self> {
        let mut assembler = Self {
            grower,
            tree: Tree::new(root.len()),
            sums: Vec::new(),
            leaves: BTreeSet::new(),
            made: Vec::new(),
            n_splits_left: grower.params.max_leaves.wrapping_sub(1),
            waiting: BTreeMap::new(),
            cached: BTreeSet::new(),
            expanding: BTreeSet::new(),
            pending: BTreeSet::new(),
        };
        assembler.add_leaf(Tree::ROOT, 0, root, 0);
        assembler.finish_batch(&[], open)?;
        Ok(assembler)
    }

    pub(super) fn n_expanding(&self) -> usize {
        self.expanding.len()
    }

    /// Up to `most` nodes to expand together. Empty if the tree is done, or must wait for nodes
    /// that are being expanded.
    pub(super) fn next_batch(&mut self, most: usize) -> Vec<OpenNode> {
        let Some(next) = self.leaves.first().filter(|_| self.n_splits_left > 0) else {
            return Vec::new();
        };
        let mut batch = Vec::from_iter(self.waiting.remove(&(next.queue_key, next.node)));
        // Guesses in the same batch as the needed node delay it, so only good ones are taken.
        let max_queue_key = batch.first().map_or(u64::MAX, |needed| {
            self.queue_key(NEAR_GAIN * needed.decision.gain, needed.depth)
        });
        let most_ahead = 1 + self.n_splits_left / GUESS_DIVISOR;
        let first_guess = self.waiting.first_key_value().map_or(0, |(key, _)| key.0);
        // Earlier guesses count, or they would go on for as long as the needed node is delayed.
        let n_before = self.pending.range(..(first_guess, 0)).take(most_ahead).count();
        let n_ahead = (n_before + batch.len()).min(most_ahead);
        let n_guesses = (most - batch.len()).min(most_ahead - n_ahead);
        let guesses = self.waiting.extract_if(..=(max_queue_key, usize::MAX), |_, _| true);
        batch.extend(guesses.take(n_guesses).map(|(_, open)| open));
        for open in &batch {
            self.cached.remove(&self.key_of(open));
            self.expanding.insert(open.node());
            self.pending.insert(self.key_of(open));
        }
        batch
    }

    /// Takes the `children` of some `expanded` nodes, and makes the splits that waited for them.
    pub(super) fn finish_batch(
        &mut self,
        expanded: &[usize],
        children: Vec<OpenNode>,
    ) -> Result<()> {
        expanded.iter().for_each(|node| _ = self.expanding.remove(node));
        for open in children {
            let key = self.key_of(&open);
            if open.parts.iter().any(|part| part.cells.is_some()) {
                self.cached.insert(key);
            }
            self.waiting.insert(key, open);
        }
        while self.n_splits_left > 0
            && let Some(&leaf) = self.leaves.first()
        {
            let is_expanded = !self.waiting.contains_key(&(leaf.queue_key, leaf.node))
                && !self.expanding.contains(&leaf.node);
            // The last split's children stay leaves, whatever they hold.
            if !is_expanded && self.n_splits_left > 1 {
                break;
            }
            self.split(leaf)?;
        }
        self.trim_cache();
        Ok(())
    }

    fn split(&mut self, leaf: Leaf) -> Result<()> {
        self.leaves.remove(&leaf);
        self.pending.remove(&(leaf.queue_key, leaf.node));
        let Some(decision) = lock(&self.grower.decisions)[leaf.node].take() else { return Ok(()) };
        self.n_splits_left -= 1;
        let gain = finite_gain(decision.gain)?;
        let places = self.tree.split(leaf.place, self.tree_split(&decision)?, gain);
        for (side, fits) in decision.children.iter().enumerate() {
            let node = decision.split.children[side];
            self.add_leaf(places[side], node, fits, leaf.depth + 1);
        }
        self.made.push((decision.split, places));
        Ok(())
    }

    fn add_leaf(&mut self, place: usize, node: usize, fits: &[NodeFit], depth: usize) {
        let Grower { evaluators, decisions, rate, .. } = self.grower;
        let cover: f64 =
            evaluators.iter().zip(fits).map(|(evaluator, fit)| evaluator.real(fit.sums)[1]).sum();
        let weights: SmallVec<[f32; 1]> = fits.iter().map(|fit| fit.weight).collect();
        self.tree.set_fit(place, cover as f32, &weights, *rate);
        self.sums.extend(fits.iter().map(|fit| fit.sums));
        if let Some(Some(decision)) = lock(decisions).get(node) {
            let queue_key = self.queue_key(decision.gain, depth);
            self.leaves.insert(Leaf { queue_key, place, node, depth });
        }
    }

    fn key_of(&self, open: &OpenNode) -> (u64, usize) {
        (self.queue_key(open.decision.gain, open.depth), open.node())
    }

    /// A leaf's position in the queue of `grow_policy`. A lower key is split sooner.
    fn queue_key(&self, gain: f32, depth: usize) -> u64 {
        match self.grower.params.grow_policy {
            GrowPolicy::Depthwise => depth as u64,
            // Gains are positive, and so order as their bits.
            GrowPolicy::Lossguide => (!gain.to_bits()).into(),
        }
    }

    /// Drops the histograms that are least likely to be needed, or that memory does not allow.
    fn trim_cache(&mut self) {
        let Grower { evaluators, bins, params, pool, .. } = self.grower;
        let histogram_bytes = evaluators.len() * bins.n_cells() * size_of::<Sums>();
        let n_kept = (self.n_splits_left)
            .min(params.max_cached_hist_node)
            .min(CACHE_BYTES / histogram_bytes.max(1));
        while self.cached.len() > n_kept
            && let Some(open) = self.cached.pop_last().and_then(|key| self.waiting.get_mut(&key))
        {
            open.parts.iter_mut().for_each(|part| pool.put(part.cells.take()));
        }
    }

    fn tree_split(&self, Decision { split, threshold, .. }: &Decision) -> Result<Split> {
        let feature_idx = self.grower.all_columns.features[split.column_idx];
        let rule = match (&split.rule, self.grower.schema.categories(feature_idx as usize)) {
            // Ordered categories keep their order even if no training row has them.
            (&BinRule::Below(n_left), Some(Categories::Named(levels))) => {
                Rule::RightCategories((n_left..levels.len() as u32).collect())
            }
            (BinRule::Below(_), _) => {
                Rule::Below(threshold.ok_or_else(|| Error::other("a split has no threshold"))?)
            }
            (BinRule::Right(codes), _) => Rule::RightCategories(codes.clone()),
        };
        Ok(Split::new(feature_idx, rule, split.missing_left))
    }

    /// The finished tree. No node may still be expanding.
    pub(super) fn finish(self) -> Assembled {
        let Self { grower, tree, sums, made, waiting, .. } = self;
        let mut unmade = std::mem::take(&mut *lock(&grower.decisions));
        for open in waiting.into_values() {
            unmade[open.node()] = None;
            grower.release(open.parts);
        }
        let n_nodes = unmade.len().max(1);
        let (mut places, mut splits) = (vec![Tree::ROOT; n_nodes], vec![None; n_nodes]);
        for (split, [left, right]) in made {
            (places[split.children[0]], places[split.children[1]]) = (left, right);
            let node = split.node;
            splits[node] = Some(split);
        }
        // The remaining splits are wrong guesses. Their rows were partitioned, but all get one
        // leaf's value.
        for Decision { split, .. } in unmade.into_iter().flatten() {
            let node = split.node;
            split.children.iter().for_each(|&child| places[child] = places[node]);
            splits[node] = Some(split);
        }
        Assembled { tree, sums, places, splits }
    }
}

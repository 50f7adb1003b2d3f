//! Puts the splits found into a tree, in the order of the growth policy.
//!
//! Under `max_leaves`, only that order says which nodes are needed, so they are expanded here as
//! they come up. One at a time would leave threads or a device idle, so others that are likely to
//! be needed go with each. A guess that never makes it into the tree costs time and changes nothing.

use std::collections::{BTreeMap, BTreeSet};

use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinRule, BinSplit, Route};
use hedgerow_core::tree::{Rule, Split, Tree};
use hedgerow_core::{Error, Result};
use rayon::prelude::*;
use smallvec::SmallVec;

use super::{Decision, GrowPolicy, Grower, Open, lock};
use crate::split::Fit;

/// The most memory for the histograms of waiting nodes.
const CACHE_BYTES: usize = 1 << 30;
/// A node that gains this share of what the next one to split does is likely to follow it.
const NEAR_GAIN: f32 = 0.7;
/// Guesses run ahead by at most one in this many of the splits still to make, so few are wasted.
const GUESS_DIVISOR: usize = 4;

/// A finished tree, and how the grower's nodes relate to it.
pub(super) struct Assembled {
    pub(super) tree: Tree,
    /// For each of the grower's nodes, the tree's node that its rows are in.
    places: Vec<usize>,
    /// For each of the grower's nodes, the split by which its rows move on, if they do.
    splits: Vec<Option<BinSplit>>,
}

impl Assembled {
    pub(super) fn routes(&self) -> Vec<Route<'_>> {
        let route = |(split, &place)| match Option::as_ref(split) {
            Some(split) => Route::Split(split),
            None => Route::Leaf(self.tree.value(place)),
        };
        self.splits.iter().zip(&self.places).map(route).collect()
    }
}

/// Nodes yet to be expanded, the most urgent first.
type Waiting = BTreeMap<(u64, usize), Open>;

impl Grower<'_> {
    /// `open` holds the root if nothing has been expanded yet.
    pub(super) fn assemble(&self, root: &[Fit], open: Vec<Open>) -> Result<Assembled> {
        let mut waiting = Waiting::new();
        self.enqueue(open, &mut waiting);
        let mut tree = Tree::new(root.len());
        // Urgency, node of the tree, node of the grower, and depth, of each leaf that could split.
        let mut leaves = BTreeSet::new();
        let add_leaf = |tree: &mut Tree,
                        leaves: &mut BTreeSet<_>,
                        place,
                        node: usize,
                        fits: &[Fit],
                        depth| {
            let cover: f64 =
                self.scorers.iter().zip(fits).map(|(scorer, fit)| scorer.real(fit.sums)[1]).sum();
            let weights: SmallVec<[f32; 1]> = fits.iter().map(|fit| fit.weight).collect();
            tree.set_fit(place, cover as f32, &weights, self.rate);
            if let Some(Some(decision)) = lock(&self.decisions).get(node) {
                leaves.insert((self.urgency(decision.gain, depth), place, node, depth));
            }
        };
        add_leaf(&mut tree, &mut leaves, Tree::ROOT, 0, root, 0);

        let mut made = Vec::new();
        // Nodes that were expanded on a guess and are not in the tree so far.
        let mut n_guessed: usize = 0;
        let mut n_splits_left = self.params.max_leaves.wrapping_sub(1);
        while n_splits_left > 0
            && let Some((urgency, place, node, depth)) = leaves.pop_first()
        {
            let Some(decision) = lock(&self.decisions)[node].take() else { continue };
            n_splits_left -= 1;
            if !waiting.contains_key(&(urgency, node)) {
                n_guessed = n_guessed.saturating_sub(1);
            } else if n_splits_left > 0
                && let Some(open) = waiting.remove(&(urgency, node))
            {
                let most_guesses = (n_splits_left / GUESS_DIVISOR).saturating_sub(n_guessed);
                n_guessed += self.expand_with_guesses(open, most_guesses, &mut waiting)?;
                self.trim_cache(&mut waiting, n_splits_left);
            }
            let places = tree.split(place, self.in_feature_terms(&decision)?, decision.gain);
            for ((place, child), fit) in
                places.into_iter().zip(decision.split.children).zip(&decision.children)
            {
                add_leaf(&mut tree, &mut leaves, place, child, fit, depth + 1);
            }
            made.push((decision.split, places));
        }
        Ok(self.relate(tree, made, waiting))
    }

    /// Lower is sooner. Ties go to the node that joined the tree first.
    fn urgency(&self, gain: f32, depth: usize) -> u64 {
        match self.params.grow_policy {
            GrowPolicy::Depthwise => depth as u64,
            // Gains are positive, and so order as their bits.
            GrowPolicy::Lossguide => (!gain.to_bits()).into(),
        }
    }

    fn enqueue(&self, nodes: Vec<Open>, waiting: &mut Waiting) {
        let key =
            |open: &Open| (self.urgency(open.decision.gain, open.depth), open.decision.split.node);
        waiting.extend(nodes.into_iter().map(|open| (key(&open), open)));
    }

    /// Expands `needed` and up to `most_guesses` others, and returns how many others.
    fn expand_with_guesses(
        &self,
        needed: Open,
        most_guesses: usize,
        waiting: &mut Waiting,
    ) -> Result<usize> {
        let n_tasks = match rayon::current_num_threads() {
            n_threads @ 2.. if self.expands_concurrently() => 2 * n_threads,
            _ => 1,
        };
        let capacity = self.batch_nodes().saturating_mul(n_tasks);

        let least_gain = NEAR_GAIN * needed.decision.gain;
        let last_guess = (self.urgency(least_gain, needed.depth), usize::MAX);
        let guesses =
            waiting.extract_if(..=last_guess, |_, _| true).take(most_guesses.min(capacity - 1));
        let nodes: Vec<Open> =
            std::iter::once(needed).chain(guesses.map(|(_, open)| open)).collect();
        let n_guesses = nodes.len() - 1;
        let batches =
            nodes.into_par_iter().chunks(self.batch_nodes().min(n_guesses + 1)).with_max_len(1);
        let children: Result<Vec<_>> = batches.map(|batch| self.expand(batch)).collect();
        children?.into_iter().for_each(|children| self.enqueue(children, waiting));

        Ok(n_guesses)
    }

    /// Drops the histograms that are least likely to be needed, or that memory does not allow.
    fn trim_cache(&self, waiting: &mut Waiting, n_splits_left: usize) {
        let histogram_bytes = self.scorers.len() * self.bins.n_cells() * size_of::<Sums>();
        let n_kept = n_splits_left
            .min(self.params.max_cached_hist_node)
            .min(CACHE_BYTES / histogram_bytes.max(1));
        let n_dropped = waiting.len().saturating_sub(n_kept);
        for open in waiting.values_mut().rev().take(n_dropped) {
            open.parts.iter_mut().for_each(|part| self.pool.put(part.cells.take()));
        }
    }

    fn in_feature_terms(&self, Decision { split, threshold, .. }: &Decision) -> Result<Split> {
        let rule = match &split.rule {
            BinRule::Below(_) => {
                Rule::Below(threshold.ok_or_else(|| Error::other("a split has no threshold"))?)
            }
            BinRule::Right(codes) => Rule::RightCategories(codes.clone()),
        };
        Ok(Split::new(self.all_columns.features[split.column_idx], rule, split.missing_left))
    }

    /// `made` holds the tree's splits and their children's places, parents first.
    fn relate(&self, tree: Tree, made: Vec<(BinSplit, [usize; 2])>, waiting: Waiting) -> Assembled {
        let mut unmade = std::mem::take(&mut *lock(&self.decisions));
        for open in waiting.into_values() {
            unmade[open.decision.split.node] = None;
            self.release(open.parts);
        }
        let n_nodes = unmade.len().max(1);
        let (mut places, mut splits) = (vec![Tree::ROOT; n_nodes], vec![None; n_nodes]);
        for (split, [left, right]) in made {
            (places[split.children[0]], places[split.children[1]]) = (left, right);
            let node = split.node;
            splits[node] = Some(split);
        }
        // What is left are wasted guesses. Their rows have moved on, but are in the same leaf.
        for Decision { split, .. } in unmade.into_iter().flatten() {
            let node = split.node;
            split.children.iter().for_each(|&child| places[child] = places[node]);
            splits[node] = Some(split);
        }
        Assembled { tree, places, splits }
    }
}

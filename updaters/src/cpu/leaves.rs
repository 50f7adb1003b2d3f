//! Adds a finished tree's leaves to the margins, a shard at a time.
//!
//! Rows in a leaf get its value, and rows in a split just above two leaves are only flagged. Any
//! others, such as rows that were not sampled, are first partitioned on down the tree.

use std::sync::OnceLock;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::plugin::Route;
use rayon::prelude::*;

use super::entry::Entry;
use super::router::Router;
use super::segment::Segment;

/// A node, and its segment of each shard.
type Node<'a, E> = (usize, Vec<Segment<'a, E>>);

/// `nodes` hold every row between them, and `margins` has all the rows for each output in turn.
pub(super) fn add<E: Entry>(
    bins: &BinMatrix,
    routes: &[Route<'_>],
    nodes: Vec<Node<'_, E>>,
    shard_rows: usize,
    margins: &mut [f32],
) {
    let tree = Routes { bins, routes, routers: routes.iter().map(|_| OnceLock::new()).collect() };
    let (near, far): (Vec<_>, Vec<_>) =
        nodes.into_iter().partition(|(node, _)| tree.is_near_leaves(*node));

    // For each shard, its margins for each output, and its segments that are yet to be partitioned.
    let n_shards = bins.n_rows().div_ceil(shard_rows);
    let mut shards: Vec<_> = (0..n_shards).map(|_| (Vec::new(), Vec::new())).collect();
    for plane in margins.chunks_mut(bins.n_rows().max(1)) {
        shards
            .iter_mut()
            .zip(plane.chunks_mut(shard_rows))
            .for_each(|(shard, own)| shard.0.push(own));
    }
    for (node, segments) in far {
        shards.iter_mut().zip(segments).for_each(|(shard, segment)| shard.1.push((node, segment)));
    }
    shards.into_par_iter().enumerate().for_each(|(shard_idx, (mut margins, mut pending))| {
        for (node, segments) in &near {
            segments.get(shard_idx).into_iter().for_each(|one| tree.add(*node, one, &mut margins));
        }
        while let Some((node, segment)) = pending.pop() {
            let is_done = segment.entries.is_empty() || tree.is_near_leaves(node);
            match (!is_done).then(|| tree.router(node)).flatten() {
                Some(router) => {
                    let halves = segment.split(|slice, flags| router.flag(slice, flags));
                    pending.extend(router.children.into_iter().zip(halves));
                }
                None => tree.add(node, &segment, &mut margins),
            }
        }
    });
}

struct Routes<'a> {
    bins: &'a BinMatrix,
    routes: &'a [Route<'a>],
    /// Each is made by the first thread that needs it.
    routers: Vec<OnceLock<Router<'a>>>,
}

impl<'a> Routes<'a> {
    fn router(&self, node: usize) -> Option<&Router<'a>> {
        let Route::Split(split) = self.routes[node] else { return None };
        Some(self.routers[node].get_or_init(|| Router::new(self.bins, split)))
    }

    /// A leaf's values, or nothing for a split.
    fn values(&self, node: usize) -> &[f32] {
        if let Route::Leaf(values) = self.routes[node] { values } else { &[] }
    }

    /// Whether the node is a leaf, or a split into two.
    fn is_near_leaves(&self, node: usize) -> bool {
        let is_leaf = |&node: &usize| matches!(self.routes[node], Route::Leaf(_));
        match self.routes[node] {
            Route::Split(split) => split.children.iter().all(is_leaf),
            Route::Leaf(_) => true,
        }
    }

    /// Adds to the margins of the rows of a node that [is near the leaves](Self::is_near_leaves).
    fn add<E: Entry>(&self, node: usize, segment: &Segment<'_, E>, margins: &mut [&mut [f32]]) {
        if segment.entries.is_empty() {
            return;
        }
        if let Some(router) = self.router(node) {
            return segment.add(router, router.children.map(|child| self.values(child)), margins);
        }
        for (margins, value) in margins.iter_mut().zip(self.values(node)) {
            segment.entries.iter().for_each(|entry| margins[entry.offset()] += value);
        }
    }
}

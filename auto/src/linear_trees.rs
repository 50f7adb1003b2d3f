//! Turns one feature's part of a linear model into a tree on that feature alone.

use hedgerow_core::math::MinMax;
use hedgerow_core::tree::{Rule, Split, Tree};

use crate::column::Bins;
use crate::linear::LinearColumn;

/// Levels share a leaf if their effects lie in the same of so many parts of the range.
const MAX_LEAVES: usize = 256;

/// Some of the feature's bins. That of missing values is the one after the last.
struct Leaf {
    bins: Vec<usize>,
    cover: f64,
    value: f64,
}

struct Builder<'c> {
    column: &'c LinearColumn,
    /// The bin with which missing values go: their own, if any training row has one.
    missing_bin: usize,
    tree: Tree,
}

/// The tree of one output's `coefficients`, with `bias` added. `covers` has each bin's hessian.
pub(crate) fn tree_of(
    column: &LinearColumn,
    coefficients: &[f32],
    bias: f32,
    covers: &[f64],
) -> Tree {
    let (n_bins, effect) =
        (column.column.n_bins(), |bin| f64::from(column.effect(bin, coefficients)));
    let leaf = |bins: &[usize]| {
        let (cover, mean) = weighted_mean(bins.iter().map(|&bin| (covers[bin], effect(bin))));
        Leaf { bins: bins.to_vec(), cover, value: mean + f64::from(bias) }
    };
    let has_missing = column.column.of_row.contains(&(n_bins as u32));
    let mut bins: Vec<usize> = has_missing.then_some(n_bins).into_iter().chain(0..n_bins).collect();
    // A missing value that training never saw has no effect, or as little as any bin has.
    let nearest_zero = || (0..n_bins).min_by(|&a, &b| effect(a).abs().total_cmp(&effect(b).abs()));
    let missing_bin = (!has_missing).then(nearest_zero).flatten().unwrap_or(n_bins);
    let leaves: Vec<Leaf> = match column.column.bins {
        Bins::Ranges(_) => bins.chunks(1).map(leaf).collect(),
        Bins::Categories(_) => {
            bins.sort_by(|&a, &b| effect(a).total_cmp(&effect(b)));
            let (lowest, highest) = (effect(bins[0]), effect(bins[bins.len() - 1]));
            let part = |bin| {
                ((effect(bin) - lowest) / (highest - lowest) * (MAX_LEAVES - 1) as f64) as usize
            };
            bins.chunk_by(|&a, &b| part(a) == part(b)).map(leaf).collect()
        }
    };
    let mut builder = Builder { column, missing_bin, tree: Tree::new(1) };
    builder.grow(Tree::ROOT, &leaves);
    builder.tree
}

impl Builder<'_> {
    fn grow(&mut self, node: usize, leaves: &[Leaf]) {
        let (cover, mean) = fit_of(leaves);
        self.tree.set_fit(node, cover as f32, &[mean as f32], 1.0);
        if leaves.len() < 2 {
            return;
        }
        let (low, high) = leaves.split_at(leaves.len() / 2);
        let ((low_cover, low_mean), (high_cover, high_mean)) = (fit_of(low), fit_of(high));
        let gain = low_cover * high_cover / cover.larger(f64::MIN_POSITIVE)
            * (high_mean - low_mean).powi(2);
        let has_missing =
            |leaves: &[Leaf]| leaves.iter().any(|leaf| leaf.bins.contains(&self.missing_bin));
        let (rule, missing_left, sides) = match &self.column.column.bins {
            Bins::Ranges(starts) => {
                (Rule::Below(starts[high[0].bins[0]]), !has_missing(high), [low, high])
            }
            // Codes that are not listed go left, and so must missing values.
            Bins::Categories(codes) => {
                let [left, right] = if has_missing(high) { [high, low] } else { [low, high] };
                let mut listed: Vec<u32> =
                    right.iter().flat_map(|leaf| &leaf.bins).map(|&bin| codes[bin]).collect();
                listed.sort_unstable();
                (Rule::RightCategories(listed), true, [left, right])
            }
        };
        let split = Split::new(self.column.column.feature_idx as u32, rule, missing_left);
        let children = self.tree.split(node, split, gain as f32);
        children.into_iter().zip(sides).for_each(|(child, leaves)| self.grow(child, leaves));
    }
}

fn fit_of(leaves: &[Leaf]) -> (f64, f64) {
    weighted_mean(leaves.iter().map(|leaf| (leaf.cover, leaf.value)))
}

/// The total weight and the mean of some pairs of a weight and a value.
fn weighted_mean(pairs: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    // The floor gives values of no weight their plain mean.
    let floored = pairs.map(|(weight, value)| (weight.larger(f32::MIN_POSITIVE.into()), value));
    let (total, sum) = floored
        .fold((0.0, 0.0), |(total, sum), (weight, value)| (total + weight, sum + weight * value));
    (total, sum / total)
}

//! Trees compiled for scoring.
//!
//! Siblings sit side by side, so a step is `left + goes_right` with no branch, and a leaf steps to
//! itself. Several rows walk each tree together and hide one another's loads. Each margin is a
//! 32-bit running sum in the order of the trees, the same bits as from `Tree::leaf`.

use std::ops::AddAssign;

use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::tree::{Branch, Rule, Tree};
use ndarray::parallel::prelude::*;
use ndarray::{ArrayViewMut2, Axis};

/// Rows that walk a tree together.
const LANES: usize = 8;
/// Rows that are read at once and go through one tree before the next.
const BLOCK_ROWS: usize = 128;

/// Trees whose leaves hold values of type `T`.
#[derive(Debug)]
pub(crate) struct Predictor<T = f32> {
    /// The features that some tree uses, ascending. A node names one by its position here.
    features: Vec<u32>,
    trees: Vec<FlatTree<T>>,
}

#[derive(Debug)]
struct FlatTree<T> {
    output_idx: usize,
    width: usize,
    depth: usize,
    nodes: Vec<Node>,
    values: Vec<T>,
    /// The categories that go right at each categorical node.
    sets: Vec<CategorySet>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    /// The threshold's bits, or a position in `sets`.
    rule: u32,
    slot: u32,
    left: u32,
    missing_right: bool,
    is_categorical: bool,
}

#[derive(Debug)]
struct CategorySet {
    low_codes: [u64; 4],
    /// Ascending. A bitmap of these could be far larger than the model.
    high_codes: Vec<u32>,
}

impl Predictor {
    /// Compiles trees, each given with the first output that it adds to.
    pub(crate) fn new<'a>(trees: impl Iterator<Item = (&'a Tree, usize)> + Clone) -> Self {
        Self::mapped(trees, |_, value| value)
    }
}

impl<T: Copy + AddAssign + Send + Sync> Predictor<T> {
    /// As `new`, with each value replaced by `map(its tree's position, value)`.
    pub(crate) fn mapped<'a>(
        trees: impl Iterator<Item = (&'a Tree, usize)> + Clone,
        map: impl Fn(usize, f32) -> T,
    ) -> Self {
        let branches =
            |(tree, _): (&'a Tree, _)| (0..tree.n_nodes()).filter_map(|node| tree.branch(node));
        let mut features: Vec<u32> =
            trees.clone().flat_map(branches).map(|branch| branch.split.feature_idx).collect();
        features.sort_unstable();
        features.dedup();
        let flatten = |(position, (tree, output_idx))| {
            FlatTree::new(tree, output_idx, &features, |value| map(position, value))
        };
        let trees = trees.enumerate().map(flatten).collect();
        Self { features, trees }
    }

    pub(crate) fn add_margins(
        &self,
        features: &AlignedFeatures<'_>,
        mut margins: ArrayViewMut2<'_, T>,
    ) {
        if self.trees.is_empty() {
            return;
        }
        let selection = features.select(&self.features);
        let blocks = margins.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter().enumerate();
        blocks.for_each_init(
            || selection.reader(),
            |reader, (block_idx, mut margins)| {
                let first_row = block_idx * BLOCK_ROWS;
                let rows = reader.read(first_row..first_row + margins.nrows());
                for tree in &self.trees {
                    tree.add_margins(rows, self.features.len(), &mut margins);
                }
            },
        );
    }
}

impl<T: Copy + AddAssign> FlatTree<T> {
    fn new(tree: &Tree, output_idx: usize, features: &[u32], map: impl Fn(f32) -> T) -> Self {
        let (mut nodes, mut values, mut sets) = (Vec::new(), Vec::new(), Vec::new());
        let mut next_child = 1;
        for (position, (node, _)) in (0..).zip(tree.walk()) {
            values.extend(tree.value(node).iter().map(|&value| map(value)));
            // No value is at or above NaN, so this stays where it is.
            let rule = f32::NAN.to_bits();
            let mut flat =
                Node { rule, slot: 0, left: position, missing_right: false, is_categorical: false };
            if let Some(Branch { split, .. }) = tree.branch(node) {
                flat.slot = features.partition_point(|&idx| idx < split.feature_idx) as u32;
                flat.left = next_child;
                flat.missing_right = !split.missing_left;
                next_child += 2;
                match &split.rule {
                    Rule::Below(threshold) => flat.rule = threshold.to_bits(),
                    Rule::RightCategories(codes) => {
                        (flat.rule, flat.is_categorical) = (sets.len() as u32, true);
                        sets.push(CategorySet::new(codes));
                    }
                }
            }
            nodes.push(flat);
        }
        Self { output_idx, width: tree.width(), depth: tree.depth(), nodes, values, sets }
    }

    /// Adds this tree's output for a block of `rows`, each of `row_len` values.
    fn add_margins(&self, rows: &[f32], row_len: usize, margins: &mut ArrayViewMut2<'_, T>) {
        let n_rows = margins.nrows();
        let mut leaves = [0; BLOCK_ROWS];
        for (group_idx, leaves) in
            leaves[..n_rows.next_multiple_of(LANES)].chunks_mut(LANES).enumerate()
        {
            // Spare lanes of the last group walk its last row again.
            let starts =
                std::array::from_fn(|lane| (group_idx * LANES + lane).min(n_rows - 1) * row_len);
            leaves.copy_from_slice(&match self.sets.is_empty() {
                true => self.leaves::<false>(rows, starts),
                false => self.leaves::<true>(rows, starts),
            });
        }
        for offset in 0..self.width {
            for (margin, leaf) in
                margins.column_mut(self.output_idx + offset).iter_mut().zip(leaves)
            {
                *margin += self.values[leaf as usize * self.width + offset];
            }
        }
    }

    #[inline(always)]
    fn leaves<const HAS_CATEGORIES: bool>(
        &self,
        rows: &[f32],
        starts: [usize; LANES],
    ) -> [u32; LANES] {
        let mut positions = [0; LANES];
        for _ in 0..self.depth {
            let mut moved = false;
            for (position, start) in positions.iter_mut().zip(starts) {
                let node = self.nodes[*position as usize];
                let value = rows[start + node.slot as usize];
                let present_right = match HAS_CATEGORIES && node.is_categorical {
                    true => self.sets[node.rule as usize].contains(value),
                    false => value >= f32::from_bits(node.rule),
                };
                moved |= node.left != *position;
                *position =
                    node.left + u32::from(present_right | (value.is_nan() & node.missing_right));
            }
            if !moved {
                break;
            }
        }
        positions
    }
}

impl CategorySet {
    fn new(codes: &[u32]) -> Self {
        let mut low_codes = [0; 4];
        let (low, high) = codes.split_at(codes.partition_point(|&code| code < 256));
        low.iter().for_each(|&code| low_codes[code as usize / 64] |= 1 << (code % 64));
        Self { low_codes, high_codes: high.to_vec() }
    }

    #[inline(always)]
    fn contains(&self, value: f32) -> bool {
        let code = value as u32;
        let is_listed = match self.low_codes.get(code as usize / 64) {
            Some(word) => word >> (code % 64) & 1 == 1,
            None => self.high_codes.binary_search(&code).is_ok(),
        };
        is_listed & (value >= 0.0)
    }
}

#[cfg(test)]
mod tests {
    use hedgerow_core::Dataset;
    use hedgerow_core::random::RandomKey;
    use hedgerow_core::tree::Split;
    use ndarray::Array2;

    use super::*;

    const VALUES: [f32; 9] =
        [f32::NEG_INFINITY, -1.0, -0.0, 0.5, 1.0, 2.0, 300.0, f32::INFINITY, f32::NAN];

    fn random_tree(key: RandomKey, width: usize) -> Tree {
        let mut tree = Tree::new(width);
        for draw in 0..key.below(0, 40) as u64 {
            let key = key.child(draw);
            let node = key.below(0, tree.n_nodes());
            let rule = match key.below(1, 3) {
                0 => Rule::RightCategories(
                    [0, 1, 2, 300]
                        .into_iter()
                        .filter(|&c| key.bits(c.into()).is_multiple_of(2))
                        .collect(),
                ),
                _ => Rule::Below(VALUES[key.below(2, 8)]),
            };
            if tree.branch(node).is_none() {
                tree.split(
                    node,
                    Split::new(key.below(3, 5) as u32, rule, key.bits(4).is_multiple_of(2)),
                    1.0,
                );
            }
        }
        for node in 0..tree.n_nodes() {
            let weights = [key.uniform(node as u64) as f32, node as f32];
            tree.set_fit(node, 1.0, &weights[..width], 0.3);
        }
        tree
    }

    #[test]
    fn compiled_trees_give_the_bits_of_a_plain_walk() {
        let key = RandomKey::new(11);
        let shapes = [(1, 0), (1, 1), (2, 0)].into_iter().cycle();
        let trees: Vec<_> = (0..60)
            .zip(shapes)
            .map(|(idx, (width, output))| (random_tree(key.child(idx), width), output))
            .collect();
        let rows = Array2::from_shape_fn((301, 5), |(row, idx)| {
            VALUES[key.below((row * 5 + idx) as u64, 9)]
        });
        let mut expected = Array2::<f32>::zeros((301, 2));
        for (row, mut margins) in rows.rows().into_iter().zip(expected.rows_mut()) {
            for (tree, output) in &trees {
                let values = tree.value(tree.leaf(|idx| row[idx as usize]));
                margins
                    .iter_mut()
                    .skip(*output)
                    .zip(values)
                    .for_each(|(margin, value)| *margin += value);
            }
        }
        let mut margins = Array2::zeros((301, 2));
        let features = AlignedFeatures::as_is(&Dataset::new(&rows).unwrap());
        Predictor::new(trees.iter().map(|(tree, output)| (tree, *output)))
            .add_margins(&features, margins.view_mut());
        assert_eq!(margins, expected);
    }
}

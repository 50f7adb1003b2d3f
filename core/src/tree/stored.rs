//! A tree's saved form: arrays of little-endian 32-bit items, each as one byte string.
//!
//! Byte strings load a hundred times faster than lists of numbers through a plugin's trait object.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::parts::{TreeParts, mismatch};
use super::split::{Branch, Rule, Split};
use crate::{Error, Result};

const MISSING_LEFT: u8 = 1;
const CATEGORICAL: u8 = 2;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredTree {
    width: u32,
    /// For each node, its two children. Zeros mark a leaf, since the root is nobody's child.
    children: ByteBuf,
    covers: ByteBuf,
    weights: ByteBuf,
    values: ByteBuf,
    /// The rest have an item for each node that is not a leaf. `flags` are single bytes.
    features: ByteBuf,
    gains: ByteBuf,
    flags: ByteBuf,
    /// A threshold, or how many codes of `categories` go right.
    rules: ByteBuf,
    categories: ByteBuf,
}

fn bytes(words: impl IntoIterator<Item = u32>) -> ByteBuf {
    ByteBuf::from(words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>())
}

fn words(bytes: &[u8]) -> impl ExactSizeIterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}

impl From<TreeParts> for StoredTree {
    fn from(tree: TreeParts) -> Self {
        let floats = |values: &[f32]| bytes(values.iter().map(|value| value.to_bits()));
        let children = |branch: &Option<Branch>| branch.as_ref().map_or([0, 0], |b| b.children);
        let branches = || tree.branches.iter().flatten();
        let (mut flags, mut rules, mut categories) = (Vec::new(), Vec::new(), Vec::new());
        for Branch { split, .. } in branches() {
            let (kind, rule) = match &split.rule {
                Rule::Below(threshold) => (0, threshold.to_bits()),
                Rule::RightCategories(codes) => {
                    categories.extend(codes);
                    (CATEGORICAL, codes.len() as u32)
                }
            };
            flags.push(kind | if split.missing_left { MISSING_LEFT } else { 0 });
            rules.push(rule);
        }
        Self {
            width: tree.width as u32,
            children: bytes(tree.branches.iter().flat_map(children).map(|child| child as u32)),
            covers: floats(&tree.covers),
            weights: floats(&tree.weights),
            values: floats(&tree.values),
            features: bytes(branches().map(|branch| branch.split.feature_idx)),
            gains: bytes(branches().map(|branch| branch.gain.to_bits())),
            flags: flags.into(),
            rules: bytes(rules),
            categories: bytes(categories),
        }
    }
}

impl TryFrom<StoredTree> for TreeParts {
    type Error = Error;

    fn try_from(stored: StoredTree) -> Result<Self> {
        let floats = |bytes: &[u8]| words(bytes).map(f32::from_bits).collect::<Vec<f32>>();
        let children: Vec<usize> = words(&stored.children).map(|child| child as usize).collect();
        let mut splits = words(&stored.features)
            .zip(words(&stored.gains))
            .zip(words(&stored.rules).zip(stored.flags.iter()));
        let mut categories = words(&stored.categories);
        let mut branches = Vec::with_capacity(children.len() / 2);
        for &children in children.as_chunks::<2>().0 {
            if children == [0, 0] {
                branches.push(None);
                continue;
            }
            let ((feature_idx, gain), (rule, flags)) = splits.next().ok_or_else(mismatch)?;
            let rule = match flags & CATEGORICAL {
                0 => Rule::Below(f32::from_bits(rule)),
                _ if rule as usize > categories.len() => return Err(mismatch()),
                _ => Rule::RightCategories(categories.by_ref().take(rule as usize).collect()),
            };
            let split = Split { feature_idx, rule, missing_left: flags & MISSING_LEFT != 0 };
            branches.push(Some(Branch { split, children, gain: f32::from_bits(gain) }));
        }
        Ok(Self {
            width: stored.width as usize,
            branches,
            covers: floats(&stored.covers),
            weights: floats(&stored.weights),
            values: floats(&stored.values),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Tree;

    fn sample() -> Tree {
        let mut tree = Tree::new(2);
        let [left, right] = tree.split(0, Split::new(3, Rule::Below(f32::NEG_INFINITY), true), 1.5);
        tree.split(right, Split::new(1, Rule::RightCategories(vec![2, 70]), false), 0.5);
        tree.set_fit(left, 4.0, &[1.0, -2.0], 0.1);
        tree
    }

    #[test]
    fn a_tree_survives_storing() {
        assert_eq!(Tree::try_from(StoredTree::from(sample())).unwrap(), sample());
    }

    #[test]
    fn cycles_shared_children_and_out_of_range_children_are_refused() {
        for second_split in [[0, 4], [2, 4], [1, 4], [3, 5]] {
            let children = bytes([[1, 2], [0, 0], second_split, [0, 0], [0, 0]].concat());
            assert!(Tree::try_from(StoredTree { children, ..sample().into() }).is_err());
        }
    }
}

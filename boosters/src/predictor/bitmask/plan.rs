//! One tree as a list of splits of a block's rows into parts, and the kernel that runs that list.

#![allow(unsafe_code)]

use hedgerow_support::simd;

use super::mask::{self, BLOCK_ROWS, Mask, PART_GROUP, one_at_a_time};

/// Divides the rows of `part` by whether they go right.
#[derive(Clone, Copy, Debug)]
pub(super) struct MaskSplit {
    pub(super) part: u32,
    /// The mask of the rows that have a value and go right.
    pub(super) present: u32,
}

/// Splits in order, and for each the mask of the rows that go right because their value is missing.
/// That list is separate so that a block with no missing values need not read it.
pub(super) type MaskSplits = (Vec<MaskSplit>, Vec<u32>);

/// A split and the splits of its two children, all of whose children are leaves. For each of the
/// three, the masks of the rows that go right with a value, and without one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Subtree {
    pub(super) part: u32,
    pub(super) masks: [[u32; 2]; 3],
}

/// The splits of one tree. Invariant: every mask index is below `n_masks`, and every part index is
/// below `n_parts`.
#[derive(Debug)]
pub(super) struct Plan {
    /// For each categorical node, the masks at its set's edges. The sets' own masks are the last of
    /// the `n_masks`, and are made afresh for each tree.
    sets: Vec<Vec<u32>>,
    /// The split at position `i` moves rows into part `i + 1`.
    inner: MaskSplits,
    /// Splits into two leaves, which move nothing: they set the lowest bit of their rows' numbers.
    last: MaskSplits,
    /// If there are any, numbers have two bits below their part's, and these set both.
    subtrees: Vec<Subtree>,
    n_masks: usize,
}

impl Plan {
    /// A plan whose masks for category sets come after `n_shared` others. Returns `None` if any
    /// index is out of range.
    pub(super) fn new(
        n_shared: usize,
        sets: Vec<Vec<u32>>,
        inner: MaskSplits,
        last: MaskSplits,
        subtrees: Vec<Subtree>,
    ) -> Option<Self> {
        let (n_masks, n_parts) = (n_shared + sets.len(), inner.0.len() + 1);
        let splits = || inner.0.iter().chain(&last.0);
        let others = || sets.iter().chain([&inner.1, &last.1]).flatten().copied();
        let is_valid = splits().all(|split| (split.part as usize) < n_parts)
            && splits()
                .map(|split| split.present)
                .chain(others())
                .all(|mask| (mask as usize) < n_masks);
        let is_within = |Subtree { part, masks }: &Subtree| {
            (*part as usize) < n_parts
                && masks.as_flattened().iter().all(|&mask| (mask as usize) < n_masks)
        };
        (is_valid && subtrees.iter().all(is_within)).then_some(Self {
            sets,
            inner,
            last,
            subtrees,
            n_masks,
        })
    }

    pub(super) fn n_masks(&self) -> usize {
        self.n_masks
    }

    /// The number of parts that the plan needs room for.
    pub(super) fn n_parts(&self) -> usize {
        (self.inner.0.len() + 1).next_multiple_of(PART_GROUP)
    }

    /// Writes each row's leaf number: its part, followed by a bit or two for the splits below that.
    pub(super) fn find_leaves(
        &self,
        masks: &mut [Mask],
        has_missing: bool,
        parts: &mut [Mask],
        leaves: &mut [u32; BLOCK_ROWS],
    ) {
        simd::vectorized_bitwise(
            #[inline(always)]
            || {
                let low_bits = match has_missing {
                    true => self.split::<true>(masks, parts),
                    false => self.split::<false>(masks, parts),
                };
                let parts = &mut parts[..self.n_parts()];
                match self.subtrees.is_empty() {
                    true => mask::number_rows(parts, [low_bits[0]], leaves),
                    false => mask::number_rows(parts, low_bits, leaves),
                }
            },
        );
    }

    /// Fills the `parts`, and returns the rows whose numbers have each of the two lowest bits.
    #[inline(always)]
    fn split<const HAS_MISSING: bool>(&self, masks: &mut [Mask], parts: &mut [Mask]) -> [Mask; 2] {
        let (masks, parts) = (&mut masks[..self.n_masks], &mut parts[..self.n_parts()]);
        for (set_idx, edges) in (self.n_masks - self.sets.len()..).zip(&self.sets) {
            let mut members = Mask::NONE;
            for &edge in edges {
                one_at_a_time();
                // SAFETY: `new` checked that every mask is below `n_masks`, the length of `masks`.
                members = members ^ unsafe { *masks.get_unchecked(edge as usize) };
            }
            masks[set_idx] = members;
        }
        let going_right = |[present, missing]: [u32; 2]| {
            // SAFETY: as above.
            let mask = |idx: u32| unsafe { *masks.get_unchecked(idx as usize) };
            if HAS_MISSING { mask(present) | mask(missing) } else { mask(present) }
        };
        parts[0] = Mask::ALL;
        for (split_idx, (split, missing)) in self.inner.0.iter().zip(&self.inner.1).enumerate() {
            one_at_a_time();
            // SAFETY: `parts` is longer than the list of inner splits, and `new` checked that no
            // split names a part past the one that the last of them makes.
            unsafe {
                let part = parts.get_unchecked_mut(split.part as usize);
                let moved = *part & going_right([split.present, *missing]);
                *part = *part ^ moved;
                *parts.get_unchecked_mut(split_idx + 1) = moved;
            }
        }
        let mut odd = Mask::NONE;
        for (split, missing) in self.last.0.iter().zip(&self.last.1) {
            one_at_a_time();
            // SAFETY: as above.
            odd = odd
                | unsafe { *parts.get_unchecked(split.part as usize) }
                    & going_right([split.present, *missing]);
        }
        let mut second_half = Mask::NONE;
        for Subtree { part, masks: [top, left, right] } in &self.subtrees {
            one_at_a_time();
            // SAFETY: as above.
            let part = unsafe { *parts.get_unchecked(*part as usize) };
            let moved = part & going_right(*top);
            second_half = second_half | moved;
            odd = odd | (part ^ moved) & going_right(*left) | moved & going_right(*right);
        }
        parts[self.inner.0.len() + 1..].fill(Mask::NONE);
        [odd, second_half]
    }
}

//! The node of the traversal predictor, which a row can step through without a branch.
//!
//! Siblings lie side by side with the left one at an even position, so one number gives both
//! children and the default direction. A leaf is a split that sends every value back to itself.

use std::hint::select_unpredictable;

use super::categories::CategorySet;

/// Marks the columns of a categorical node. Features number at most 2^26.
const CATEGORICAL: u32 = 1 << 31;

/// How a row numbers its values: by the model's features, or by slot among those that are used.
pub(super) const BY_FEATURE: usize = 0;
pub(super) const BY_SLOT: usize = 1;

#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub(super) struct Node {
    /// The threshold's bits, or the position of a set of categories.
    rule: u32,
    /// Where a row has the value to test, `BY_FEATURE` and `BY_SLOT`.
    columns: [u32; 2],
    /// The child that a missing value goes to.
    missing_child: u32,
}

/// The condition under which a value that is not missing goes right.
pub(super) enum Condition<'a> {
    AtLeast(f32),
    OneOf(&'a CategorySet),
}

impl Node {
    pub(super) fn leaf(position: u32) -> Self {
        let threshold = if position.is_multiple_of(2) { f32::NAN } else { f32::NEG_INFINITY };
        Self::numeric(threshold, [0, 0], position)
    }

    pub(super) fn numeric(threshold: f32, columns: [u32; 2], missing_child: u32) -> Self {
        Self { rule: threshold.to_bits(), columns, missing_child }
    }

    pub(super) fn categorical(set_idx: u32, columns: [u32; 2], missing_child: u32) -> Self {
        Self { rule: set_idx, columns: columns.map(|column| column | CATEGORICAL), missing_child }
    }

    /// The position that a row moves to, given its value in each column.
    #[inline(always)]
    pub(super) fn step<const NUMBERING: usize, const HAS_CATEGORIES: bool>(
        &self,
        sets: &[CategorySet],
        value_of: impl Fn(u32) -> f32,
    ) -> u32 {
        let column = self.columns[NUMBERING];
        let (value, goes_right) = if HAS_CATEGORIES && column >= CATEGORICAL {
            let value = value_of(column - CATEGORICAL);
            (value, sets[self.rule as usize].contains(value))
        } else {
            let value = value_of(column);
            (value, value >= f32::from_bits(self.rule))
        };
        select_unpredictable(
            value.is_nan(),
            self.missing_child,
            self.left() + u32::from(goes_right),
        )
    }

    #[inline(always)]
    pub(super) fn left(&self) -> u32 {
        self.missing_child & !1
    }

    pub(super) fn missing_child(&self) -> u32 {
        self.missing_child
    }

    pub(super) fn is_leaf_at(&self, position: usize) -> bool {
        self.missing_child as usize == position
    }

    pub(super) fn sends_missing_right(&self) -> bool {
        self.missing_child % 2 == 1
    }

    pub(super) fn slot(&self) -> usize {
        (self.columns[BY_SLOT] & !CATEGORICAL) as usize
    }

    pub(super) fn condition<'a>(&self, sets: &'a [CategorySet]) -> Condition<'a> {
        match self.columns[BY_SLOT] >= CATEGORICAL {
            true => Condition::OneOf(&sets[self.rule as usize]),
            false => Condition::AtLeast(f32::from_bits(self.rule)),
        }
    }
}

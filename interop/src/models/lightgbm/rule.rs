//! Converts a LightGBM split to splits that send every `f32` the same way.
//!
//! LightGBM goes left if `x <= t` in 64 bits, which is `x < c` for the first `f32` `c` above `t`.
//! It counts anything within 1e-35 of zero as zero. A split has one of three missing types: `None`
//! (NaN is read as zero), `NaN` (NaN takes the default direction) and `Zero` (zero takes it too).
//! With the last, zero may go the other way from its neighbours:
//!
//! ```text
//!    left    |   right   | left |   right          t < 0, and missing values go left
//! -----------t-----------(  0   )------------
//! ```
//!
//! That case takes three splits, and two copies of each child.

use hedgerow_core::tree::{Rule, Split};

/// The bits of LightGBM's `decision_type`.
const CATEGORICAL: u8 = 1;
const MISSING_LEFT: u8 = 2;
const MISSING_TYPE_MASK: u8 = 12;
const MISSING_TYPE_NONE: u8 = 0;
const MISSING_TYPE_ZERO: u8 = 4;

/// Values in `ZERO_START..ZERO_END` count as zero.
const ZERO_START: f32 = -1e-35;
const ZERO_END: f32 = 1e-35f32.next_up();

/// The equivalent of one LightGBM split.
pub(super) enum Decision {
    Plain(Split),
    /// A split whose left child is LightGBM's right child.
    Mirrored(Split),
    /// The first split chooses between the other two, each of which has both children.
    AroundZero([Split; 3]),
}

pub(super) fn is_categorical(decision_type: u8) -> bool {
    decision_type & CATEGORICAL != 0
}

impl Decision {
    /// The number of categories in the split's set.
    pub(super) fn n_codes(&self) -> usize {
        match self {
            Self::Mirrored(Split { rule: Rule::RightCategories(codes), .. }) => codes.len(),
            _ => 0,
        }
    }

    /// A categorical split. The codes whose bits are set in `bitset` go left, and all other values,
    /// including missing ones, go right.
    pub(super) fn categorical(feature_idx: u32, bitset: &[u32]) -> Self {
        let codes = (0..bitset.len() * 32).filter(|code| bitset[code / 32] >> (code % 32) & 1 == 1);
        let rule = Rule::RightCategories(codes.map(|code| code as u32).collect());
        Self::Mirrored(Split::new(feature_idx, rule, true))
    }

    pub(super) fn numeric(feature_idx: u32, threshold: f64, decision_type: u8) -> Self {
        let (cut, missing_type) = (first_to_go_right(threshold), decision_type & MISSING_TYPE_MASK);
        let zero_is_left = cut > 0.0;
        let missing_left = match missing_type {
            MISSING_TYPE_NONE => zero_is_left,
            _ => decision_type & MISSING_LEFT != 0,
        };
        let below = |cut| Split::new(feature_idx, Rule::Below(cut), missing_left);
        if missing_type == MISSING_TYPE_ZERO && zero_is_left != missing_left {
            return match cut {
                ZERO_START => Self::Plain(below(ZERO_END)),
                ZERO_END => Self::Plain(below(ZERO_START)),
                _ if zero_is_left => Self::AroundZero([ZERO_END, ZERO_START, cut].map(below)),
                _ => Self::AroundZero([ZERO_START, cut, ZERO_END].map(below)),
            };
        }
        if threshold == f64::INFINITY {
            // No `f32` threshold sends every value left, so mirror one that sends every value
            // right.
            let rule = Rule::Below(f32::NEG_INFINITY);
            return Self::Mirrored(Split::new(feature_idx, rule, !missing_left));
        }
        Self::Plain(below(cut))
    }
}

/// The least `f32` that LightGBM does not send left of `threshold`.
fn first_to_go_right(threshold: f64) -> f32 {
    let nearest = threshold as f32;
    match if f64::from(nearest) > threshold { nearest } else { nearest.next_up() } {
        ZERO_START..=ZERO_END if threshold < 0.0 => ZERO_START,
        ZERO_START..=ZERO_END => ZERO_END,
        cut => cut,
    }
}

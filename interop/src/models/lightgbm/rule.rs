//! One of LightGBM's decisions as splits that send every `f32` the same way.
//!
//! LightGBM goes left if `x <= t` in 64 bits, which is `x < c` for the first `f32` above `t`. It
//! counts anything within 1e-35 of zero as zero, and treats gaps in one of three ways: as zeros, as
//! gaps, or with zeros as gaps too. In the last, zero may go against its neighbours:
//!
//! ```text
//!    left    |   right   | left |   right          t < 0, and gaps go left
//! -----------t-----------(  0   )------------
//! ```
//!
//! That takes three splits, and two copies of each child.

use hedgerow_core::tree::{Rule, Split};

const CATEGORICAL: u8 = 1;
const MISSING_LEFT: u8 = 2;
const MISSING_KIND: u8 = 12;
const GAPS_ARE_ZEROS: u8 = 0;
const ZEROS_ARE_GAPS: u8 = 4;

/// The least value that counts as zero, and the least above those.
const ZERO_START: f32 = -1e-35;
const ZERO_END: f32 = 1e-35f32.next_up();

pub(super) enum Decision {
    Plain(Split),
    /// Its left is LightGBM's right.
    Mirrored(Split),
    /// The first split chooses between the other two, each of which has both children.
    AroundZero([Split; 3]),
}

pub(super) fn is_categorical(decision_type: u8) -> bool {
    decision_type & CATEGORICAL != 0
}

impl Decision {
    /// How many categories it lists.
    pub(super) fn n_codes(&self) -> usize {
        match self {
            Self::Mirrored(Split { rule: Rule::RightCategories(codes), .. }) => codes.len(),
            _ => 0,
        }
    }

    /// The codes whose bits are set in `words` go left. Everything else goes right, gaps too.
    pub(super) fn categorical(feature_idx: u32, words: &[u32]) -> Self {
        let codes = (0..words.len() * 32).filter(|code| words[code / 32] >> (code % 32) & 1 == 1);
        let rule = Rule::RightCategories(codes.map(|code| code as u32).collect());
        Self::Mirrored(Split::new(feature_idx, rule, true))
    }

    pub(super) fn numeric(feature_idx: u32, threshold: f64, decision_type: u8) -> Self {
        let (cut, kind) = (first_to_go_right(threshold), decision_type & MISSING_KIND);
        let zero_is_left = cut > 0.0;
        let missing_left = match kind {
            GAPS_ARE_ZEROS => zero_is_left,
            _ => decision_type & MISSING_LEFT != 0,
        };
        let below = |cut| Split::new(feature_idx, Rule::Below(cut), missing_left);
        if kind == ZEROS_ARE_GAPS && zero_is_left != missing_left {
            return match cut {
                ZERO_START => Self::Plain(below(ZERO_END)),
                ZERO_END => Self::Plain(below(ZERO_START)),
                _ if zero_is_left => Self::AroundZero([ZERO_END, ZERO_START, cut].map(below)),
                _ => Self::AroundZero([ZERO_START, cut, ZERO_END].map(below)),
            };
        }
        if threshold == f64::INFINITY {
            // No cut is above every value, but one is below none.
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

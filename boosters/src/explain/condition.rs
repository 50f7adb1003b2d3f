//! Tests a split's condition on a whole block of rows at once.

use hedgerow_core::tree::{Rule, Split};

use super::lanes::Lanes;

/// A bit set is scanned whole, so past this many words a search for each row is quicker.
const MAX_WORDS: usize = 16;

/// A split, in the form that is quickest to test on many rows. It agrees with [`Split::goes_left`].
pub(super) enum SplitCondition<'a> {
    Below {
        threshold: f32,
        missing_left: bool,
    },
    /// The codes that go right, as a bit set.
    FewCategories {
        words: Box<[u32]>,
        missing_left: bool,
    },
    Other(&'a Split),
}

impl<'a> SplitCondition<'a> {
    pub(super) fn new(split: &'a Split) -> Self {
        let missing_left = split.missing_left;
        let codes = match &split.rule {
            &Rule::Below(threshold) => return Self::Below { threshold, missing_left },
            Rule::RightCategories(codes) => codes,
        };
        let n_words = codes.last().map_or(0, |&last| last as usize / 32 + 1);
        if n_words > MAX_WORDS {
            return Self::Other(split);
        }
        let mut words = vec![0; n_words].into_boxed_slice();
        codes.iter().for_each(|&code| words[code as usize / 32] |= 1 << (code % 32));
        Self::FewCategories { words, missing_left }
    }

    /// `amounts` for the rows whose `values` go left, and 0 for the others.
    #[inline(always)]
    pub(super) fn keep_left<const W: usize>(
        &self,
        values: &Lanes<W>,
        amounts: &Lanes<W>,
    ) -> Lanes<W> {
        let keep = |is_left: bool, amount: f32| if is_left { amount } else { 0.0 };
        match *self {
            // Any comparison with NaN is false, so the choice of comparison sends missing values
            // the right way.
            Self::Below { threshold, missing_left: false } => {
                values.zip_with(*amounts, |x, amount| keep(x < threshold, amount))
            }
            Self::Below { threshold, missing_left: true } => {
                values.zip_with(*amounts, |x, amount| if x >= threshold { 0.0 } else { amount })
            }
            Self::FewCategories { ref words, missing_left } => {
                let (found, mut kept) = (look_up(words, values), *amounts);
                kept.0.iter_mut().zip(found).for_each(|(x, found)| *x = keep(found & 1 == 0, *x));
                match missing_left {
                    true => kept,
                    false => values.zip_with(kept, |x, amount| keep(!x.is_nan(), amount)),
                }
            }
            Self::Other(split) => test_each(split, values) * *amounts,
        }
    }
}

/// For each value, a word whose lowest bit says whether its code is in the set.
#[inline(always)]
fn look_up<const W: usize>(words: &[u32], values: &Lanes<W>) -> [u32; W] {
    /// Floats from here up are one apart. Adding this leaves a small whole number in the low bits,
    /// and puts any negative, huge or missing value far outside the set. `as u32` would not
    /// vectorise.
    const SHIFTER: f32 = (1 << 23) as f32;
    let (mut codes, mut found) = ([0; W], [0; W]);
    for (code, value) in codes.iter_mut().zip(&values.0) {
        *code = (value.floor() + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits());
    }
    for &word in words {
        for (found, code) in found.iter_mut().zip(&mut codes) {
            *found |= word.unbounded_shr(*code);
            *code = code.wrapping_sub(32);
        }
    }
    found
}

#[inline(never)]
fn test_each<const W: usize>(split: &Split, values: &Lanes<W>) -> Lanes<W> {
    Lanes(values.0.map(|value| f32::from(split.goes_left(value))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_agrees_with_the_split() {
        let odd = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::MAX, -0.0, -1e-30];
        let large = [8_388_608.0, -8_388_608.0, 16_777_215.0, 4_294_967_296.0];
        let values = (-8..2100).map(|quarters| quarters as f32 / 4.0).chain(odd).chain(large);
        let thresholds = [0.0, 2.5, f32::INFINITY, f32::NEG_INFINITY].map(Rule::Below);
        let sets = [vec![], vec![0], vec![1, 31, 32, 64, 511], vec![0, 512], vec![16_777_215]];
        for rule in thresholds.into_iter().chain(sets.map(Rule::RightCategories)) {
            for split in [true, false].map(|side| Split::new(0, rule.clone(), side)) {
                for value in values.clone() {
                    let kept =
                        SplitCondition::new(&split).keep_left(&Lanes([value]), &Lanes([1.0]));
                    assert_eq!(kept.0, [f32::from(split.goes_left(value))], "{value} at {split:?}");
                }
            }
        }
    }
}

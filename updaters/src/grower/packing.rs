//! Packs a histogram's cells into the 64-bit words that are summed over workers.
//!
//! Most of a tree's nodes have few rows. With narrow gradients, such a node's G and H fit together
//! in one word, and adding packed words adds both. That halves the bytes sent.

use hedgerow_core::gradients::{FixedGradients, FixedPoint, Sums};
use hedgerow_support::simd;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Packing {
    /// G and H have a word each.
    Apart,
    /// H takes the low `h_bits` of one word, and G the rest.
    Together { h_bits: u32 },
}

impl Packing {
    /// The tightest packing that holds any sum over a subset of a node's rows. The node has at most
    /// `n_rows` rows, and `hessians` gives its total for each output of `formats`.
    pub(super) fn new(
        formats: &[FixedPoint],
        n_rows: i64,
        hessians: impl Iterator<Item = i64>,
    ) -> Self {
        let is_bounded = |one: &FixedPoint| one.is_narrow() && !one.has_negative_hessian();
        let bits = |largest: i64| i64::BITS - largest.leading_zeros();
        let g_bits = bits(n_rows.saturating_mul(FixedGradients::NARROW_MAX));
        let h_bits = bits(hessians.max().unwrap_or(0));
        // One bit is left for the sign.
        match formats.iter().all(is_bounded) && g_bits + h_bits < i64::BITS {
            true => Self::Together { h_bits },
            false => Self::Apart,
        }
    }

    pub(super) fn n_words(self, n_cells: usize) -> usize {
        if self == Self::Apart { 2 * n_cells } else { n_cells }
    }

    pub(super) fn pack(self, cells: &[Sums], words: &mut [i64]) {
        let Self::Together { h_bits } = self else {
            return words.copy_from_slice(bytemuck::cast_slice(cells));
        };
        simd::vectorized(
            #[inline(always)]
            move || {
                for (word, cell) in words.iter_mut().zip(cells) {
                    *word = cell.g << h_bits | cell.h;
                }
            },
        );
    }

    pub(super) fn unpack(self, words: &[i64], cells: &mut [Sums]) {
        let Self::Together { h_bits } = self else {
            return cells.copy_from_slice(bytemuck::cast_slice(words));
        };
        simd::vectorized(
            #[inline(always)]
            move || {
                for (cell, &word) in cells.iter_mut().zip(words) {
                    *cell = Sums { g: word >> h_bits, h: word & !(-1 << h_bits) };
                }
            },
        );
    }
}

#[cfg(test)]
mod tests {
    use hedgerow_core::Context;
    use hedgerow_core::gradients::{GradientPair, Precision};

    use super::*;

    const MAX: i64 = FixedGradients::NARROW_MAX;

    fn packing(h: f32, precision: Precision, n_rows: i64) -> Packing {
        let pairs = [GradientPair { g: 1.0, h }];
        let gradients = FixedGradients::new(&pairs, None, precision, 0.0, &Context::default());
        Packing::new(&[*gradients.unwrap()], n_rows, [n_rows * MAX].into_iter())
    }

    #[test]
    fn the_largest_sums_survive_on_both_sides_of_the_limit() {
        for (n_rows, n_words) in [(3, 1), (8192, 1), (8193, 2), (1 << 32, 2)] {
            let packing = packing(1.0, Precision::Narrow, n_rows);
            assert_eq!(packing.n_words(1), n_words);
            for g in [MAX, -MAX] {
                let of_rows = |n_rows| Sums { g: n_rows * g, h: n_rows * MAX };
                let mut total = vec![0; n_words];
                for share in [1, n_rows - 1] {
                    let mut words = vec![0; n_words];
                    packing.pack(&[of_rows(share)], &mut words);
                    total.iter_mut().zip(words).for_each(|(total, word)| *total += word);
                }
                let mut cells = [Sums::default()];
                packing.unpack(&total, &mut cells);
                assert_eq!(cells, [of_rows(n_rows)]);
            }
        }
    }

    #[test]
    fn sums_with_no_known_bound_stay_apart() {
        assert_eq!(packing(1.0, Precision::Wide, 3), Packing::Apart);
        assert_eq!(packing(-1.0, Precision::Narrow, 3), Packing::Apart);
    }
}

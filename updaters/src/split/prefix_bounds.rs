//! Computes the [`GainBound`] of every threshold of a numeric column with SIMD.
//!
//! A threshold's left side is a prefix sum of the column's bins. Arrays are padded to whole
//! registers by repeating the last prefix.

use hedgerow_core::gradients::Sums;

use super::gain_bound::{GainBound, Truncated};

const LANES: usize = 8;

/// Space for one column's scan, reused from one to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The truncated prefix sums: item `i` covers bins `0..=i`.
    top_g: Vec<[i32; LANES]>,
    top_h: Vec<[i32; LANES]>,
    bounds: Vec<[f32; LANES]>,
}

impl Scratch {
    /// Computes the prefix sums of a column's cells, and returns their total.
    #[inline(always)]
    pub(super) fn load(&mut self, gain_bound: GainBound, cells: &[Sums]) -> Sums {
        let n_groups = cells.len().div_ceil(LANES);
        self.top_g.resize(n_groups, [0; LANES]);
        self.top_h.resize(n_groups, [0; LANES]);
        self.bounds.resize(n_groups, [0.0; LANES]);
        let (n_done, total) = self.load_whole_groups(gain_bound, cells);
        let (top_g, top_h) = (self.top_g.as_flattened_mut(), self.top_h.as_flattened_mut());
        truncated_prefixes(
            gain_bound,
            total,
            &cells[n_done..],
            &mut top_g[n_done..],
            &mut top_h[n_done..],
        )
    }

    /// The AVX2 part of `load`, if available. Returns how many cells it covered, and their sum.
    #[inline(always)]
    fn load_whole_groups(&mut self, gain_bound: GainBound, cells: &[Sums]) -> (usize, Sums) {
        #[cfg(target_arch = "x86_64")]
        if hedgerow_support::simd::has_avx2() {
            let groups = cells.as_chunks().0;
            #[allow(unsafe_code)]
            // SAFETY: the processor has the feature, as just checked.
            let total = unsafe {
                avx2::truncated_prefixes(
                    gain_bound.shift(),
                    groups,
                    &mut self.top_g,
                    &mut self.top_h,
                )
            };
            return (groups.len() * LANES, total);
        }
        let _ = (gain_bound, cells);
        (0, Sums::default())
    }

    /// The highest bound, and the bound of each prefix. `extra`, the sums of any missing values,
    /// goes left too.
    #[inline(always)]
    pub(super) fn bounds(
        &mut self,
        gain_bound: GainBound,
        extra: Sums,
        node: Sums,
    ) -> (f32, &[f32]) {
        let (top_g, top_h) = (self.top_g.as_flattened(), self.top_h.as_flattened());
        let bounds = self.bounds.as_flattened_mut();
        (
            bound_all(
                gain_bound,
                top_g,
                top_h,
                gain_bound.truncate(extra),
                gain_bound.truncate(node),
                bounds,
            ),
            bounds,
        )
    }

    /// Adds each prefix's bound, times `factor`, to `totals`.
    #[inline(always)]
    pub(super) fn add_bounds(
        &self,
        gain_bound: GainBound,
        extra: Sums,
        node: Sums,
        factor: f32,
        totals: &mut [f32],
    ) {
        let (extra, node) = (gain_bound.truncate(extra), gain_bound.truncate(node));
        let prefixes = self.top_g.as_flattened().iter().zip(self.top_h.as_flattened());
        for (total, (&g, &h)) in totals.iter_mut().zip(prefixes) {
            let left = [g.wrapping_add(extra[0]), h.wrapping_add(extra[1])];
            *total += factor * gain_bound.bound(left, node);
        }
    }
}

/// The scalar version of the AVX2 kernel: the running sums of `cells`, starting at `total`,
/// truncated.
#[inline(always)]
fn truncated_prefixes(
    gain_bound: GainBound,
    mut total: Sums,
    cells: &[Sums],
    top_g: &mut [i32],
    top_h: &mut [i32],
) -> Sums {
    for (idx, (g, h)) in top_g.iter_mut().zip(top_h).enumerate() {
        total += cells.get(idx).copied().unwrap_or_default();
        [*g, *h] = gain_bound.truncate(total);
    }
    total
}

#[inline(always)]
fn bound_all(
    gain_bound: GainBound,
    top_g: &[i32],
    top_h: &[i32],
    extra: Truncated,
    node: Truncated,
    bounds: &mut [f32],
) -> f32 {
    // Floats that are not negative order as their bits, and an integer maximum vectorises.
    let mut highest = 0;
    for ((bound, &g), &h) in bounds.iter_mut().zip(top_g).zip(top_h) {
        *bound = gain_bound.bound([g.wrapping_add(extra[0]), h.wrapping_add(extra[1])], node);
        highest = bound.to_bits().max(highest);
    }
    f32::from_bits(highest)
}

/// The first position from `start` on whose bound reaches `cutoff`.
#[inline(always)]
pub(super) fn next_reaching(bounds: &[f32], start: usize, cutoff: f32) -> Option<usize> {
    let falls_short =
        |group: &&[f32; LANES]| group.iter().fold(true, |all, &bound| all & (bound < cutoff));
    let n_short = bounds[start..].as_chunks().0.iter().take_while(falls_short).count();
    (start + n_short * LANES..bounds.len()).find(|&idx| bounds[idx] >= cutoff)
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use hedgerow_core::gradients::Sums;

    const EVENS: i32 = 0b10_00_10_00;
    const ODDS: i32 = 0b11_01_11_01;

    /// The same as the scalar loop from a total of zero. The sums stay in registers until
    /// truncated.
    #[target_feature(enable = "avx2")]
    pub(super) fn truncated_prefixes(
        shift: u32,
        groups: &[[Sums; 8]],
        top_g: &mut [[i32; 8]],
        top_h: &mut [[i32; 8]],
    ) -> Sums {
        let shift = _mm256_set1_epi64x(shift.into());
        let mut total = _mm_setzero_si128();
        for ((group, top_g), top_h) in groups.iter().zip(top_g).zip(top_h) {
            let mut prefixes = [total; 8];
            for (prefix, &cell) in prefixes.iter_mut().zip(group) {
                total = _mm_add_epi64(total, cast(cell));
                *prefix = total;
            }
            // Prefixes `i` and `i + 4` share a register, since shuffles keep to their own half.
            let shifted = |i: usize| {
                cast(_mm256_srlv_epi64(_mm256_set_m128i(prefixes[i + 4], prefixes[i]), shift))
            };
            let first_pairs = _mm256_shuffle_ps::<EVENS>(shifted(0), shifted(1));
            let second_pairs = _mm256_shuffle_ps::<EVENS>(shifted(2), shifted(3));
            *top_g = cast(_mm256_shuffle_ps::<EVENS>(first_pairs, second_pairs));
            *top_h = cast(_mm256_shuffle_ps::<ODDS>(first_pairs, second_pairs));
        }
        cast(total)
    }
}

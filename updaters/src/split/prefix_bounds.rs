//! Computes the [`GainBound`] of every threshold of a numeric column with SIMD.
//!
//! A threshold's left side is a prefix sum of the column's bins. Arrays are padded to whole
//! registers by repeating the last prefix.

use std::cell::Cell;

use hedgerow_core::gradients::Sums;

use super::gain_bound::{GainBound, NodeBound};

const LANES: usize = 8;

/// Space for one column's scan, reused from one to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    /// The truncated prefix sums: item `i` covers bins `0..=i`.
    top_g: Vec<[i32; LANES]>,
    top_h: Vec<[i32; LANES]>,
    bounds: Vec<[f32; LANES]>,
}

thread_local! {
    static SCRATCH: Cell<Scratch> = Cell::default();
}

impl Scratch {
    /// Lends `scan` this thread's scratch.
    #[inline(always)]
    pub(crate) fn with<T>(scan: impl FnOnce(&mut Self) -> T) -> T {
        let mut scratch = SCRATCH.take();
        let result = scan(&mut scratch);
        SCRATCH.set(scratch);
        result
    }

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

    /// The SIMD part of `load`, if available. Returns how many cells it covered, and their sum.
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
        #[cfg(target_arch = "aarch64")]
        if !hedgerow_support::simd::is_scalar() {
            let (groups, tops) = (cells.as_chunks().0, (&mut self.top_g, &mut self.top_h));
            #[allow(unsafe_code)]
            // SAFETY: every 64-bit ARM processor has NEON.
            let total =
                unsafe { neon::truncated_prefixes(gain_bound.shift(), groups, tops.0, tops.1) };
            return (groups.len() * LANES, total);
        }
        let _ = (gain_bound, cells);
        (0, Sums::default())
    }

    /// The highest bound, and the bound of each prefix. `extra`, the sums of any missing values,
    /// goes left too.
    #[inline(always)]
    pub(super) fn bounds(&mut self, bound: NodeBound, extra: Sums) -> (f32, &[f32]) {
        let prefixes = [self.top_g.as_flattened(), self.top_h.as_flattened()];
        let bounds = self.bounds.as_flattened_mut();
        // Floats that are not negative order as their bits, and an integer maximum vectorises.
        let mut highest = 0;
        bound.for_each(
            prefixes,
            extra,
            bounds,
            #[inline(always)]
            |out, bound| {
                *out = bound;
                highest = bound.to_bits().max(highest);
            },
        );
        (f32::from_bits(highest), bounds)
    }

    /// Adds each prefix's bound, times `factor`, to `totals`.
    #[inline(always)]
    pub(super) fn add_bounds(
        &self,
        bound: NodeBound,
        extra: Sums,
        factor: f32,
        totals: &mut [f32],
    ) {
        let prefixes = [self.top_g.as_flattened(), self.top_h.as_flattened()];
        bound.for_each(
            prefixes,
            extra,
            totals,
            #[inline(always)]
            |total, bound| *total += factor * bound,
        );
    }
}

/// The scalar version of the SIMD kernels: the running sums of `cells`, starting at `total`,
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

#[cfg(target_arch = "aarch64")]
mod neon {
    use std::arch::aarch64::*;

    use bytemuck::cast;
    use hedgerow_core::gradients::Sums;

    /// The same as the scalar loop from a total of zero.
    #[target_feature(enable = "neon")]
    pub(super) fn truncated_prefixes(
        shift: u32,
        groups: &[[Sums; 8]],
        top_g: &mut [[i32; 8]],
        top_h: &mut [[i32; 8]],
    ) -> Sums {
        let (shift, mut total) = (vdupq_n_s64(-i64::from(shift)), vdupq_n_u64(0));
        let mut next_two = |first: Sums, second: Sums| {
            let earlier = vaddq_u64(total, cast(first));
            total = vaddq_u64(earlier, cast(second));
            vmovn_high_u64(vmovn_u64(vshlq_u64(earlier, shift)), vshlq_u64(total, shift))
        };
        for ((group, top_g), top_h) in groups.iter().zip(top_g).zip(top_h) {
            let (a, b) = (next_two(group[0], group[1]), next_two(group[2], group[3]));
            let (c, d) = (next_two(group[4], group[5]), next_two(group[6], group[7]));
            *top_g = cast([vuzp1q_u32(a, b), vuzp1q_u32(c, d)]);
            *top_h = cast([vuzp2q_u32(a, b), vuzp2q_u32(c, d)]);
        }
        cast(total)
    }
}

//! A bitmask of the 512 rows of a block.
//!
//! Row `r` is bit `r / 16` of lane `r % 16`. Neighbouring rows are thus in neighbouring lanes, so
//! values become masks, and masks become numbers, with no shuffling between lanes. These are plain
//! loops, which `simd::vectorized` compiles for each instruction set.

use std::ops::{BitAnd, BitOr, BitXor, Not};

const LANES: usize = 16;
pub(super) const BLOCK_ROWS: usize = LANES * u32::BITS as usize;

/// Parts are numbered in groups of this many.
pub(super) const PART_GROUP: usize = 8;
/// Twice a part's number fits in two bytes.
pub(super) const MAX_PARTS: usize = 1 << 15;

/// One cache line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct Mask([u32; LANES]);

impl Mask {
    pub(super) const NONE: Self = Self([0; LANES]);
    pub(super) const ALL: Self = Self([u32::MAX; LANES]);

    /// The rows whose value passes a `test`.
    #[inline(always)]
    pub(super) fn of(values: &[f32; BLOCK_ROWS], test: impl Fn(f32) -> bool) -> Self {
        let mut lanes = [0; LANES];
        for values in values.as_chunks::<LANES>().0.iter().rev() {
            one_at_a_time();
            for (lane, &value) in lanes.iter_mut().zip(values) {
                *lane = 2 * *lane + u32::from(test(value));
            }
        }
        Self(lanes)
    }

    #[inline(always)]
    pub(super) fn insert(&mut self, row: usize) {
        self.0[row % LANES] |= 1 << (row / LANES);
    }

    /// Inserts each row `r` into `masks[positions[r]]`.
    #[inline(always)]
    pub(super) fn insert_each(masks: &mut [Self], positions: &[u32; BLOCK_ROWS]) {
        for (bit, positions) in positions.as_chunks::<LANES>().0.iter().enumerate() {
            one_at_a_time();
            for (lane, &position) in positions.iter().enumerate() {
                masks[position as usize].0[lane] |= 1 << bit;
            }
        }
    }

    #[inline(always)]
    fn zip(mut self, other: Self, combine: impl Fn(u32, u32) -> u32) -> Self {
        for (lane, other) in self.0.iter_mut().zip(other.0) {
            *lane = combine(*lane, other);
        }
        self
    }
}

macro_rules! lane_by_lane {
    ($($trait:ident :: $method:ident),*) => {$(
        impl $trait for Mask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, u32::$method)
            }
        }
    )*};
}

lane_by_lane!(BitAnd::bitand, BitOr::bitor, BitXor::bitxor);

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self ^ Self::ALL
    }
}

/// Call this in every loop over masks. With AVX-512, the compiler would otherwise vectorise across
/// iterations and gather the lanes one by one, which is ten times slower.
#[inline(always)]
pub(super) fn one_at_a_time() {
    std::hint::black_box(());
}

/// Writes each row's leaf number: the position of its part, followed by its `low_bits`.
/// `parts` must be whole groups, and is overwritten.
#[inline(always)]
pub(super) fn number_rows<const N: usize>(
    parts: &mut [Mask],
    low_bits: [Mask; N],
    numbers: &mut [u32; BLOCK_ROWS],
) {
    // The rows whose number has each bit set. A pass finds three bits, and merges each group of
    // parts into one for the next.
    let mut planes = [Mask::NONE; 16];
    planes[..N].copy_from_slice(&low_bits);
    let mut n_parts = parts.len();
    let has_high_byte = n_parts << N > 256;
    for planes in planes[N..].as_chunks_mut::<3>().0 {
        let n_groups = n_parts.div_ceil(PART_GROUP);
        parts[n_parts..n_groups * PART_GROUP].fill(Mask::NONE);
        let [mut ones, mut twos, mut fours] = [Mask::NONE; 3];
        for group_idx in 0..n_groups {
            one_at_a_time();
            let p = &parts[group_idx * PART_GROUP..][..PART_GROUP];
            let (second_pair, last_pair) = (p[2] | p[3], p[6] | p[7]);
            let second_half = p[4] | p[5] | last_pair;
            ones = ones | p[1] | p[3] | p[5] | p[7];
            twos = twos | second_pair | last_pair;
            fours = fours | second_half;
            parts[group_idx] = p[0] | p[1] | second_pair | second_half;
        }
        *planes = [ones, twos, fours];
        if n_groups == 1 {
            break;
        }
        n_parts = n_groups;
    }
    let bytes = planes.as_chunks_mut::<8>().0;
    spread(&mut bytes[0], numbers, |_, low| low);
    if has_high_byte {
        spread(&mut bytes[1], numbers, |low, high| high << 8 | low);
    }
}

/// Replaces each row's number by `merge(number, byte)`. `planes` holds the rows' bytes, a bit in
/// each mask.
#[inline(always)]
fn spread(
    planes: &mut [Mask; 8],
    numbers: &mut [u32; BLOCK_ROWS],
    merge: impl Fn(u32, u32) -> u32,
) {
    // Transposes squares of 8 × 8 bits: bit `i` of a byte of plane `j` trades places with bit `j`
    // of that byte of plane `i`.
    swap_bits::<4>(planes, 0x0f0f_0f0f);
    swap_bits::<2>(planes, 0x3333_3333);
    swap_bits::<1>(planes, 0x5555_5555);
    for (bit, numbers) in numbers.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
        one_at_a_time();
        for (number, lane) in numbers.iter_mut().zip(planes[bit % 8].0) {
            *number = merge(*number, lane >> (bit / 8 * 8) & 0xff);
        }
    }
}

/// In each pair of planes that are `GAP` apart, swaps the first's high bits with the second's
/// `low`.
#[inline(always)]
fn swap_bits<const GAP: usize>(planes: &mut [Mask; 8], low: u32) {
    for first in 0..8 {
        if first & GAP == 0 {
            let moved = planes[first].zip(planes[first + GAP], |a, b| (a >> GAP ^ b) & low);
            planes[first] = planes[first].zip(moved, |a, moved| a ^ moved << GAP);
            planes[first + GAP] = planes[first + GAP] ^ moved;
        }
    }
}

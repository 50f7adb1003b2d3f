//! The steps of parsing decimals, in SSE2.

use std::arch::x86_64::*;

use bytemuck::cast;

pub(super) type Register = __m128i;

/// The bytes of `window` that are `inside` the field, with a digit as 0 to 9; the position of the
/// point, or 16; and whether all the others are digits.
#[inline]
#[target_feature(enable = "sse2")]
pub(super) fn classify(window: Register, inside: Register) -> (Register, usize, bool) {
    let each = |byte: u8| _mm_set1_epi8(byte.cast_signed());
    let values = _mm_and_si128(_mm_xor_si128(window, each(b'0')), inside);
    // Adding 118 to any byte but a digit sets its top bit.
    let others = _mm_movemask_epi8(_mm_adds_epu8(values, each(118)));
    let points = _mm_movemask_epi8(_mm_cmpeq_epi8(values, each(b'.' ^ b'0')));
    (values, (points as u16).trailing_zeros() as usize, others == points & -points)
}

/// Shifts the digits before the point by one byte, to overwrite it. With no point, nothing moves.
#[inline]
#[target_feature(enable = "sse2")]
pub(super) fn without_point(values: Register, after_point: Register) -> Register {
    let moved = _mm_andnot_si128(after_point, _mm_slli_si128::<1>(values));
    _mm_or_si128(_mm_and_si128(after_point, values), moved)
}

/// Converts two registers of digits to two numbers, merging adjacent digits into groups of two, four
/// and eight, and divides them.
#[inline]
#[target_feature(enable = "sse2")]
pub(super) fn quotients([first, second]: [Register; 2], divisors: [f64; 2]) -> [f64; 2] {
    let fours = |ones| {
        let twos = _mm_srli_epi16::<8>(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)));
        _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100))
    };
    let fours = _mm_packs_epi32(fours(first), fours(second));
    let eights = _mm_madd_epi16(fours, _mm_set1_epi32(1 << 16 | 10_000));
    let high = _mm_cvtepi32_pd(_mm_shuffle_epi32::<0b10_00>(eights));
    let low = _mm_cvtepi32_pd(_mm_shuffle_epi32::<0b11_01>(eights));
    cast(_mm_div_pd(_mm_add_pd(_mm_mul_pd(high, _mm_set1_pd(1e8)), low), cast(divisors)))
}

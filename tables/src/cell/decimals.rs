//! The short decimals among many fields whose ends are known, in two short loops.
//!
//! The first lines up each field's digits without its sign and point, and the second makes numbers
//! of two fields at a time. [`Plain::of`] is the plain twin, and reads the numbers that this does not.

use std::ops::Range;

use super::plain::Plain;

/// What some fields hold, with space that is reused.
#[derive(Default)]
pub(crate) struct Decimals {
    /// NaN for a field that is anything else.
    values: Vec<f64>,
    /// Each one's sign and power of ten.
    divisors: Vec<f64>,
    #[cfg(target_arch = "x86_64")]
    digits: Vec<std::arch::x86_64::__m128i>,
}

impl Decimals {
    #[inline]
    pub(crate) fn read(
        &mut self,
        text: &[u8],
        fields: impl ExactSizeIterator<Item = Range<usize>>,
    ) {
        let n_fields = fields.len();
        self.values.resize(n_fields.next_multiple_of(2), f64::NAN);
        self.divisors.resize(n_fields.next_multiple_of(2), f64::NAN);
        #[cfg(target_arch = "x86_64")]
        if !hedgerow_support::simd::is_scalar() {
            #[allow(unsafe_code)]
            // SAFETY: every x86-64 processor has the feature.
            unsafe {
                sse2::read(self, text, fields);
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = text;
        self.values.truncate(n_fields);
        self.divisors.truncate(n_fields);
    }

    /// Each field's value, if all were read.
    #[inline]
    pub(crate) fn all(&self) -> Option<&[f64]> {
        let has_others = self.values.iter().fold(false, |any, value| any | value.is_nan());
        (!has_others).then_some(&self.values)
    }

    /// Whether all were read, and have no point.
    #[inline]
    pub(super) fn are_whole(&self) -> bool {
        self.divisors.iter().fold(true, |all, divisor| all & (divisor.abs() == 1.0))
    }

    /// The number in the field at `idx`, which is `text`, if it is a short one.
    #[inline]
    pub(crate) fn number<'a>(&self, idx: usize, text: &'a [u8]) -> Option<Plain<'a>> {
        let (value, is_whole) = (self.values[idx], self.divisors[idx].abs() == 1.0);
        (!value.is_nan()).then_some(Plain { text, value, is_whole })
    }
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;
    use std::ops::Range;

    use bytemuck::{cast, pod_read_unaligned};

    use super::Decimals;
    use crate::cell::plain::POWERS_OF_TEN;

    const LEN: usize = 16;

    /// By the place of the point among a field's last bytes, which is `LEN` if there is none: a mask
    /// of the bytes after it, and the divisors of a positive and a negative number.
    static BY_POINT: [([u8; LEN], [f64; 2]); LEN + 1] = {
        let (mut table, mut point) = ([([u8::MAX; LEN], [1.0, -1.0]); LEN + 1], 0);
        while point < LEN {
            let n_fraction = LEN - 1 - point;
            let divisor = if n_fraction > 0 { POWERS_OF_TEN[n_fraction] as f64 } else { f64::NAN };
            table[point] = (((u128::MAX << 8) << (8 * point)).to_le_bytes(), [divisor, -divisor]);
            point += 1;
        }
        table
    };

    #[inline]
    #[target_feature(enable = "sse2")]
    pub(super) fn read(
        into: &mut Decimals,
        text: &[u8],
        fields: impl Iterator<Item = Range<usize>>,
    ) {
        let Decimals { values, divisors, digits } = into;
        digits.resize(values.len(), _mm_setzero_si128());
        for ((digits, divisor), field) in digits.iter_mut().zip(divisors.iter_mut()).zip(fields) {
            *divisor = f64::NAN;
            if let Some(own) = digits_of(text, field) {
                (*digits, *divisor) = own;
            }
        }
        let pairs = digits.as_chunks().0.iter().zip(divisors.as_chunks().0);
        for (values, (&digits, &divisors)) in values.as_chunks_mut::<2>().0.iter_mut().zip(pairs) {
            // Both sides of the division are exact, or else it is by 1, so it rounds only once.
            *values = cast(_mm_div_pd(numbers(digits), cast::<[f64; 2], _>(divisors)));
        }
    }

    /// If a field is digits, perhaps with a sign and a point: those as the last bytes of a register,
    /// and what their number is to be divided by.
    #[inline]
    #[target_feature(enable = "sse2")]
    fn digits_of(text: &[u8], field: Range<usize>) -> Option<(__m128i, f64)> {
        static EDGE: [[u8; LEN]; 2] = [[0; LEN], [u8::MAX; LEN]];
        let window: &[u8; LEN] = text.get(..field.end)?.last_chunk()?;
        let len = field.end.wrapping_sub(field.start);
        let is_negative = usize::from(*window.get(LEN.wrapping_sub(len))? == b'-');
        let n_unsigned = Some(len - is_negative).filter(|&own| own > 0)?;
        let inside = pod_read_unaligned(EDGE.as_flattened().get(n_unsigned..n_unsigned + LEN)?);
        let each = |byte: u8| _mm_set1_epi8(byte.cast_signed());
        // A digit becomes 0 to 9, and adding 118 to any other byte sets its top bit.
        let values = _mm_and_si128(_mm_xor_si128(cast(*window), each(b'0')), inside);
        let others = _mm_movemask_epi8(_mm_adds_epu8(values, each(118)));
        let points = _mm_movemask_epi8(_mm_cmpeq_epi8(values, each(b'.' ^ b'0')));
        let (after_point, divisors) = &BY_POINT[(points as u16).trailing_zeros() as usize];
        // What is before the point moves up over it. With no point, nothing moves.
        let moved = _mm_andnot_si128(cast(*after_point), _mm_slli_si128::<1>(values));
        let digits = _mm_or_si128(_mm_and_si128(cast(*after_point), values), moved);
        (others == points & -points).then_some((digits, divisors[is_negative]))
    }

    /// The numbers that two registers of digits spell. Neighbours join into twos, fours and eights.
    #[inline]
    #[target_feature(enable = "sse2")]
    fn numbers([first, second]: [__m128i; 2]) -> __m128d {
        let fours = |ones| {
            let twos = _mm_srli_epi16::<8>(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)));
            _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100))
        };
        let fours = _mm_packs_epi32(fours(first), fours(second));
        let eights = _mm_madd_epi16(fours, _mm_set1_epi32(1 << 16 | 10_000));
        let high = _mm_cvtepi32_pd(_mm_shuffle_epi32::<0b10_00>(eights));
        let low = _mm_cvtepi32_pd(_mm_shuffle_epi32::<0b11_01>(eights));
        _mm_add_pd(_mm_mul_pd(high, _mm_set1_pd(1e8)), low)
    }
}

#[cfg(test)]
mod tests {
    use hedgerow_core::random::RandomKey;

    use super::*;

    #[test]
    fn random_fields_read_as_the_plain_twin_and_the_standard_library_read_them() {
        const BYTES: &[u8] = b"01234567890123456789012345678901234567890123456789...--/:e ";
        let (mut text, mut fields) = (String::new(), Vec::new());
        for key in (0..50_000).map(RandomKey::new) {
            let start = text.len();
            let byte = |idx| char::from(BYTES[key.below(idx as u64, BYTES.len())]);
            text.extend((0..key.child(0).below(0, 20)).map(byte));
            fields.push(start..text.len());
            text.push(',');
        }
        let mut decimals = Decimals::default();
        decimals.read(text.as_bytes(), fields.iter().cloned());
        for (idx, field) in fields.into_iter().enumerate() {
            let twin = Plain::of(text.as_bytes(), field.clone());
            let read = decimals.number(idx, &text.as_bytes()[field.clone()]).or(twin);
            let cell = &text[field];
            let expected = cell.parse().ok().map(f64::to_bits);
            assert_eq!([read, twin].map(|its| Some(its?.value.to_bits())), [expected; 2], "{cell}");
            assert!(!(read.is_some_and(|its| its.is_whole) && cell.contains('.')), "{cell}");
        }
    }
}

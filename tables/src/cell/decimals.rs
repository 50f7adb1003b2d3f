//! Parses the short decimals in many CSV fields at once, with SSE2.
//!
//! A first loop aligns each field's digits, without sign or point, in a 16-byte register. A second
//! converts two registers at a time to numbers. A field that is longer than 16 bytes or has an
//! exponent is left to [`PlainNumber::of`], the scalar reference, as is every field on other
//! processors.

use std::ops::Range;

use super::plain::PlainNumber;

/// The parsed values of a run of fields. The buffers are reused from run to run.
#[derive(Default)]
pub(crate) struct DecimalBuffer {
    /// Each field's value, or NaN if the field is not a short decimal.
    values: Vec<f64>,
    /// For each field, the signed power of ten that its digits were divided by.
    divisors: Vec<f64>,
    #[cfg(target_arch = "x86_64")]
    digits: Vec<std::arch::x86_64::__m128i>,
}

impl DecimalBuffer {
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
            // SAFETY: every x86-64 processor has SSE2.
            unsafe {
                sse2::read(self, text, fields);
            }
        }
        #[cfg(not(target_arch = "x86_64"))]
        let _ = text;
        self.values.truncate(n_fields);
        self.divisors.truncate(n_fields);
    }

    /// The fields' values, if every field was a short decimal.
    #[inline]
    pub(crate) fn all(&self) -> Option<&[f64]> {
        let has_others = self.values.iter().fold(false, |any, value| any | value.is_nan());
        (!has_others).then_some(&self.values)
    }

    /// Whether every field was a short decimal without a point.
    #[inline]
    pub(super) fn are_whole(&self) -> bool {
        self.divisors.iter().fold(true, |all, divisor| all & (divisor.abs() == 1.0))
    }

    /// The number in field `idx`, if it is a short decimal. `text` is that field's text.
    #[inline]
    pub(crate) fn number<'a>(&self, idx: usize, text: &'a [u8]) -> Option<PlainNumber<'a>> {
        let (value, is_whole) = (self.values[idx], self.divisors[idx].abs() == 1.0);
        (!value.is_nan()).then_some(PlainNumber { text, value, is_whole })
    }
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;
    use std::ops::Range;

    use bytemuck::{cast, pod_read_unaligned};

    use super::DecimalBuffer;
    use crate::cell::plain::POWERS_OF_TEN;

    const LEN: usize = 16;

    /// Indexed by the point's position in a field's last `LEN` bytes, or by `LEN` if there is no
    /// point: a mask of the bytes after the point, and the divisors for a positive and a negative
    /// number.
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
        into: &mut DecimalBuffer,
        text: &[u8],
        fields: impl Iterator<Item = Range<usize>>,
    ) {
        let DecimalBuffer { values, divisors, digits } = into;
        digits.resize(values.len(), _mm_setzero_si128());
        for ((digits, divisor), field) in digits.iter_mut().zip(divisors.iter_mut()).zip(fields) {
            *divisor = f64::NAN;
            if let Some(aligned) = digits_of(text, field) {
                (*digits, *divisor) = aligned;
            }
        }
        let pairs = digits.as_chunks().0.iter().zip(divisors.as_chunks().0);
        for (values, (&digits, &divisors)) in values.as_chunks_mut::<2>().0.iter_mut().zip(pairs) {
            // Either both operands are exact or the divisor is 1, so the result is rounded only
            // once.
            *values = cast(_mm_div_pd(numbers(digits), cast::<[f64; 2], _>(divisors)));
        }
    }

    /// For a field of digits with an optional sign and point, returns the digits right-aligned in a
    /// register, and the divisor that restores the sign and the point.
    #[inline]
    #[target_feature(enable = "sse2")]
    fn digits_of(text: &[u8], field: Range<usize>) -> Option<(__m128i, f64)> {
        static EDGE: [[u8; LEN]; 2] = [[0; LEN], [u8::MAX; LEN]];
        let window: &[u8; LEN] = text.get(..field.end)?.last_chunk()?;
        let len = field.end.wrapping_sub(field.start);
        let is_negative = usize::from(*window.get(LEN.wrapping_sub(len))? == b'-');
        let n_unsigned = Some(len - is_negative).filter(|&count| count > 0)?;
        let inside = pod_read_unaligned(EDGE.as_flattened().get(n_unsigned..n_unsigned + LEN)?);
        let each = |byte: u8| _mm_set1_epi8(byte.cast_signed());
        // A digit becomes 0 to 9, and adding 118 to any other byte sets its top bit.
        let values = _mm_and_si128(_mm_xor_si128(cast(*window), each(b'0')), inside);
        let others = _mm_movemask_epi8(_mm_adds_epu8(values, each(118)));
        let points = _mm_movemask_epi8(_mm_cmpeq_epi8(values, each(b'.' ^ b'0')));
        let (after_point, divisors) = &BY_POINT[(points as u16).trailing_zeros() as usize];
        // The digits before the point shift by one byte to overwrite it. With no point, nothing
        // moves.
        let moved = _mm_andnot_si128(cast(*after_point), _mm_slli_si128::<1>(values));
        let digits = _mm_or_si128(_mm_and_si128(cast(*after_point), values), moved);
        (others == points & -points).then_some((digits, divisors[is_negative]))
    }

    /// Converts two registers of digits to two numbers, merging adjacent digits into groups of two,
    /// four and eight.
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
    fn random_fields_match_the_scalar_parser_and_the_standard_library() {
        const BYTES: &[u8] = b"01234567890123456789012345678901234567890123456789...--/:e ";
        let (mut text, mut fields) = (String::new(), Vec::new());
        for key in (0..50_000).map(RandomKey::new) {
            let start = text.len();
            let byte = |idx| char::from(BYTES[key.below(idx as u64, BYTES.len())]);
            text.extend((0..key.child(0).below(0, 20)).map(byte));
            fields.push(start..text.len());
            text.push(',');
        }
        let mut decimals = DecimalBuffer::default();
        decimals.read(text.as_bytes(), fields.iter().cloned());
        for (idx, field) in fields.into_iter().enumerate() {
            let scalar = PlainNumber::of(text.as_bytes(), field.clone());
            let read = decimals.number(idx, &text.as_bytes()[field.clone()]).or(scalar);
            let cell = &text[field];
            let expected = cell.parse().ok().map(f64::to_bits);
            assert_eq!(
                [read, scalar].map(|number| Some(number?.value.to_bits())),
                [expected; 2],
                "{cell}"
            );
            assert!(!(read.is_some_and(|number| number.is_whole) && cell.contains('.')), "{cell}");
        }
    }
}

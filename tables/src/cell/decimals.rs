//! The short decimals among many fields whose ends are known, in two short loops.
//!
//! One long loop would wait on each field's division. [`Plain::of`] is the plain twin, and
//! reads the numbers that this does not.

use std::ops::Range;

use hedgerow_core::simd;

use super::Plain;
use super::plain::{MAX_DIGITS, POWERS_OF_TEN};

/// What some fields hold, with space that is reused.
#[derive(Default)]
pub(crate) struct Decimals {
    /// NaN for a field that is anything else.
    values: Vec<f64>,
    /// Each one's sign and power of ten.
    divisors: Vec<f64>,
}

impl Decimals {
    #[inline]
    pub(crate) fn read(
        &mut self,
        text: &[u8],
        fields: impl ExactSizeIterator<Item = Range<usize>>,
    ) {
        const DIVISORS: [[f64; MAX_DIGITS + 1]; 2] = {
            let (mut divisors, mut idx) = ([[0.0; MAX_DIGITS + 1]; 2], 0);
            while idx <= MAX_DIGITS {
                divisors[0][idx] = POWERS_OF_TEN[idx] as f64;
                divisors[1][idx] = -divisors[0][idx];
                idx += 1;
            }
            divisors
        };
        /// A whole number below this can stand in its low bits.
        const CARRIER: f64 = (1u64 << 52) as f64;
        let read = |field: Range<usize>| {
            let is_negative = usize::from(*text.get(field.start)? == b'-');
            let len = (field.end - field.start).wrapping_sub(is_negative);
            let (digits, n_fraction) = last_digits(text.get(..field.end)?.last_chunk()?, len)?;
            Some((f64::from_bits(CARRIER.to_bits() | digits), DIVISORS[is_negative][n_fraction]))
        };
        self.values.resize(fields.len(), f64::NAN);
        self.divisors.resize(fields.len(), f64::NAN);
        if simd::is_plain() {
            return;
        }
        for ((value, divisor), field) in self.values.iter_mut().zip(&mut self.divisors).zip(fields)
        {
            (*value, *divisor) = read(field).unwrap_or((f64::NAN, f64::NAN));
        }
        for (value, divisor) in self.values.iter_mut().zip(&self.divisors) {
            *value = (*value - CARRIER) / divisor;
        }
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

    /// The number that is the whole of the `field` at `idx`, whether or not it is a short one.
    #[inline]
    pub(crate) fn number<'a>(
        &self,
        idx: usize,
        text: &'a [u8],
        field: Range<usize>,
    ) -> Option<Plain<'a>> {
        match self.values[idx] {
            value if value.is_nan() => Plain::of(text, field),
            value => {
                Some(Plain { text: &text[field], value, is_whole: self.divisors[idx].abs() == 1.0 })
            }
        }
    }
}

/// If the last `len` bytes of `window` are digits, perhaps with a point before one of them: their
/// value without it, and how many follow it.
#[inline]
fn last_digits(window: &[u8; 16], len: usize) -> Option<(u64, usize)> {
    #[cfg(target_arch = "x86_64")]
    #[allow(unsafe_code)]
    // SAFETY: every x86-64 processor has the feature.
    return unsafe { sse2::last_digits(window, len) };
    #[cfg(not(target_arch = "x86_64"))]
    {
        let _ = (window, len);
        None
    }
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;

    use bytemuck::{cast, pod_read_unaligned};

    use super::MAX_DIGITS;

    /// A mask of the last `n_bytes` of a register.
    #[inline]
    fn last(n_bytes: usize) -> __m128i {
        static EDGE: [[u8; 16]; 2] = [[0; 16], [u8::MAX; 16]];
        pod_read_unaligned(&EDGE.as_flattened()[n_bytes..][..16])
    }

    #[inline]
    #[target_feature(enable = "sse2")]
    pub(super) fn last_digits(window: &[u8; 16], len: usize) -> Option<(u64, usize)> {
        if !(1..=MAX_DIGITS).contains(&len) {
            return None;
        }
        let each = |byte: u8| _mm_set1_epi8(byte.cast_signed());
        // A digit becomes 0 to 9, and adding 118 to any other byte sets its top bit.
        let values = _mm_and_si128(_mm_xor_si128(cast(*window), each(b'0')), last(len));
        let others = _mm_movemask_epi8(_mm_adds_epu8(values, each(118)));
        let points = _mm_movemask_epi8(_mm_cmpeq_epi8(values, each(b'.' ^ b'0')));
        let first_point = points & -points & 0x7fff;
        if others != first_point {
            return None;
        }
        // What is before the point moves up over it. With no point, nothing moves.
        let n_unmoved = 15usize.wrapping_sub(points.trailing_zeros() as usize).min(16);
        let moved = _mm_andnot_si128(last(n_unmoved), _mm_slli_si128::<1>(values));
        let ones = _mm_or_si128(_mm_and_si128(last(n_unmoved), values), moved);
        let twos = _mm_srli_epi16::<8>(_mm_mullo_epi16(ones, _mm_set1_epi16(10 << 8 | 1)));
        let fours = _mm_madd_epi16(twos, _mm_set1_epi32(1 << 16 | 100));
        let eights =
            _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10_000));
        let [high, low, ..]: [u32; 4] = cast(eights);
        Some((u64::from(high) * 100_000_000 + u64::from(low), n_unmoved % 16))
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
            let read = decimals.number(idx, text.as_bytes(), field.clone());
            let cell = &text[field];
            let expected = cell.parse().ok().map(f64::to_bits);
            assert_eq!([read, twin].map(|its| Some(its?.value.to_bits())), [expected; 2], "{cell}");
            assert!(!(read.is_some_and(|its| its.is_whole) && cell.contains('.')), "{cell}");
        }
    }
}

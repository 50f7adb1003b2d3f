//! Parses the short decimals in many CSV fields at once, with SSE2 or NEON.
//!
//! A first loop aligns each field's digits, without sign or point, in a 16-byte register. A second
//! converts two registers at a time to numbers. A field that is longer than 16 bytes or has an
//! exponent is left to [`PlainNumber::of`], the scalar reference, as is every field on other
//! processors.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod fields;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod sse2;

use std::ops::Range;

use super::plain::PlainNumber;

/// The parsed values of a run of fields. The buffers are reused from run to run.
#[derive(Default)]
pub(crate) struct DecimalBuffer {
    /// Each field's value, or NaN if the field is not a short decimal.
    values: Vec<f64>,
    /// For each field, the signed power of ten that its digits were divided by.
    divisors: Vec<f64>,
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    digits: Vec<fields::Register>,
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
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if !hedgerow_support::simd::is_scalar() {
            #[allow(unsafe_code)]
            // SAFETY: every x86-64 processor has SSE2, and every 64-bit ARM one NEON.
            unsafe {
                fields::read(self, text, fields);
            }
        }
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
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

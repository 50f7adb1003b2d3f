//! The two loops, which are the same for every instruction set.

use std::ops::Range;

use bytemuck::{Zeroable, cast, pod_read_unaligned};

use super::DecimalBuffer;
#[cfg(target_arch = "aarch64")]
use super::neon as simd;
#[cfg(target_arch = "x86_64")]
use super::sse2 as simd;
use crate::cell::plain::POWERS_OF_TEN;

pub(super) type Register = simd::Register;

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
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "neon"))]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "sse2"))]
pub(super) fn read(
    into: &mut DecimalBuffer,
    text: &[u8],
    fields: impl Iterator<Item = Range<usize>>,
) {
    let DecimalBuffer { values, divisors, digits } = into;
    digits.resize(values.len(), Register::zeroed());
    for ((digits, divisor), field) in digits.iter_mut().zip(divisors.iter_mut()).zip(fields) {
        *divisor = f64::NAN;
        if let Some(aligned) = digits_of(text, field) {
            (*digits, *divisor) = aligned;
        }
    }
    let pairs = digits.as_chunks().0.iter().zip(divisors.as_chunks().0);
    for (values, (&digits, &divisors)) in values.as_chunks_mut::<2>().0.iter_mut().zip(pairs) {
        // Either both operands are exact or the divisor is 1, so the result is rounded only once.
        *values = simd::quotients(digits, divisors);
    }
}

/// For a field of digits with an optional sign and point, returns the digits right-aligned in a
/// register, and the divisor that restores the sign and the point.
#[inline]
#[cfg_attr(target_arch = "aarch64", target_feature(enable = "neon"))]
#[cfg_attr(target_arch = "x86_64", target_feature(enable = "sse2"))]
fn digits_of(text: &[u8], field: Range<usize>) -> Option<(Register, f64)> {
    static EDGE: [[u8; LEN]; 2] = [[0; LEN], [u8::MAX; LEN]];
    let window: &[u8; LEN] = text.get(..field.end)?.last_chunk()?;
    let len = field.end.wrapping_sub(field.start);
    let is_negative = usize::from(*window.get(LEN.wrapping_sub(len))? == b'-');
    let n_unsigned = Some(len - is_negative).filter(|&count| count > 0)?;
    let inside = pod_read_unaligned(EDGE.as_flattened().get(n_unsigned..n_unsigned + LEN)?);
    let (values, point, is_decimal) = simd::classify(cast(*window), inside);
    let (after_point, divisors) = &BY_POINT[point];
    is_decimal.then_some((simd::without_point(values, cast(*after_point)), divisors[is_negative]))
}

//! The steps of parsing decimals, in NEON. Each does what its namesake in `sse2` does.

use std::arch::aarch64::*;

use bytemuck::cast;

pub(super) type Register = uint8x16_t;

#[inline]
#[target_feature(enable = "neon")]
pub(super) fn classify(window: Register, inside: Register) -> (Register, usize, bool) {
    // One bit in four, since NEON can narrow a byte of a mask only to half a byte.
    let bits =
        |mask| cast::<_, u64>(vshrn_n_u16::<4>(vreinterpretq_u16_u8(mask))) & 0x1111_1111_1111_1111;
    let values = vandq_u8(veorq_u8(window, vdupq_n_u8(b'0')), inside);
    let others = bits(vcgtq_u8(values, vdupq_n_u8(9)));
    let points = bits(vceqq_u8(values, vdupq_n_u8(b'.' ^ b'0')));
    (values, points.trailing_zeros() as usize / 4, others == points & points.wrapping_neg())
}

#[inline]
#[target_feature(enable = "neon")]
pub(super) fn without_point(values: Register, after_point: Register) -> Register {
    vbslq_u8(after_point, values, vextq_u8::<15>(vdupq_n_u8(0), values))
}

#[inline]
#[target_feature(enable = "neon")]
pub(super) fn quotients([first, second]: [Register; 2], divisors: [f64; 2]) -> [f64; 2] {
    let eights = |ones| {
        let twos = vshrq_n_u16::<8>(vmulq_n_u16(vreinterpretq_u16_u8(ones), 10 << 8 | 1));
        let fours = vpaddlq_u16(vmulq_u16(twos, cast([[100u16, 1]; 4])));
        vcvtq_f64_u64(vpaddlq_u32(vmulq_u32(fours, cast([[10_000u32, 1]; 2]))))
    };
    let (first, second) = (eights(first), eights(second));
    let (high, low) = (vuzp1q_f64(first, second), vuzp2q_f64(first, second));
    cast(vdivq_f64(vaddq_f64(vmulq_n_f64(high, 1e8), low), cast(divisors)))
}

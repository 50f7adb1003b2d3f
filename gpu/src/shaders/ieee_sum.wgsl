// A sum of 32-bit floats that is kept as a 64-bit float. It can neither overflow nor be subnormal.

// `significand * 2^exponent`. Unless it is zero, the top bit is bit 61, and the low nine are clear.
struct Sum {
    sign: u32,
    significand: vec2<u32>,
    exponent: i32,
    // The sum of the terms that are not finite, or 0.
    beyond: u32,
}

fn shift_sticky64(a: vec2<u32>, n_bits: u32) -> vec2<u32> {
    let n = min(n_bits, 63u);
    let shifted = shift_right(a, n);
    return shifted | vec2(u32(any(shift_left(shifted, n) != a)), 0u);
}

// The sum of two that are not zero.
fn add_ordered(large: Sum, small: Sum) -> Sum {
    let aligned = shift_sticky64(small.significand, u32(large.exponent - small.exponent));
    let exact = add64(large.significand, negated_if(large.sign != small.sign, aligned));
    if all(exact == vec2(0u)) {
        return Sum(0u, exact, 0, large.beyond);
    }
    let n_zeros = select(countLeadingZeros(exact.y), 32u + countLeadingZeros(exact.x), exact.y == 0u);
    let kept = shift_sticky64(shift_left(exact, n_zeros - 1u), 1u);
    let nearest = add64(kept, vec2(0xffu + ((kept.x >> 9u) & 1u), 0u)) & vec2(~0x1ffu, NONE);
    let n_carried = nearest.y >> 30u;
    let exponent = large.exponent + 2 - i32(n_zeros) + i32(n_carried);
    return Sum(large.sign, shift_right(nearest, n_carried), exponent, large.beyond);
}

fn add_term(sum: Sum, term: u32) -> Sum {
    if magnitude(term) >= INFINITY {
        return Sum(sum.sign, sum.significand, sum.exponent, add(sum.beyond, term));
    }
    if magnitude(term) == 0u {
        return sum;
    }
    let parts = parts_of(term);
    let own = Sum(term & SIGN, vec2(0u, parts.significand << 6u), parts.exponent - 38, sum.beyond);
    if sum.significand.y == 0u {
        return own;
    }
    let is_tied = sum.exponent == own.exponent;
    if sum.exponent < own.exponent || (is_tied && is_below64(sum.significand, own.significand)) {
        return add_ordered(own, sum);
    }
    return add_ordered(sum, own);
}

fn float_of(sum: Sum) -> u32 {
    let finite = rounded(sum.sign, sum.significand.y | u32(sum.significand.x != 0u), sum.exponent + 32);
    return select(finite, sum.beyond, sum.beyond != 0u);
}

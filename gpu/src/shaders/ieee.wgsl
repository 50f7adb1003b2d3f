// 32-bit floats as their bits, rounded to nearest even, as the CPU has them. WGSL's own floats may be
// fused, reordered, divided inexactly or flushed to zero. Every NaN that is made here is the same.

const SIGN = 0x80000000u;
const ONE = 0x3f800000u;
const INFINITY = 0x7f800000u;
const NAN = 0x7fc00000u;

// A finite float's magnitude, `significand * 2^exponent`. Unless it is zero, the top bit is bit 23.
struct Parts {
    significand: u32,
    exponent: i32,
}

fn magnitude(x: u32) -> u32 {
    return x & ~SIGN;
}

fn parts_of(x: u32) -> Parts {
    let field = magnitude(x) >> 23u;
    let stored = (x & 0x7fffffu) | select(0u, 0x800000u, field > 0u);
    let shift = countLeadingZeros(stored) - 8u;
    return Parts(stored << shift, i32(max(field, 1u)) - 150 - i32(shift));
}

// Shifts right, and leaves a *sticky* lowest bit that says whether anything was lost.
fn shift_sticky(word: u32, n_bits: u32) -> u32 {
    let n = min(n_bits, 31u);
    return (word >> n) | u32((word >> n) << n != word);
}

// The float nearest to `significand * 2^exponent`. A significand that is sticky has at least 26 bits.
fn rounded(sign: u32, significand: u32, exponent: i32) -> u32 {
    if significand == 0u {
        return sign;
    }
    let n_zeros = countLeadingZeros(significand);
    let field = exponent - i32(n_zeros) + 158;
    if field >= 255 {
        return sign | INFINITY;
    }
    let kept = shift_sticky(significand << n_zeros, u32(max(1 - field, 0)));
    let rounds_up = (kept & 0xffu) + ((kept >> 8u) & 1u) > 0x80u;
    // The significand's top bit, and any carry, add themselves to the exponent's field.
    return sign | ((u32(max(field, 1) - 1) << 23u) + (kept >> 8u) + u32(rounds_up));
}

fn add(a: u32, b: u32) -> u32 {
    let is_swapped = magnitude(a) < magnitude(b);
    let large = select(a, b, is_swapped);
    let small = select(b, a, is_swapped);
    if magnitude(large) >= INFINITY {
        return select(large, NAN, magnitude(large) > INFINITY || (a ^ b) == SIGN);
    }
    if (a ^ b) == SIGN {
        return 0u;
    }
    if magnitude(small) == 0u {
        return large;
    }
    let x = parts_of(large);
    let y = parts_of(small);
    let aligned = shift_sticky(y.significand << 7u, u32(x.exponent - y.exponent));
    let sum = (x.significand << 7u) + select(aligned, 0u - aligned, (a ^ b) >= SIGN);
    return rounded(large & SIGN, sum, x.exponent - 7);
}

fn sub(a: u32, b: u32) -> u32 {
    return add(a, b ^ SIGN);
}

fn mul(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    let largest = max(magnitude(a), magnitude(b));
    if largest >= INFINITY {
        return select(sign | INFINITY, NAN, largest > INFINITY || min(magnitude(a), magnitude(b)) == 0u);
    }
    let x = parts_of(a);
    let y = parts_of(b);
    let product = whole_product(x.significand << 8u, y.significand << 8u);
    return rounded(sign, product.y | u32(product.x != 0u), x.exponent + y.exponent + 16);
}

// Eight more bits of a long division, whose `state` is (quotient, remainder).
fn divide_further(state: vec2<u32>, divisor: u32) -> vec2<u32> {
    let digit = (state.y << 8u) / divisor;
    return vec2((state.x << 8u) | digit, (state.y << 8u) - digit * divisor);
}

fn div(a: u32, b: u32) -> u32 {
    let sign = (a ^ b) & SIGN;
    let top = magnitude(a);
    let bottom = magnitude(b);
    if max(top, bottom) > INFINITY || (top == bottom && (top == 0u || top == INFINITY)) {
        return NAN;
    }
    if top == INFINITY || bottom == 0u {
        return sign | INFINITY;
    }
    if bottom == INFINITY {
        return sign;
    }
    let x = parts_of(a);
    let y = parts_of(b);
    let first = (x.significand << 7u) / y.significand;
    var state = vec2(first, (x.significand << 7u) - first * y.significand);
    state = divide_further(state, y.significand);
    state = divide_further(state, y.significand);
    state = divide_further(state, y.significand);
    return rounded(sign, state.x | u32(state.y != 0u), x.exponent - y.exponent - 31);
}

// An integer that sorts as the float does, with both zeros alike.
fn sort_key(x: u32) -> i32 {
    return select(i32(magnitude(x)), -i32(magnitude(x)), x >= SIGN);
}

fn is_below(a: u32, b: u32) -> bool {
    return max(magnitude(a), magnitude(b)) <= INFINITY && sort_key(a) < sort_key(b);
}

fn equals(a: u32, b: u32) -> bool {
    return magnitude(a) <= INFINITY && sort_key(a) == sort_key(b);
}

// The integer nearest to `|a * b| * 2^exponent`, which is under 2^63. The product is not rounded first.
fn nearest_integer(a: u32, b: u32, exponent: i32) -> vec2<u32> {
    let x = parts_of(a);
    let y = parts_of(b);
    let product = whole_product(x.significand, y.significand);
    let shift = x.exponent + y.exponent + exponent;
    if shift >= 0 {
        return shift_left(product, u32(min(shift, 63)));
    }
    let n_lost = u32(min(-shift, 50));
    let is_even = (shift_right(product, n_lost).x & 1u) == 0u;
    let half = sub64(shift_left(vec2(1u, 0u), n_lost - 1u), vec2(u32(is_even), 0u));
    return shift_right(add64(product, half), n_lost);
}

// 64-bit integers as (low, high) words, since not every device has them. A pair of sums is
// (g low, g high, h low, h high).

// Whether adding to a word that held `old` wrapped it.
fn carry(old: u32, added: u32) -> u32 {
    return u32(old + added < old);
}

fn add64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x + b.x, a.y + b.y + carry(a.x, b.x));
}

fn sub64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return vec2(a.x - b.x, a.y - b.y - u32(a.x < b.x));
}

fn negated_if(is_negative: bool, a: vec2<u32>) -> vec2<u32> {
    return select(a, sub64(vec2(0u), a), is_negative);
}

fn sign_extended(word: u32) -> vec2<u32> {
    return vec2(word, 0u - (word >> 31u));
}

// Compares signed numbers.
fn is_below64(a: vec2<u32>, b: vec2<u32>) -> bool {
    return bitcast<i32>(a.y) < bitcast<i32>(b.y) || (a.y == b.y && a.x < b.x);
}

// `n_bits` is under 64. A shift by 32 would do nothing, so the crossing bits move in two steps.
fn shift_left(a: vec2<u32>, n_bits: u32) -> vec2<u32> {
    let n = n_bits % 32u;
    let shifted = vec2(a.x << n, (a.y << n) | ((a.x >> 1u) >> (31u - n)));
    return select(shifted, vec2(0u, shifted.x), n_bits >= 32u);
}

fn shift_right(a: vec2<u32>, n_bits: u32) -> vec2<u32> {
    let n = n_bits % 32u;
    let shifted = vec2((a.x >> n) | ((a.y << 1u) << (31u - n)), a.y >> n);
    return select(shifted, vec2(shifted.y, 0u), n_bits >= 32u);
}

fn whole_product(a: u32, b: u32) -> vec2<u32> {
    let x = vec2(a & 0xffffu, a >> 16u);
    let y = vec2(b & 0xffffu, b >> 16u);
    let first = x.y * y.x + ((x.x * y.x) >> 16u);
    let second = x.x * y.y + (first & 0xffffu);
    return vec2(a * b, x.y * y.y + (first >> 16u) + (second >> 16u));
}

fn mul64(a: vec2<u32>, b: vec2<u32>) -> vec2<u32> {
    return whole_product(a.x, b.x) + vec2(0u, a.x * b.y + a.y * b.x);
}

fn add_pairs(a: vec4<u32>, b: vec4<u32>) -> vec4<u32> {
    return vec4(add64(a.xy, b.xy), add64(a.zw, b.zw));
}

fn sub_pairs(a: vec4<u32>, b: vec4<u32>) -> vec4<u32> {
    return vec4(sub64(a.xy, b.xy), sub64(a.zw, b.zw));
}

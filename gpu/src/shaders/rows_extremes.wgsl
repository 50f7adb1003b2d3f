// Finds the largest weighted |g| and |h|, and whether any h is negative. Magnitudes sort as their bits.

var<private> largest: vec3<u32>;

fn setting_of_tree() -> vec2<i32> {
    return vec2(0);
}

fn visit(row: u32, pair: vec2<u32>, weight: u32, setting: vec2<i32>) {
    let is_negative = is_below(pair.y, 0u) && is_below(0u, weight);
    largest = max(largest, vec3(weighted(pair, weight) & vec2(~SIGN), u32(is_negative)));
}

fn share() {
    atomicMax(&local[0], largest.x);
    atomicMax(&local[1], largest.y);
    atomicMax(&local[2], largest.z);
}

// Rounds the gradients to the wide steps that the host has chosen, and sums them.

@group(0) @binding(4) var<storage, read_write> gradients: array<vec4<u32>>;

var<private> root: vec4<u32>;

// The exponents of the steps of g and h.
fn setting_of_tree() -> vec2<i32> {
    return bitcast<vec2<i32>>(header.setting);
}

fn visit(row: u32, pair: vec2<u32>, weight: u32, exponents: vec2<i32>) {
    let g = negated_if(pair.x >= SIGN, nearest_integer(pair.x, weight, -exponents.x));
    let h = negated_if(pair.y >= SIGN, nearest_integer(pair.y, weight, -exponents.y));
    gradients[row] = vec4(g, h);
    root = add_pairs(root, vec4(g, h));
}

fn share() {
    share_sum(0u, root.xy);
    share_sum(1u, root.zw);
}

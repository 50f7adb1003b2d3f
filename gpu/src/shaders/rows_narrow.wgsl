// Once the extremes are known: gathers the rest of `GradientStats`, marks the coarse rows, and rounds
// the gradients to narrow steps, since most trees take those.

const NARROW_BITS = 18;
const UNIT_BITS = 30;
const MIN_CEILING = -100;

@group(0) @binding(4) var<storage, read_write> gradients: array<vec2<u32>>;
@group(0) @binding(5) var<storage, read_write> coarse_rows: array<atomic<u32>>;

// The rows that count, those that are coarse, and those whose h is.
var<private> counts: vec3<u32>;
var<private> coarse_hessian: vec2<u32>;
var<private> magnitudes: vec4<u32>;
var<private> root: vec4<u32>;

// The exponents of the first powers of two above the largest |g| and |h|.
fn setting_of_tree() -> vec2<i32> {
    let largest = vec2(atomicLoad(&stats[0]), atomicLoad(&stats[1]));
    let ceilings = max(vec2<i32>(largest >> vec2(23u)) - 126, vec2(MIN_CEILING));
    return select(ceilings, vec2(0), largest == vec2(0u));
}

fn narrow(value: u32, ceiling: i32) -> u32 {
    let steps = min(nearest_integer(value, ONE, NARROW_BITS - ceiling).x, (1u << u32(NARROW_BITS)) - 1u);
    return select(steps, 0u - steps, value >= SIGN);
}

fn units(value: u32, weight: u32, ceiling: i32) -> vec2<u32> {
    let is_zero = min(magnitude(value), magnitude(weight)) == 0u;
    return add64(nearest_integer(value, weight, UNIT_BITS - ceiling), vec2(u32(!is_zero), 0u));
}

fn visit(row: u32, pair: vec2<u32>, weight: u32, ceilings: vec2<i32>) {
    let values = weighted(pair, weight);
    let steps = vec2(narrow(values.x, ceilings.x), narrow(values.y, ceilings.y));
    gradients[row] = steps;
    root = add_pairs(root, vec4(sign_extended(steps.x), sign_extended(steps.y)));

    let four_steps = vec2<u32>(ceilings - NARROW_BITS + 2 + 127) << vec2(23u);
    let least_fine = select(four_steps, header.setting, header.has_setting != 0u);
    let sizes = values & vec2(~SIGN);
    let is_coarse = (sizes > vec2(0u)) & (sizes < least_fine);
    // The weighted sum of g and h may be above zero though each product underflows.
    let counts_at_all = any(sizes > vec2(0u))
        || is_below(0u, mul(add(magnitude(pair.x), magnitude(pair.y)), weight));
    counts += vec3(u32(counts_at_all), u32(any(is_coarse)), u32(is_coarse.y));

    let own = vec4(units(pair.x, weight, ceilings.x), units(pair.y, weight, ceilings.y));
    magnitudes = add_pairs(magnitudes, own);
    if any(is_coarse) {
        coarse_hessian = add64(coarse_hessian, own.zw);
        atomicOr(&coarse_rows[row / 32u], 1u << (row % 32u));
    }
}

fn share() {
    share_sum(0u, root.xy);
    share_sum(1u, root.zw);
    share_sum(2u, vec2(counts.x, 0u));
    share_sum(3u, vec2(counts.y, 0u));
    share_sum(4u, vec2(counts.z, 0u));
    share_sum(5u, coarse_hessian);
    share_sum(6u, magnitudes.xy);
    share_sum(7u, magnitudes.zw);
}

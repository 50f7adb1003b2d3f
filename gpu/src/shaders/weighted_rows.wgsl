// One tree's rows, a block to a workgroup: their gradients, weights and sample. The kernels that use
// this mirror `WeightedGradients` and `FixedGradients::round_into` on the host.
//
// One more file says what a thread needs to know first (`setting_of_tree`), and what it does with a
// row (`visit`) and with its results (`share`).

const ROWS_A_THREAD = 16u;
// The three extremes take a word each, and the eight 64-bit sums start at `FIRST_SUM`.
const FIRST_SUM = 4u;
const N_WORDS = 20u;

struct Header {
    // The page's first row among all, and the sample's key and limit.
    first_row: vec2<u32>,
    key: vec2<u32>,
    limit: vec2<u32>,
    // For g and h: what to round with, or the least value that is not coarse.
    setting: vec2<u32>,
    has_setting: u32,
    n_rows: u32,
    first_pair: u32,
    has_weights: u32,
    is_sampled: u32,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(1) var<storage> pairs: array<vec2<u32>>;
@group(0) @binding(2) var<storage> weights: array<u32>;
@group(0) @binding(3) var<storage, read_write> stats: array<atomic<u32>>;

var<workgroup> local: array<atomic<u32>, N_WORDS>;

// `RandomKey::bits`.
fn random_bits(counter: vec2<u32>) -> vec2<u32> {
    var z = add64(header.key, mul64(add64(counter, vec2(1u, 0u)), vec2(0x7f4a7c15u, 0x9e3779b9u)));
    z = mul64(z ^ shift_right(z, 30u), vec2(0x1ce4e5b9u, 0xbf58476du));
    z = mul64(z ^ shift_right(z, 27u), vec2(0x133111ebu, 0x94d049bbu));
    return z ^ shift_right(z, 31u);
}

fn weight_of(row: u32) -> u32 {
    if header.is_sampled != 0u {
        // Flipping the signs makes the comparison unsigned.
        let bits = random_bits(add64(header.first_row, vec2(row, 0u)));
        if !is_below64(bits ^ vec2(0u, SIGN), header.limit ^ vec2(0u, SIGN)) {
            return 0u;
        }
    }
    if header.has_weights != 0u {
        return weights[row];
    }
    return ONE;
}

fn weighted(pair: vec2<u32>, weight: u32) -> vec2<u32> {
    if weight == ONE {
        return pair;
    }
    return vec2(mul(pair.x, weight), mul(pair.y, weight));
}

fn share_sum(sum_idx: u32, value: vec2<u32>) {
    if any(value != vec2(0u)) {
        let word = FIRST_SUM + 2u * sum_idx;
        atomicAdd(&local[word + 1u], value.y + carry(atomicAdd(&local[word], value.x), value.x));
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if lane < N_WORDS {
        atomicStore(&local[lane], 0u);
    }
    workgroupBarrier();
    let first = workgroup_number(id) * THREADS * ROWS_A_THREAD;
    let end = min(first + THREADS * ROWS_A_THREAD, header.n_rows);
    let setting = setting_of_tree();
    for (var row = first + lane; row < end; row += THREADS) {
        visit(row, pairs[header.first_pair + row], weight_of(row), setting);
    }
    share();
    workgroupBarrier();
    if lane < N_WORDS {
        let own = atomicLoad(&local[lane]);
        if lane >= FIRST_SUM && lane % 2u == 0u {
            let high = atomicLoad(&local[lane + 1u]) + carry(atomicAdd(&stats[lane], own), own);
            atomicAdd(&stats[lane + 1u], high);
        } else if lane < FIRST_SUM && own != 0u {
            atomicMax(&stats[lane], own);
        }
    }
}

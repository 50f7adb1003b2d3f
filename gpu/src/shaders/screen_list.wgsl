// Lists the splits whose scores are near their node's best, and finds the best of the rest.
//
// A node's list is: how many splits were near, the rest's best score, room for the splits, and then
// the cells of the categorical columns.

// Wider than all that the host allows for rounding, so that the best split can be certified.
const NEAR = 1.0 - 1.0 / 65536.0;
const SPLIT_WORDS = 6u;

@group(0) @binding(4) var<storage> bests: array<u32>;
@group(0) @binding(5) var<storage, read_write> lists: array<atomic<u32>>;

var<private> list: u32;
var<private> column_idx: u32;
var<private> least_near: u32;
var<private> own_rest: u32;

fn store_pair(word: u32, pair: vec4<u32>) {
    atomicStore(&lists[word], pair.x);
    atomicStore(&lists[word + 1u], pair.y);
    atomicStore(&lists[word + 2u], pair.z);
    atomicStore(&lists[word + 3u], pair.w);
}

fn consider(score: u32, left: vec4<u32>, n_left: u32, missing_left: bool) {
    if score >= least_near {
        let position = atomicAdd(&lists[list], 1u);
        if position < header.list_capacity {
            let word = list + 2u + SPLIT_WORDS * position;
            atomicStore(&lists[word], column_idx);
            atomicStore(&lists[word + 1u], 2u * n_left + u32(missing_left));
            store_pair(word + 2u, left);
            return;
        }
    }
    own_rest = max(own_rest, score);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let node_idx = workgroup_number(id) / header.n_columns;
    if node_idx >= header.n_nodes {
        return;
    }
    column_idx = workgroup_number(id) % header.n_columns;
    list = node_idx * header.list_words;
    let node = nodes[node_idx];
    let column = columns[workgroup_number(id) % header.n_columns];
    if column.place != NONE {
        let first_word = list + 2u + SPLIT_WORDS * header.list_capacity + 4u * column.place;
        for (var bin = lane; bin < column.n_bins; bin += THREADS) {
            store_pair(first_word + 4u * bin, pool[node.first_cell + column.first_cell + bin]);
        }
        return;
    }
    // A score of zero gains nothing, and is also what a column that is not allowed has.
    let threshold = max(bitcast<u32>(bitcast<f32>(bests[node_idx]) * NEAR), 1u);
    let column_best = bests[header.n_nodes + workgroup_number(id)];
    if column_best >= threshold {
        least_near = threshold;
        scan(node, column, lane);
    } else if lane == 0u {
        own_rest = column_best;
    }
    if own_rest > 0u {
        atomicMax(&lists[list + 1u], own_rest);
    }
}

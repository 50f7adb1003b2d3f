// Finds the best score of each node, and after those, of each of its columns.

@group(0) @binding(4) var<storage, read_write> bests: array<atomic<u32>>;
@group(0) @binding(5) var<storage> masks: array<u32>;

var<private> own_best: u32;
var<workgroup> column_best: atomic<u32>;

fn consider(score: u32, left: vec4<u32>, n_left: u32, missing_left: bool) {
    own_best = max(own_best, score);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let node_idx = workgroup_number(id) / header.n_columns;
    let column_idx = workgroup_number(id) % header.n_columns;
    if node_idx >= header.n_nodes {
        return;
    }
    let mask = masks[nodes[node_idx].first_mask_word + column_idx / 32u];
    if ((mask >> (column_idx % 32u)) & 1u) == 0u || columns[column_idx].place != NONE {
        return;
    }
    if lane == 0u {
        atomicStore(&column_best, 0u);
    }
    scan(nodes[node_idx], columns[column_idx], lane);
    atomicMax(&column_best, own_best);
    workgroupBarrier();
    if lane == 0u {
        let best = atomicLoad(&column_best);
        atomicStore(&bests[header.n_nodes + workgroup_number(id)], best);
        atomicMax(&bests[node_idx], best);
    }
}

// Writes one more than its leaf's number for each row, so that 0 shows a row that was missed.

const BLOCK_ROWS = 2048u;

struct Task {
    node: u32,
    offset: u32,
}

@group(0) @binding(1) var<storage> tasks: array<Task>;
@group(0) @binding(2) var<storage> order: array<u32>;
@group(0) @binding(3) var<storage> nodes: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> leaves: array<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if workgroup_number(id) >= header.n_workgroups {
        return;
    }
    let task = tasks[workgroup_number(id)];
    let run = run_of(task.node, nodes[task.node].x, nodes[task.node].y);
    let block = block_of(run, task.offset, BLOCK_ROWS);
    for (var idx = lane; idx < block.size; idx += THREADS) {
        leaves[row_at(task.node, block.start + idx)] = task.node + 1u;
    }
}

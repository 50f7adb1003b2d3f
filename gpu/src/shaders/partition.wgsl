// Moves the rows of some nodes to their children. A workgroup takes one block of one node, counts
// its rows for each side, and claims that much of each child with one atomic addition.

const ROWS_A_THREAD = 8u;

struct Task {
    first_block: u32,
    node: u32,
    left: u32,
    right: u32,
    rule: Rule,
}

struct Node {
    anchor: atomic<u32>,
    size: atomic<u32>,
}

@group(0) @binding(1) var<storage> tasks: array<Task>;
@group(0) @binding(5) var<storage, read_write> order: array<u32>;
@group(0) @binding(6) var<storage, read_write> nodes: array<Node>;

// The block's left rows in the low half, and its right rows in the high half.
var<workgroup> counts: atomic<u32>;
// How many rows each child had before this block's.
var<workgroup> claimed: vec2<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if workgroup_number(id) >= header.n_workgroups {
        return;
    }
    let split = tasks[task_of(workgroup_number(id))];
    let column = columns[split.rule.column_idx];
    let anchor = atomicLoad(&nodes[split.node].anchor);
    let run = run_of(split.node, anchor, atomicLoad(&nodes[split.node].size));
    let block = block_of(run, workgroup_number(id) - split.first_block);
    let half = header.n_rows;
    let start = select(run.start + half, run.start - half, run.start >= half);
    let end = start + run.size;
    if lane == 0u {
        atomicStore(&counts, 0u);
        if workgroup_number(id) == split.first_block {
            atomicStore(&nodes[split.left].anchor, start);
            atomicStore(&nodes[split.right].anchor, end | GROWS_DOWN);
        }
    }
    workgroupBarrier();

    var rows: array<u32, ROWS_A_THREAD>;
    var lefts = 0u;
    var n_own = 0u;
    for (var idx = 0u; idx < ROWS_A_THREAD; idx++) {
        if idx * THREADS + lane < block.size {
            rows[idx] = row_at(split.node, block.start + idx * THREADS + lane);
            lefts |= u32(goes_left(rows[idx], split.rule, column)) << idx;
            n_own++;
        }
    }
    let n_left = countOneBits(lefts);
    let before = atomicAdd(&counts, n_left | ((n_own - n_left) << 16u));
    workgroupBarrier();

    if lane == 0u {
        let totals = atomicLoad(&counts);
        let left_size = atomicAdd(&nodes[split.left].size, totals & 0xffffu);
        let right_size = atomicAdd(&nodes[split.right].size, totals >> 16u);
        claimed = vec2(left_size, right_size);
    }
    workgroupBarrier();

    var next_left = start + claimed.x + (before & 0xffffu);
    var last_right = end - claimed.y - (before >> 16u);
    for (var idx = 0u; idx < ROWS_A_THREAD; idx++) {
        if ((lefts >> idx) & 1u) == 1u {
            order[next_left] = rows[idx];
            next_left++;
        } else if idx < n_own {
            last_right--;
            order[last_right] = rows[idx];
        }
    }
}

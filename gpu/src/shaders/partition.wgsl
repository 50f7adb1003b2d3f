// Moves the rows of some nodes to their children. A workgroup takes one block of one node, counts
// its rows for each side, and claims that much of each child with one atomic addition.

const ROWS_A_THREAD = 8u;
const MISSING = 0xffffffffu;
// In place of `n_left`: the split has a list of categories.
const LISTED = 0xffffffffu;

struct Task {
    split_idx: u32,
    offset: u32,
}

struct Split {
    node: u32,
    left: u32,
    right: u32,
    missing_left: u32,
    // How many of the lowest bins go left.
    n_left: u32,
    // The part of `listed` that goes right.
    list_start: u32,
    list_end: u32,
    column: Column,
}

struct Node {
    anchor: atomic<u32>,
    size: atomic<u32>,
}

@group(0) @binding(1) var<storage> tasks: array<Task>;
@group(0) @binding(2) var<storage> splits: array<Split>;
@group(0) @binding(3) var<storage> listed: array<u32>;
@group(0) @binding(4) var<storage> bins: array<u32>;
@group(0) @binding(5) var<storage, read_write> order: array<u32>;
@group(0) @binding(6) var<storage, read_write> nodes: array<Node>;

// The block's left rows in the low half, and its right rows in the high half.
var<workgroup> counts: atomic<u32>;
// How many rows each child had before this block's.
var<workgroup> claimed: vec2<u32>;

fn bin_of(row: u32, column: Column) -> u32 {
    if header.row_words > 0u {
        return (bins[row * header.row_words + column.word] >> column.shift) & column.mask;
    }
    var low = bins[row];
    var high = bins[row + 1u];
    while low < high {
        let middle = (low + high) / 2u;
        let cell = bins[middle];
        if cell - column.first_cell < column.n_bins {
            return cell - column.first_cell;
        } else if cell < column.first_cell {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return MISSING;
}

fn goes_left(row: u32, split: Split) -> bool {
    let bin = bin_of(row, split.column);
    if bin >= split.column.n_bins {
        return split.missing_left != 0u;
    }
    if split.n_left != LISTED {
        return bin < split.n_left;
    }
    var low = split.list_start;
    var high = split.list_end;
    while low < high {
        let middle = (low + high) / 2u;
        if listed[middle] == bin {
            return false;
        } else if listed[middle] < bin {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return true;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if workgroup_number(id) >= header.n_workgroups {
        return;
    }
    let task = tasks[workgroup_number(id)];
    let split = splits[task.split_idx];
    let anchor = atomicLoad(&nodes[split.node].anchor);
    let run = run_of(split.node, anchor, atomicLoad(&nodes[split.node].size));
    let block = block_of(run, task.offset, THREADS * ROWS_A_THREAD);
    let half = header.n_rows;
    let start = select(run.start + half, run.start - half, run.start >= half);
    let end = start + run.size;
    if lane == 0u {
        atomicStore(&counts, 0u);
        if task.offset == 0u {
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
            lefts |= u32(goes_left(rows[idx], split)) << idx;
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

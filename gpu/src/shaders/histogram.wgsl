// Sums the gradients of some nodes' rows by bin. A workgroup takes one block of one node's rows and
// one group of their values, sums them in slots of its own memory, and adds that to the histogram.
// A cell that has no slot is added to directly.
//
// A sum has 64 bits and an atomic only 32. So the low word is added first, and its old value tells
// whether it wrapped, which carries into the high word. The pair is right once all have added.
//
// Further files say how a row is read (`add_rows`, `cell_in`), and how a slot is kept (`slot_sums`).

// What a workgroup sums.
struct Work {
    node: u32,
    block: Run,
    group_idx: u32,
    // Where its output's gradients start, and its histogram's cells.
    first_gradient: u32,
    first_cell: u32,
}

@group(0) @binding(5) var<storage> order: array<u32>;
@group(0) @binding(6) var<storage> nodes: array<vec2<u32>>;
@group(0) @binding(8) var<storage, read_write> pool: array<atomic<u32>>;

var<workgroup> local: array<atomic<u32>, LOCAL_WORDS>;

fn add_to_sum(word: u32, value: vec2<u32>) {
    if any(value != vec2(0u)) {
        let high = value.y + carry(atomicAdd(&pool[word], value.x), value.x);
        if high != 0u {
            atomicAdd(&pool[word + 1u], high);
        }
    }
}

fn add_to_cell(cell: u32, pair: vec4<u32>) {
    add_to_sum(4u * cell, pair.xy);
    add_to_sum(4u * cell + 2u, pair.zw);
}

// Neighbouring workgroups read the same rows, and so share them in cache.
fn work_of(number: u32) -> Work {
    let block_idx = number / header.n_groups;
    let task_idx = task_of(block_idx);
    let task = tasks[task_idx];
    let node = select(task.node, task.sibling, counts.excesses[task_idx] > 0);
    let block = block_of(run_of(node, nodes[node].x, nodes[node].y), block_idx - task.first_block);
    let group_idx = header.first_group + number % header.n_groups;
    return Work(node, block, group_idx, task.output_idx * header.n_rows, task.first_cell);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if workgroup_number(id) >= header.n_workgroups {
        return;
    }
    // Each thread finds the work for itself, since the slots may fill the workgroup's memory. An empty
    // block must then still reach the barriers.
    let work = work_of(workgroup_number(id));
    let has_rows = work.block.size > 0u;
    for (var word = lane; has_rows && word < LOCAL_WORDS; word += THREADS) {
        atomicStore(&local[word], 0u);
    }
    workgroupBarrier();
    add_rows(work, lane);
    workgroupBarrier();
    var slot = lane;
    for (; has_rows && slot < N_SLOTS; slot += THREADS) {
        let sums = slot_sums(slot);
        if any(sums != vec4(0u)) {
            let cell = cell_in(work.group_idx, slot);
            if cell != NONE {
                add_to_cell(work.first_cell + cell, sums);
            }
        }
    }
    if slot == N_SLOTS {
        atomicAdd(&counts.n_rows, work.block.size);
    }
}

// Sums the gradients of some nodes' rows by bin. A workgroup takes one block of one node's rows and
// one group of their values, sums them in 16 KiB of its own memory, and adds that to the histogram.
// A cell that has no slot in that memory is added to directly.
//
// A sum has 64 bits and an atomic only 32. So the low word is added first, and its old value tells
// whether it wrapped, which carries into the high word. The pair is right once all have added.
//
// One more file says how a row is read (`add_rows`, `cell_in`), and one how wide a gradient is
// (`gradient`, `add_to_slot`, `slot_sums`). A pair of sums is (g low, g high, h low, h high).

const LOCAL_WORDS = 4096u;

struct Task {
    node: u32,
    offset: u32,
    // Where its output's gradients start, and its histogram's cells.
    first_gradient: u32,
    first_cell: u32,
}

struct Group {
    // Dense: a run of columns. Sparse: a run of each row's values.
    start: u32,
    end: u32,
    first_cell: u32,
    n_slots: u32,
}

struct Histograms {
    // The rows of each workgroup that ran to its end. Some drivers cut long loops short, silently.
    n_rows: atomic<u32>,
    @align(16) words: array<atomic<u32>>,
}

@group(0) @binding(1) var<storage> tasks: array<Task>;
@group(0) @binding(2) var<storage> groups: array<Group>;
@group(0) @binding(4) var<storage> bins: array<u32>;
@group(0) @binding(5) var<storage> order: array<u32>;
@group(0) @binding(6) var<storage> nodes: array<vec2<u32>>;
@group(0) @binding(8) var<storage, read_write> histograms: Histograms;

var<workgroup> local: array<atomic<u32>, LOCAL_WORDS>;

fn carry(old: u32, added: u32) -> u32 {
    return u32(old + added < old);
}

fn add_to_sum(word: u32, value: vec2<u32>) {
    if any(value != vec2(0u)) {
        let high = value.y + carry(atomicAdd(&histograms.words[word], value.x), value.x);
        if high != 0u {
            atomicAdd(&histograms.words[word + 1u], high);
        }
    }
}

fn add_to_cell(cell: u32, pair: vec4<u32>) {
    add_to_sum(4u * cell, pair.xy);
    add_to_sum(4u * cell + 2u, pair.zw);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = workgroup_number(id);
    if number >= header.n_workgroups {
        return;
    }
    // Neighbouring workgroups read the same rows, and so share them in cache.
    let task = tasks[number / header.n_groups];
    let group = groups[number % header.n_groups];
    let run = run_of(task.node, nodes[task.node].x, nodes[task.node].y);
    let block = block_of(run, task.offset, BLOCK_ROWS);
    if block.size == 0u {
        return;
    }
    for (var word = lane; word < LOCAL_WORDS; word += THREADS) {
        atomicStore(&local[word], 0u);
    }
    workgroupBarrier();
    add_rows(task, group, block, lane);
    workgroupBarrier();
    var slot = lane;
    for (; slot < N_SLOTS; slot += THREADS) {
        if slot < group.n_slots {
            add_to_cell(task.first_cell + cell_in(group, slot), slot_sums(slot));
        }
    }
    if slot == N_SLOTS {
        atomicAdd(&histograms.n_rows, block.size);
    }
}

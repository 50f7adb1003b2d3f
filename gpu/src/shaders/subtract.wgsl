// Completes two siblings' histograms from the one that was summed. A thread takes a cell.

struct Header {
    n_tasks: u32,
    n_cells: u32,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(3) var<storage, read_write> pool: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = workgroup_number(id) * THREADS + lane;
    let idx = number / header.n_cells;
    if idx < header.n_tasks && tasks[idx].sibling != NONE {
        let own = tasks[idx].first_cell + number % header.n_cells;
        let other = tasks[idx].sibling_first_cell + number % header.n_cells;
        let summed = pool[own];
        let rest = sub_pairs(pool[other], summed);
        let is_swapped = counts.excesses[idx] > 0;
        pool[own] = select(summed, rest, is_swapped);
        pool[other] = select(rest, summed, is_swapped);
    }
}

// One histogram to build. With a sibling, only the one of the two that has fewer rows is summed, and
// the other's histogram is what that leaves of their parent's.

struct Task {
    first_block: u32,
    node: u32,
    // Or `NONE`.
    sibling: u32,
    output_idx: u32,
    // Where the node's cells are in the pool, and its sibling's, which start as their parent's.
    first_cell: u32,
    sibling_first_cell: u32,
}

struct Counts {
    // The rows of each workgroup that ran to its end. Some drivers cut long loops short, silently.
    n_rows: atomic<u32>,
    // For each task, its node's rows less its sibling's. If that is positive, the sibling is summed.
    excesses: array<i32>,
}

@group(0) @binding(1) var<storage> tasks: array<Task>;
@group(0) @binding(2) var<storage, read_write> counts: Counts;

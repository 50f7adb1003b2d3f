// Takes each row down a finished tree, in the rows' own order, so that the last splits need no
// partition. One more file says what is done at the leaf (`reach`).

// Marks a child as a leaf, by its node's number. Any other child is a position in `splits`.
const LEAF = 0x80000000u;

struct Header {
    n_rows: u32,
    row_words: u32,
    root: u32,
    // Where the page's rows start in `outputs`.
    first_output: u32,
}

struct Split {
    left: u32,
    right: u32,
    rule: Rule,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(1) var<storage> splits: array<Split>;
// The rows that have reached a leaf. Some drivers cut long loops short, silently.
@group(0) @binding(5) var<storage, read_write> n_reached: atomic<u32>;

var<workgroup> n_own: atomic<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u {
        atomicStore(&n_own, 0u);
    }
    workgroupBarrier();
    let row = workgroup_number(id) * THREADS + lane;
    if row < header.n_rows {
        var place = header.root;
        while place < LEAF {
            let split = splits[place];
            let is_left = goes_left(row, split.rule, columns[split.rule.column_idx]);
            place = select(split.right, split.left, is_left);
        }
        if place >= LEAF {
            reach(row, place - LEAF);
            atomicAdd(&n_own, 1u);
        }
    }
    workgroupBarrier();
    if lane == 0u {
        atomicAdd(&n_reached, atomicLoad(&n_own));
    }
}

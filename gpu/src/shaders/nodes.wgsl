// Which rows of a page each node holds.
//
// `order` has two halves, each as long as the page. A node owns one run of row numbers in one half,
// and its children share the same run of the other: the left child grows up from the run's start,
// and the right child down from its end. So a partition needs no count first, and no copy back.
//
//   node 0  [0 1 2 3 4]  .  .  .  .  .       rows 1 and 4 go left
//            .  .  .  .  .  [4 1][3 0 2]     node 1: anchor 5, size 2; node 2: anchor 10, size 3
//
// The order within a node is whatever the workgroups make it, which integer sums cannot tell. The
// root is never stored: its rows are their own positions.

const ROOT = 0u;
// Marks an anchor as the end of its node's run.
const GROWS_DOWN = 0x80000000u;

struct Header {
    n_workgroups: u32,
    // In the page.
    n_rows: u32,
    // The words of `bins` for each row, or 0 if they are sparse: where each row starts and the
    // last one ends, and then the cell of each value.
    row_words: u32,
    n_tasks: u32,
    block_rows: u32,
    // The groups of values, which have a workgroup each for every block.
    first_group: u32,
    n_groups: u32,
}

// A run of `order`.
struct Run {
    start: u32,
    size: u32,
}

@group(0) @binding(0) var<uniform> header: Header;

fn run_of(node: u32, anchor: u32, size: u32) -> Run {
    if node == ROOT {
        return Run(0u, header.n_rows);
    }
    return Run(select(anchor, (anchor ^ GROWS_DOWN) - size, anchor >= GROWS_DOWN), size);
}

// The task that a block belongs to. The host sends only where each task's blocks start.
fn task_of(block_idx: u32) -> u32 {
    var low = 0u;
    var high = header.n_tasks;
    while low + 1u < high {
        let middle = (low + high) / 2u;
        if tasks[middle].first_block <= block_idx {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

// One block of a run. The host knows only a bound on a node's size, so it may be empty.
fn block_of(run: Run, block_idx: u32) -> Run {
    let offset = block_idx * header.block_rows;
    return Run(run.start + offset, min(run.size - min(offset, run.size), header.block_rows));
}

fn row_at(node: u32, position: u32) -> u32 {
    if node == ROOT {
        return position;
    }
    return order[position];
}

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

const THREADS = 256u;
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
    // Workgroups for each task.
    n_groups: u32,
}

// Where a column's codes are in a dense row, and its cells in a histogram.
struct Column {
    word: u32,
    shift: u32,
    mask: u32,
    n_bins: u32,
    first_cell: u32,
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

// Up to `most` rows of a run, from `offset` on. The host may only know a bound on a node's size, so
// there may be none.
fn block_of(run: Run, offset: u32, most: u32) -> Run {
    return Run(run.start + offset, min(run.size - min(offset, run.size), most));
}

fn row_at(node: u32, position: u32) -> u32 {
    if node == ROOT {
        return position;
    }
    return order[position];
}

// Scores the splits of one numeric column of one node in each workgroup, as `ScoreRule` defines them.
//
// The sums are exact. The score is in the device's own floats, in a form where nothing cancels,
// overflows or is subnormal, so it errs by less than 16 units in the last place. A score is kept as
// its bits, which sort as it does.
//
// One more file says what is done with a split (`consider`), and has the entry point.

struct Header {
    alpha: vec2<u32>,
    lambda: vec2<u32>,
    min_child_h: vec2<u32>,
    max_weight: f32,
    n_nodes: u32,
    n_columns: u32,
    // The splits that a node's list has room for, and all its words.
    list_capacity: u32,
    list_words: u32,
}

struct Node {
    g: vec2<u32>,
    h: vec2<u32>,
    first_cell: u32,
    // Where its bit for each column starts in `masks`.
    first_mask_word: u32,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(1) var<storage> nodes: array<Node>;
@group(0) @binding(2) var<storage> columns: array<Column>;
@group(0) @binding(3) var<storage> pool: array<vec4<u32>>;

var<workgroup> prefixes: array<vec4<u32>, THREADS>;

fn real(a: vec2<u32>) -> f32 {
    return f32(a.y) * 4294967296.0 + f32(a.x);
}

fn side_score(side: vec4<u32>) -> f32 {
    let size = negated_if(side.y >= 0x80000000u, side.xy);
    let a = select(0.0, real(sub64(size, header.alpha)), is_below64(header.alpha, size));
    let b = real(add64(side.zw, header.lambda));
    let weight = min(a / b, header.max_weight);
    // The score is flat around its best weight, so that weight's own error does not reach it.
    return weight * (2.0 * a - b * weight);
}

fn offer(total: vec4<u32>, left: vec4<u32>, n_left: u32, missing_left: bool) {
    let right = sub_pairs(total, left);
    if !is_below64(left.zw, header.min_child_h) && !is_below64(right.zw, header.min_child_h) {
        consider(bitcast<u32>(side_score(left) + side_score(right)), left, n_left, missing_left);
    }
}

// Every thread must call it. Each takes a run of the bins.
fn scan(node: Node, column: Column, lane: u32) {
    let n_each = (column.n_bins + THREADS - 1u) / THREADS;
    let first = node.first_cell + column.first_cell;
    let start = min(lane * n_each, column.n_bins);
    let end = min(start + n_each, column.n_bins);
    var own = vec4(0u);
    for (var bin = start; bin < end; bin++) {
        own = add_pairs(own, pool[first + bin]);
    }
    var prefix = own;
    prefixes[lane] = prefix;
    for (var span = 1u; span < THREADS; span *= 2u) {
        workgroupBarrier();
        if lane >= span {
            prefix = add_pairs(prefix, prefixes[lane - span]);
        }
        workgroupBarrier();
        prefixes[lane] = prefix;
    }
    workgroupBarrier();

    let total = vec4(node.g, node.h);
    let missing = sub_pairs(total, prefixes[THREADS - 1u]);
    var left = sub_pairs(prefix, own);
    for (var bin = start; bin < end; bin++) {
        // An empty bin only repeats a split, and its ties would fill the list.
        let cell = pool[first + bin];
        let is_filled = any(cell != vec4(0u));
        if is_filled && bin > 0u && any(missing != vec4(0u)) {
            offer(total, add_pairs(left, missing), bin, true);
        }
        left = add_pairs(left, cell);
        if is_filled {
            offer(total, left, bin + 1u, false);
        }
    }
}

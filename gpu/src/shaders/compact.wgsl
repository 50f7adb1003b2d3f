// Copies the codes of a tree's columns into shorter rows. A thread makes one word.

struct Header {
    n_rows: u32,
    row_words: u32,
    compact_words: u32,
}

@group(0) @binding(0) var<uniform> header: Header;
// For each word of a compact row, the column that starts at each of its bytes, or `NONE`.
@group(0) @binding(1) var<storage> sources: array<vec4<u32>>;
@group(0) @binding(2) var<storage> columns: array<Column>;
@group(0) @binding(3) var<storage> bins: array<u32>;
@group(0) @binding(4) var<storage, read_write> compact: array<u32>;

fn code_of(row: u32, column_idx: u32) -> u32 {
    if column_idx == NONE {
        return 0u;
    }
    let column = columns[column_idx];
    return (bins[row * header.row_words + column.word] >> column.shift) & column.mask;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let word = workgroup_number(id) * THREADS + lane;
    let row = word / header.compact_words;
    if row < header.n_rows {
        let own = sources[word % header.compact_words];
        let low = code_of(row, own.x) | (code_of(row, own.y) << 8u);
        compact[word] = low | (code_of(row, own.z) << 16u) | (code_of(row, own.w) << 24u);
    }
}

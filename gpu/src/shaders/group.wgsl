// The columns of dense rows that one workgroup sums.

struct Group {
    n_columns: u32,
    // In the banked kernel: the first word of the row that it reads, and the bytes of each code.
    first_word: u32,
    code_bytes: u32,
    columns: array<Column, 16>,
}

@group(0) @binding(3) var<storage> groups: array<Group>;

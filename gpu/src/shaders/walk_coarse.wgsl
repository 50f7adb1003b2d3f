// Counts the coarse rows of each leaf.

@group(0) @binding(6) var<storage, read_write> outputs: array<atomic<u32>>;
@group(0) @binding(7) var<storage> coarse_rows: array<u32>;

fn reach(row: u32, node: u32) {
    if ((coarse_rows[row / 32u] >> (row % 32u)) & 1u) == 1u {
        atomicAdd(&outputs[node], 1u);
    }
}

// Writes the number of each row's leaf.

@group(0) @binding(6) var<storage, read_write> outputs: array<u32>;

fn reach(row: u32, node: u32) {
    outputs[row] = node;
}

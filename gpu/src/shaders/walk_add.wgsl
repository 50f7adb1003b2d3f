// Adds the value of each row's leaf to its margin.

@group(0) @binding(6) var<storage, read_write> outputs: array<u32>;
@group(0) @binding(7) var<storage> values: array<u32>;

fn reach(row: u32, node: u32) {
    outputs[header.first_output + row] = add(outputs[header.first_output + row], values[node]);
}

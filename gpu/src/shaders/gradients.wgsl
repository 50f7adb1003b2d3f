// Computes a row's gradients in each thread, by the `write_gradients` that is printed from a formula.
// Margins, labels and gradients each hold all of a page's rows for one output, and then the next's.

struct Header {
    n_rows: u32,
    n_outputs: u32,
    // From one output's labels to the next's: 0 if they share them.
    label_stride: u32,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(1) var<storage> constants: array<u32>;
@group(0) @binding(2) var<storage> margins: array<u32>;
@group(0) @binding(3) var<storage> labels: array<u32>;
@group(0) @binding(4) var<storage, read_write> pairs: array<vec2<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let row = workgroup_number(id) * THREADS + lane;
    // The layout is inferred from the bindings in use, and a formula may have no constant.
    if row < header.n_rows && arrayLength(&constants) > 0u {
        write_gradients(row);
    }
}

// Adds `h x step` to the gradient of each row that has a value in one column.

struct Header {
    // The column's run of the page's values.
    start: u32,
    end: u32,
    step: f32,
}

struct Value {
    row: u32,
    x: f32,
}

@group(0) @binding(0) var<uniform> header: Header;
@group(0) @binding(1) var<storage> values: array<Value>;
@group(0) @binding(2) var<storage, read_write> gradients: array<vec2<f32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let idx = header.start + workgroup_number(id) * THREADS + lane;
    if idx < header.end {
        let value = values[idx];
        gradients[value.row].x += gradients[value.row].y * value.x * header.step;
    }
}

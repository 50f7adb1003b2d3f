// Sums `g x` and `h x^2` over runs of a page's values, a workgroup for each. The host adds the runs
// of a column in 64 bits.

struct Header {
    n_workgroups: u32,
    // Where this page's answers go.
    first_sum: u32,
}

struct Value {
    row: u32,
    x: f32,
}

@group(0) @binding(0) var<uniform> header: Header;
// The start and the end of each run.
@group(0) @binding(1) var<storage> runs: array<vec2<u32>>;
@group(0) @binding(2) var<storage> values: array<Value>;
@group(0) @binding(3) var<storage> gradients: array<vec2<f32>>;
@group(0) @binding(4) var<storage, read_write> sums: array<vec2<f32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let number = workgroup_number(id);
    if number >= header.n_workgroups {
        return;
    }
    var own = vec2(0.0);
    for (var idx = runs[number].x + lane; idx < runs[number].y; idx += THREADS) {
        let value = values[idx];
        own += gradients[value.row] * value.x * vec2(1.0, value.x);
    }
    let total = workgroup_sum(own, lane);
    if lane == 0u {
        sums[header.first_sum + number] = total;
    }
}

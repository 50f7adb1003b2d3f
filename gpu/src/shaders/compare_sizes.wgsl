// Adds one page's rows to each task's excess. A thread takes a task.

@group(0) @binding(0) var<uniform> n_tasks: u32;
@group(0) @binding(3) var<storage> nodes: array<vec2<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let idx = workgroup_number(id) * THREADS + lane;
    if idx < n_tasks && tasks[idx].sibling != NONE {
        counts.excesses[idx] += i32(nodes[tasks[idx].node].y) - i32(nodes[tasks[idx].sibling].y);
    }
}

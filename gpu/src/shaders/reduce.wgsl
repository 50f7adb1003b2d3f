// A workgroup's sum of floats, in a fixed order: one device always gives the same answer.

var<workgroup> partial_sums: array<vec2<f32>, THREADS>;

// Every thread must call it.
fn workgroup_sum(own: vec2<f32>, lane: u32) -> vec2<f32> {
    partial_sums[lane] = own;
    workgroupBarrier();
    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        if lane < half {
            partial_sums[lane] += partial_sums[lane + half];
        }
        workgroupBarrier();
    }
    return partial_sums[0];
}

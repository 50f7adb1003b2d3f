// Narrow gradients: a word each for g and h, in which a block's sums fit too.

const LOCAL_WORDS = 4096u;
const N_SLOTS = LOCAL_WORDS / 2u;

@group(0) @binding(7) var<storage> gradients: array<vec2<u32>>;

fn widened(g: u32, h: u32) -> vec4<u32> {
    return vec4(sign_extended(g), sign_extended(h));
}

fn gradient(idx: u32) -> vec4<u32> {
    let pair = gradients[idx];
    return widened(pair.x, pair.y);
}

// Each word has a run of its own, which spreads the slots over all the memory banks.
fn add_to_slot(slot: u32, pair: vec4<u32>) {
    atomicAdd(&local[slot], pair.x);
    atomicAdd(&local[N_SLOTS + slot], pair.z);
}

fn slot_sums(slot: u32) -> vec4<u32> {
    return widened(atomicLoad(&local[slot]), atomicLoad(&local[N_SLOTS + slot]));
}

// Wide gradients: two words each for g and h.

const LOCAL_WORDS = 4096u;
const N_SLOTS = LOCAL_WORDS / 4u;

@group(0) @binding(7) var<storage> gradients: array<vec4<u32>>;

fn gradient(idx: u32) -> vec4<u32> {
    return gradients[idx];
}

fn add_to_local_sum(word: u32, value: vec2<u32>) {
    let old = atomicAdd(&local[word], value.x);
    atomicAdd(&local[N_SLOTS + word], value.y + carry(old, value.x));
}

// Each word has a run of its own, which spreads the slots over all the memory banks.
fn add_to_slot(slot: u32, pair: vec4<u32>) {
    add_to_local_sum(slot, pair.xy);
    add_to_local_sum(2u * N_SLOTS + slot, pair.zw);
}

fn slot_sums(slot: u32) -> vec4<u32> {
    return vec4(
        atomicLoad(&local[slot]),
        atomicLoad(&local[N_SLOTS + slot]),
        atomicLoad(&local[2u * N_SLOTS + slot]),
        atomicLoad(&local[3u * N_SLOTS + slot]),
    );
}

// Dense rows of up to 256 bins and narrow gradients, with no conflict between memory banks.
//
// A bin has a word for g and one for h of each of the group's columns, side by side, so the column
// picks the bank and the data cannot. Neighbouring threads start at different columns and go round.
//
// One more file gives the number of `COLUMNS`, and the vector that holds a byte for each (`Codes`).

const N_SLOTS = 256u * COLUMNS;
const LOCAL_WORDS = 2u * N_SLOTS;

@group(0) @binding(4) var<storage> bins: array<Codes>;
@group(0) @binding(7) var<storage> gradients: array<vec2<u32>>;

// A column's code for missing values, and a neighbour's bytes, have slots that no cell takes.
fn cell_in(group_idx: u32, slot: u32) -> u32 {
    let column = groups[group_idx].columns[slot % COLUMNS];
    return select(NONE, column.first_cell + slot / COLUMNS, slot / COLUMNS < column.n_bins);
}

fn slot_sums(slot: u32) -> vec4<u32> {
    let g = atomicLoad(&local[2u * slot]);
    return vec4(sign_extended(g), sign_extended(atomicLoad(&local[2u * slot + 1u])));
}

// The low byte of each of the two-byte codes in `first` and `second`.
fn low_bytes(first: Codes, second: Codes) -> Codes {
    let even = even_words(first, second);
    let odd = even_words(next_word(first), next_word(second));
    let low = (even & Codes(0xffu)) | ((even >> Codes(8u)) & Codes(0xff00u));
    return low | ((odd & Codes(0xffu)) << Codes(16u)) | ((odd >> Codes(16u)) << Codes(24u));
}

// Brings the byte at `start` to the front. Indexing the vector instead would take it out of registers.
fn rotated(codes: Codes, start: u32) -> Codes {
    let once = select(codes, next_word(codes), (start & 4u) != 0u);
    let words = select(once, next_word(next_word(once)), (start & 8u) != 0u);
    let n_bits = 8u * (start % 4u);
    return (words >> Codes(n_bits)) | ((next_word(words) << Codes(1u)) << Codes(31u - n_bits));
}

// `turn` counts words: its lowest bit says whether g or h is added first, and `pair` is in that order.
fn add_code(codes: u32, missing: u32, turn: u32, pair: vec2<u32>) {
    if (missing & 0xffu) == 0u {
        let word = 2u * COLUMNS * (codes & 0xffu) + turn % (2u * COLUMNS);
        atomicAdd(&local[word], pair.x);
        atomicAdd(&local[word ^ 1u], pair.y);
    }
}

fn add_rows(work: Work, lane: u32) {
    let first_vector = groups[work.group_idx].first_word / (COLUMNS / 4u);
    let has_two_bytes = groups[work.group_idx].code_bytes == 2u;
    let start = (lane / 2u) % COLUMNS;
    for (var position = lane; position < work.block.size; position += THREADS) {
        let row = row_at(work.node, work.block.start + position);
        let g_first = gradients[work.first_gradient + row];
        if all(g_first == vec2(0u)) {
            continue;
        }
        let pair = select(g_first, g_first.yx, lane % 2u == 1u);
        let vector = row * (header.row_words / (COLUMNS / 4u)) + first_vector;
        var codes = bins[vector];
        var missing = Codes(0u);
        if has_two_bytes {
            // With 256 bins, the only code that has a high byte is the one for missing values.
            let second = bins[vector + 1u];
            missing = rotated(low_bytes(codes >> Codes(8u), second >> Codes(8u)), start);
            codes = low_bytes(codes, second);
        }
        codes = rotated(codes, start);
        for (var turn = lane; turn < lane + 2u * COLUMNS; turn += 8u) {
            add_code(codes.x, missing.x, turn, pair);
            add_code(codes.x >> 8u, missing.x >> 8u, turn + 2u, pair);
            add_code(codes.x >> 16u, missing.x >> 16u, turn + 4u, pair);
            add_code(codes.x >> 24u, missing.x >> 24u, turn + 6u, pair);
            codes = next_word(codes);
            missing = next_word(missing);
        }
    }
}

// Sparse rows: a team of threads shares a row, and the slots go to the commonest cells. A group is a
// run of each row's values.

const TEAM = 16u;
const GROUP_VALUES = 1024u;

struct Ranking {
    commonest_cells: array<u32, 2048>,
    // Each cell's place among those, or `NONE`.
    ranks: array<u32>,
}

@group(0) @binding(3) var<storage> ranking: Ranking;
@group(0) @binding(4) var<storage> bins: array<u32>;

fn cell_in(group_idx: u32, slot: u32) -> u32 {
    return ranking.commonest_cells[slot];
}

fn add_rows(work: Work, lane: u32) {
    for (var position = lane / TEAM; position < work.block.size; position += THREADS / TEAM) {
        let row = row_at(work.node, work.block.start + position);
        let pair = gradient(work.first_gradient + row);
        let start = bins[row] + work.group_idx * GROUP_VALUES;
        let end = min(start + GROUP_VALUES, bins[row + 1u]);
        for (var value = start + lane % TEAM; value < end; value += TEAM) {
            let cell = bins[value];
            let slot = ranking.ranks[cell];
            if slot < N_SLOTS {
                add_to_slot(slot, pair);
            } else {
                add_to_cell(work.first_cell + cell, pair);
            }
        }
    }
}

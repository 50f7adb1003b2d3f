// Sparse rows: a team of threads shares a row, and the slots go to the commonest cells.

const BLOCK_ROWS = 2048u;
const TEAM = 16u;

struct Ranking {
    commonest_cells: array<u32, 2048>,
    // Each cell's place among those, or more than any.
    ranks: array<u32>,
}

@group(0) @binding(3) var<storage> ranking: Ranking;

fn cell_in(group: Group, slot: u32) -> u32 {
    return ranking.commonest_cells[slot];
}

fn add_rows(task: Task, group: Group, block: Run, lane: u32) {
    for (var idx = lane / TEAM; idx < block.size; idx += THREADS / TEAM) {
        let row = row_at(task.node, block.start + idx);
        let pair = gradient(task.first_gradient + row);
        let end = min(bins[row] + group.end, bins[row + 1u]);
        for (var value = bins[row] + group.start + lane % TEAM; value < end; value += TEAM) {
            let cell = bins[value];
            let slot = ranking.ranks[cell];
            if slot < group.n_slots {
                add_to_slot(slot, pair);
            } else {
                add_to_cell(task.first_cell + cell, pair);
            }
        }
    }
}

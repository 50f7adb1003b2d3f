// Dense rows: a thread takes a row at a time, and a group's slots are its first cells.

// So many narrow gradients cannot overflow 32 bits.
const BLOCK_ROWS = 8192u;

@group(0) @binding(3) var<storage> columns: array<Column>;

fn cell_in(group: Group, slot: u32) -> u32 {
    return group.first_cell + slot;
}

fn add_rows(task: Task, group: Group, block: Run, lane: u32) {
    for (var idx = lane; idx < block.size; idx += THREADS) {
        let row = row_at(task.node, block.start + idx);
        let pair = gradient(task.first_gradient + row);
        if all(pair == vec4(0u)) {
            continue;
        }
        var word = 0u;
        for (var column_idx = group.start; column_idx < group.end; column_idx++) {
            let column = columns[column_idx];
            if column.shift == 0u || column_idx == group.start {
                word = bins[row * header.row_words + column.word];
            }
            let bin = (word >> column.shift) & column.mask;
            if bin >= column.n_bins {
                continue;
            }
            let cell = column.first_cell + bin;
            if cell - group.first_cell < group.n_slots {
                add_to_slot(cell - group.first_cell, pair);
            } else {
                add_to_cell(task.first_cell + cell, pair);
            }
        }
    }
}

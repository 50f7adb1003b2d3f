// Dense rows of any codes: a thread takes a row at a time, and a group's columns have their slots
// one after another.

@group(0) @binding(4) var<storage> bins: array<u32>;

fn cell_in(group_idx: u32, slot: u32) -> u32 {
    for (var idx = 0u; idx < groups[group_idx].n_columns; idx++) {
        let column = groups[group_idx].columns[idx];
        if slot - column.place < column.n_bins {
            return column.first_cell + slot - column.place;
        }
    }
    return NONE;
}

fn add_rows(work: Work, lane: u32) {
    for (var position = lane; position < work.block.size; position += THREADS) {
        let row = row_at(work.node, work.block.start + position);
        let pair = gradient(work.first_gradient + row);
        if all(pair == vec4(0u)) {
            continue;
        }
        var word_idx = NONE;
        var word = 0u;
        for (var idx = 0u; idx < groups[work.group_idx].n_columns; idx++) {
            let column = groups[work.group_idx].columns[idx];
            if column.word != word_idx {
                word_idx = column.word;
                word = bins[row * header.row_words + word_idx];
            }
            let bin = (word >> column.shift) & column.mask;
            if bin >= column.n_bins {
                continue;
            }
            if column.place + bin < N_SLOTS {
                add_to_slot(column.place + bin, pair);
            } else {
                add_to_cell(work.first_cell + column.first_cell + bin, pair);
            }
        }
    }
}

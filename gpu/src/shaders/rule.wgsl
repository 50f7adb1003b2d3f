// Which way a split sends a row.

struct Rule {
    column_idx: u32,
    missing_left: u32,
    // How many of the lowest bins go left, or `NONE` if there is a list.
    n_left: u32,
    // The part of `listed` that goes right.
    list_start: u32,
    list_end: u32,
}

@group(0) @binding(2) var<storage> listed: array<u32>;
@group(0) @binding(3) var<storage> columns: array<Column>;
@group(0) @binding(4) var<storage> bins: array<u32>;

// A missing value gives a number past the column's bins.
fn bin_of(row: u32, column: Column) -> u32 {
    if header.row_words > 0u {
        return (bins[row * header.row_words + column.word] >> column.shift) & column.mask;
    }
    var low = bins[row];
    var high = bins[row + 1u];
    while low < high {
        let middle = (low + high) / 2u;
        let cell = bins[middle];
        if cell - column.first_cell < column.n_bins {
            return cell - column.first_cell;
        } else if cell < column.first_cell {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return NONE;
}

fn goes_left(row: u32, rule: Rule, column: Column) -> bool {
    let bin = bin_of(row, column);
    if bin >= column.n_bins {
        return rule.missing_left != 0u;
    }
    if rule.n_left != NONE {
        return bin < rule.n_left;
    }
    var low = rule.list_start;
    var high = rule.list_end;
    while low < high {
        let middle = (low + high) / 2u;
        if listed[middle] == bin {
            return false;
        } else if listed[middle] < bin {
            low = middle + 1u;
        } else {
            high = middle;
        }
    }
    return true;
}

// Where a column's codes are in a dense row, and its cells in a histogram.

struct Column {
    word: u32,
    shift: u32,
    mask: u32,
    n_bins: u32,
    first_cell: u32,
    // Where its cells start among those of some columns: a group's, or else the categorical ones.
    // For a numeric column outside a group it is `NONE`.
    place: u32,
}

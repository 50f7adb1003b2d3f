//! The gradients of a tree with vector leaves, in row order.
//!
//! Outputs are grouped so that one row's cells of a group fill a SIMD register: four if they are
//! narrow, and two if wide.

use hedgerow_core::gradients::{FixedGradients, Sums};
use rayon::prelude::*;

use super::entry::{Entry, RowSlice};

/// One row's cells for a group of outputs.
pub(super) type Lanes = [i64; 4];

/// For each of some groups of outputs, the cells of every row.
pub(super) type OutputGroups<'a> = &'a [&'a [Lanes]];

const BLOCK_ROWS: usize = 512;
const TASK_BLOCKS: usize = 8;

pub(super) const fn outputs_per_group<E: Entry>() -> usize {
    size_of::<Lanes>() / size_of::<E::Cell>()
}

/// The groups that a tree of `n_outputs` needs. Entries are enough for one output.
pub(super) fn n_output_groups<E: Entry>(n_outputs: usize) -> usize {
    if n_outputs > 1 { n_outputs.div_ceil(outputs_per_group::<E>()) } else { 0 }
}

/// Rounds the `gradients` of one group of outputs into `rows`, and returns each output's sum.
pub(super) fn fill<E: Entry>(gradients: &[FixedGradients<'_>], rows: &mut [Lanes]) -> Vec<Sums> {
    let fill_block = |(block_idx, rows): (usize, &mut [Lanes])| {
        let (mut rounded, mut totals) = ([Sums::default(); BLOCK_ROWS], [Sums::default(); 4]);
        let rounded = &mut rounded[..rows.len()];
        rows.fill([0; 4]);
        for (output, (gradients, total)) in gradients.iter().zip(&mut totals).enumerate() {
            gradients.round_into(block_idx * BLOCK_ROWS, rounded);
            let output = output % outputs_per_group::<E>();
            for (lanes, &sums) in rows.iter_mut().zip(&*rounded) {
                bytemuck::cast_slice_mut(lanes)[output] = E::new(0, sums).cell();
                *total += sums;
            }
        }
        totals
    };
    let plus = |a: [Sums; 4], b: [Sums; 4]| std::array::from_fn(|idx| a[idx] + b[idx]);
    let blocks = rows.par_chunks_mut(BLOCK_ROWS).enumerate().with_min_len(TASK_BLOCKS);
    blocks.map(fill_block).reduce(Default::default, plus)[..gradients.len()].to_vec()
}

/// Calls `visit` with the rows of `slices`, and the gradients of one `output` in their entries.
pub(super) fn with_output<E: Entry>(
    slices: &[RowSlice<'_, E>],
    groups: OutputGroups<'_>,
    output: usize,
    visit: impl FnOnce(&[RowSlice<'_, E>]),
) {
    let (rows, lane) =
        (groups[output / outputs_per_group::<E>()], output % outputs_per_group::<E>());
    let gather = |slice: &RowSlice<'_, E>| {
        let sums = |offset: usize| {
            E::widen(bytemuck::cast_slice(rows[slice.first_row + offset].as_slice())[lane])
        };
        slice.entries.iter().map(|entry| E::new(entry.offset(), sums(entry.offset()))).collect()
    };
    let gathered: Vec<Vec<E>> = slices.iter().map(gather).collect();
    let regathered = slices.iter().zip(&gathered);
    visit(&regathered.map(|(slice, entries)| RowSlice { entries, ..*slice }).collect::<Vec<_>>());
}

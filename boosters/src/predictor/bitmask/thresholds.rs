//! Turns a block of rows into a mask for each threshold of each feature.
//!
//! A feature with few thresholds is compared with each of them. Otherwise, and for sparse data,
//! each value sets one bit, in the mask of the highest threshold that it reaches. A running "or"
//! from the top then copies that bit to the masks of the lower thresholds.

use std::ops::Range;

use hedgerow_core::data::Selection;
use hedgerow_support::simd;
use hedgerow_support::threads::blocks;

use super::grid::{self, Grid};
use super::mask::{BLOCK_ROWS, Mask, one_at_a_time};

/// Up to this many thresholds, comparing a column with each is faster than ranking its values.
const FEW: usize = 48;
/// Columns read at once: a cache line of a row.
const STRIP_COLUMNS: usize = 16;

/// Rough costs for a block.
const CYCLES_PER_COLUMN: usize = 4 * BLOCK_ROWS;
const CYCLES_PER_COMPARISON: usize = BLOCK_ROWS / 5;
const CYCLES_PER_SPARSE_MASK: usize = 6;

/// The distinct thresholds of each feature that is used.
///
/// A feature has one mask for its missing values, and then one for each threshold, ascending.
#[derive(Debug)]
pub(super) struct Thresholds {
    /// Each slot's first mask, and then the number of masks.
    starts: Vec<u32>,
    /// The threshold of each mask. A mask of missing values has minus infinity, where ranking
    /// starts.
    values: Vec<f32>,
    /// For each slot, a grid if it has more than [`FEW`] thresholds.
    grids: Vec<Option<Box<Grid>>>,
}

impl Thresholds {
    /// A mask that is always empty.
    pub(super) const NO_ROWS: u32 = 0;

    /// Takes each slot's thresholds, in any order and with repeats. Returns `None` if there are too
    /// many.
    pub(super) fn new(by_slot: Vec<Vec<f32>>) -> Option<Self> {
        let (mut starts, mut values, mut grids) = (vec![1], vec![f32::NAN], Vec::new());
        for mut thresholds in by_slot {
            thresholds.sort_unstable_by(f32::total_cmp);
            thresholds.dedup();
            thresholds.insert(0, f32::NEG_INFINITY);
            grids.push((thresholds.len() > FEW).then(|| Box::new(Grid::new(&thresholds))));
            values.extend(thresholds);
            // Half the numbers are left for the masks of sets.
            starts.push(i32::try_from(values.len()).ok()? as u32);
        }
        Some(Self { starts, values, grids })
    }

    pub(super) fn n_masks(&self) -> usize {
        self.values.len()
    }

    /// The mask of the rows that lack a feature.
    pub(super) fn missing(&self, slot: usize) -> u32 {
        self.starts[slot]
    }

    /// The mask of the rows at or above one of a feature's thresholds.
    pub(super) fn at_least(&self, slot: usize, threshold: f32) -> u32 {
        self.starts[slot] + grid::rank(&self.values[self.span(slot)], threshold) as u32
    }

    /// Whether any row of a block, whose `masks` are filled, lacks a feature.
    pub(super) fn has_missing(&self, masks: &[Mask]) -> bool {
        self.spans().any(|span| masks[span.start] != Mask::NONE)
    }

    /// The approximate cost of [`fill`](Self::fill) in cycles, not counting the reading of sparse
    /// data.
    pub(super) fn cycles(&self, is_sparse: bool) -> usize {
        let of_column =
            |masks: Range<usize>| CYCLES_PER_COLUMN + masks.len().min(FEW) * CYCLES_PER_COMPARISON;
        match is_sparse {
            true => self.n_masks() * CYCLES_PER_SPARSE_MASK,
            false => self.spans().map(of_column).sum(),
        }
    }

    /// Sets the masks for a block of `rows`. In a short block, the bits past its end are arbitrary.
    pub(super) fn fill(&self, selection: &Selection<'_>, rows: Range<usize>, masks: &mut [Mask]) {
        if selection.is_sparse() {
            return self.fill_sparse(selection, rows, masks);
        }
        // The padding keeps the columns in different cache sets.
        let mut columns = [[0.0; BLOCK_ROWS + 16]; STRIP_COLUMNS];
        for slots in blocks(self.grids.len(), STRIP_COLUMNS) {
            selection.read_columns(
                slots.clone(),
                rows.clone(),
                columns.as_flattened_mut(),
                BLOCK_ROWS + 16,
            );
            for (slot, column) in
                slots.zip(columns.iter().filter_map(|padded| padded.first_chunk()))
            {
                let (thresholds, masks) =
                    (&self.values[self.span(slot)], &mut masks[self.span(slot)]);
                simd::vectorized_bitwise(
                    #[inline(always)]
                    || fill_column(column, thresholds, self.grids[slot].as_deref(), masks),
                );
            }
        }
    }

    fn fill_sparse(&self, selection: &Selection<'_>, rows: Range<usize>, masks: &mut [Mask]) {
        masks[..self.n_masks()].fill(Mask::NONE);
        let mask_of = |slot: usize, value: f32| {
            self.span(slot).start + grid::rank(&self.values[self.span(slot)], value)
        };
        selection.for_each_value(rows.clone(), |row, slot, value| {
            if !value.is_nan() {
                masks[mask_of(slot, value)].insert(row);
            }
        });
        if !selection.absent().is_nan() {
            let mut stored = vec![Mask::NONE; self.grids.len()];
            selection.for_each_value(rows, |row, slot, _| stored[slot].insert(row));
            for (slot, stored) in stored.into_iter().enumerate() {
                let mask = &mut masks[mask_of(slot, selection.absent())];
                *mask = *mask | !stored;
            }
        }
        simd::vectorized_bitwise(
            #[inline(always)]
            || {
                for span in self.spans() {
                    pass_down(&mut masks[span.clone()]);
                    masks[span.start] = !masks[span.start];
                }
            },
        );
    }

    #[inline(always)]
    fn span(&self, slot: usize) -> Range<usize> {
        self.starts[slot] as usize..self.starts[slot + 1] as usize
    }

    fn spans(&self) -> impl Iterator<Item = Range<usize>> {
        (0..self.starts.len() - 1).map(|slot| self.span(slot))
    }
}

/// Sets one feature's `masks`, each of which has one of the `thresholds`.
#[inline(always)]
fn fill_column(
    column: &[f32; BLOCK_ROWS],
    thresholds: &[f32],
    grid: Option<&Grid>,
    masks: &mut [Mask],
) {
    if let Some(grid) = grid {
        masks.fill(Mask::NONE);
        Mask::insert_each(masks, &grid.ranks(thresholds, column));
        pass_down(masks);
    } else {
        for (mask, &threshold) in masks.iter_mut().zip(thresholds).skip(1) {
            *mask = Mask::of(column, |value| value >= threshold);
        }
    }
    masks[0] = Mask::of(column, f32::is_nan);
}

/// Adds each mask's rows to all the masks before it.
#[inline(always)]
fn pass_down(masks: &mut [Mask]) {
    let mut above = Mask::NONE;
    for mask in masks.iter_mut().rev() {
        one_at_a_time();
        above = above | *mask;
        *mask = above;
    }
}

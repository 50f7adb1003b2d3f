//! Checks that rounding to narrow gradients has decided no leaf of a finished tree.
//!
//! A *coarse* row is one that narrow steps round badly. A leaf is coarse if its sum of gradients is
//! no larger than its own coarse rows could make it: the leaf holds only such rows, or the others
//! cancel out. Its value may then be mostly rounding, and a split of those rows may have been missed.
//!
//! The test uses sums and counts over all workers, so every backend and worker decides alike.

use hedgerow_core::gradients::{FixedGradients, FixedPoint};
use hedgerow_core::plugin::NodeRows;
use hedgerow_core::{Context, Reduce, Result};
use hedgerow_support::memory::Budget;
use hedgerow_support::threads::BLOCK_ROWS;
use rayon::prelude::*;

use super::assemble::Assembled;

/// A node's *tag* is the float whose bits are this plus its number. Adding a tag to zero is exact.
const FIRST_TAG: u32 = f32::MIN_POSITIVE.to_bits();

/// Adds the tree to `margins` if they are given, unless it has a coarse leaf. Returns whether it
/// has none.
pub(super) fn add_unless_coarse(
    assembled: &Assembled,
    rows: Box<dyn NodeRows + '_>,
    gradients: &[FixedGradients<'_>],
    margins: Option<&mut [f32]>,
    budget: &Budget,
    context: &Context,
) -> Result<bool> {
    let (tree, width, n_rows) = (&assembled.tree, gradients.len(), gradients[0].n_rows());
    // Most trees would pass even if one leaf held every coarse row.
    if !has_coarse_leaf(assembled, |_, output| gradients[output].n_coarse()) {
        if let Some(margins) = margins {
            rows.add_leaves(&assembled.routes(|node| tree.value(node)), margins)?;
        }
        return Ok(true);
    }

    // A backend reveals each row's leaf when it is given tags in place of the leaves' values.
    let tag = |idx| f32::from_bits(FIRST_TAG + (idx / width) as u32);
    let tags: Vec<f32> = (0..tree.n_nodes() * width).map(tag).collect();
    let mut row_tags = budget.zeroed(n_rows * width)?;
    rows.add_leaves(&assembled.routes(|node| &tags[node * width..][..width]), &mut row_tags)?;
    let row_tags: &[f32] = &row_tags;
    let leaf_of = |row: usize| (row_tags[row].to_bits() - FIRST_TAG) as usize;

    let mut counts = vec![0; tree.n_nodes() * width];
    for (output, gradients) in gradients.iter().enumerate().filter(|(_, one)| one.n_coarse() > 0) {
        let all = (0..n_rows).into_par_iter().with_min_len(BLOCK_ROWS);
        let coarse: Vec<usize> = all.filter(|&row| gradients.is_coarse(row)).collect();
        coarse.into_iter().for_each(|row| counts[leaf_of(row) * width + output] += 1);
    }
    context.collective().allreduce(&mut counts, Reduce::Sum)?;
    if has_coarse_leaf(assembled, |leaf, output| counts[leaf * width + output]) {
        return Ok(false);
    }
    for (output, margins) in margins.unwrap_or_default().chunks_mut(n_rows.max(1)).enumerate() {
        let margins = margins.par_iter_mut().enumerate().with_min_len(BLOCK_ROWS);
        margins.for_each(|(row, margin)| *margin += tree.value(leaf_of(row))[output]);
    }
    Ok(true)
}

/// The same as [`add_unless_coarse`], for a tree whose gradients and margins are on a device.
pub(super) fn add_on_device(
    assembled: &Assembled,
    rows: Box<dyn NodeRows + '_>,
    format: &FixedPoint,
) -> Result<bool> {
    let routes = assembled.routes(|node| assembled.tree.value(node));
    if has_coarse_leaf(assembled, |_, _| format.n_coarse()) {
        let mut counts = vec![0; assembled.tree.n_nodes()];
        for (&place, count) in assembled.places.iter().zip(rows.count_coarse(&routes)?) {
            counts[place] += count;
        }
        if has_coarse_leaf(assembled, |leaf, _| counts[leaf]) {
            return Ok(false);
        }
    }
    rows.add_leaves(&routes, &mut []).map(|()| true)
}

/// `n_coarse(leaf, output)` gives the most coarse rows that a leaf may hold.
fn has_coarse_leaf(assembled: &Assembled, n_coarse: impl Fn(usize, usize) -> i64) -> bool {
    let (tree, width) = (&assembled.tree, assembled.tree.width());
    let mut leaves = (0..tree.n_nodes()).filter(|&node| tree.branch(node).is_none());
    leaves.any(|leaf| {
        (0..width).any(|output| {
            let most = FixedGradients::COARSE_STEPS * n_coarse(leaf, output);
            most > 0 && assembled.sums[leaf * width + output].g.abs() <= most
        })
    })
}

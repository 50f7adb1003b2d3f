//! Copies and converts large arrays, in parallel if this is a thread of a pool.

use bytemuck::Zeroable;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, ShapeBuilder};
use rayon::prelude::*;

use crate::threads::BLOCK_ROWS;
use crate::{memory, offsets};

/// The fewest rows in a block, so that each column's part of it spans whole pages.
const MIN_BLOCK_ROWS: usize = 2048;

/// Whether each column's values lie side by side, and the rows' do not.
pub fn is_column_major<T>(array: &ArrayView2<'_, T>) -> bool {
    array.stride_of(Axis(0)) == 1 && array.stride_of(Axis(1)) != 1
}

/// Zeros in the shape of `like`: by columns if it is and has many rows, and otherwise by rows, since
/// a few rows are scored one by one.
pub fn zeros_like<T, U: Zeroable>(like: &ArrayView2<'_, T>) -> Array2<U> {
    let is_by_column = is_column_major(like) && like.nrows() >= MIN_BLOCK_ROWS;
    Array2::from_shape_vec(like.dim().set_f(is_by_column), memory::zeroed(like.len()))
        .expect("the length is that of the shape")
}

/// Copies `from` into an array of the same shape.
pub fn copy<T: Copy + Send + Sync>(from: ArrayView2<'_, T>, to: ArrayViewMut2<'_, T>) {
    map_blocks(from, to, &|from, mut to| to.assign(&from));
}

/// What `work` returns for each block of rows of `from`, and the same rows of `to`.
pub fn map_blocks<T: Sync, U: Send + Sync, R: Send>(
    from: ArrayView2<'_, T>,
    mut to: ArrayViewMut2<'_, U>,
    work: &(impl Fn(ArrayView2<'_, T>, ArrayViewMut2<'_, U>) -> R + Sync),
) -> Vec<R> {
    let n_rows = (4 * BLOCK_ROWS / from.ncols().max(1)).max(MIN_BLOCK_ROWS);
    let blocks =
        from.axis_chunks_iter(Axis(0), n_rows).zip(to.axis_chunks_iter_mut(Axis(0), n_rows));
    match rayon::current_thread_index() {
        Some(_) => {
            Vec::from_iter(blocks).into_par_iter().map(|(from, to)| work(from, to)).collect()
        }
        None => blocks.map(|(from, to)| work(from, to)).collect(),
    }
}

/// A copy of `values`, made in parallel if this is a thread of a pool.
pub fn to_vec<T: Copy + Zeroable + Send + Sync>(values: &[T]) -> Vec<T> {
    concat(values.chunks(4 * BLOCK_ROWS))
}

/// The `parts` one after another, copied in parallel if this is a thread of a pool.
pub fn concat<'a, T: Copy + Zeroable + Send + Sync + 'a>(
    parts: impl Iterator<Item = &'a [T]>,
) -> Vec<T> {
    let parts: Vec<_> = parts.collect();
    if rayon::current_thread_index().is_none() {
        return parts.concat();
    }
    let starts = offsets::starts(parts.iter().map(|part| part.len()));
    let mut all = memory::zeroed(starts[parts.len()]);
    let places = offsets::runs_mut(&mut all, &starts).into_par_iter();
    places.zip(parts).for_each(|(place, part)| place.copy_from_slice(part));
    all
}

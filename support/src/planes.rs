//! A value for each row and output, stored one output after another.

use std::ops::Range;

use bytemuck::Zeroable;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, ShapeBuilder};

use crate::memory::{self, Budget, Buffer};
use crate::{Result, arrays};

/// A rows × outputs table in which each output's values are one slice, its *plane*.
///
/// Labels, margins and gradients are stored this way, since a tree reads and writes a single
/// output.
#[derive(Debug, PartialEq)]
pub struct Planes<T> {
    values: Buffer<T>,
    n_rows: usize,
    n_outputs: usize,
}

impl<T: Copy + Zeroable> Clone for Planes<T> {
    fn clone(&self) -> Self {
        Self { values: self.values.clone(), ..*self }
    }
}

impl<T: Copy + Zeroable> Planes<T> {
    /// All zeros, or an error if the allocation fails.
    pub fn zeros(n_rows: usize, n_outputs: usize) -> Result<Self> {
        Self::zeros_within(n_rows, n_outputs, &Budget::default())
    }

    /// All zeros, in a file if they do not fit in the `budget`.
    pub fn zeros_within(n_rows: usize, n_outputs: usize, budget: &Budget) -> Result<Self> {
        Ok(Self { values: budget.zeroed(n_rows.saturating_mul(n_outputs))?, n_rows, n_outputs })
    }

    /// The budget that the values came from.
    pub fn budget(&self) -> &Budget {
        self.values.budget()
    }

    /// A copy of a rows × outputs array.
    pub fn from_array(array: ArrayView2<'_, T>) -> Self
    where
        T: Send + Sync,
    {
        let (n_rows, n_outputs) = array.dim();
        let mut planes = Self { values: memory::zeroed(array.len()).into(), n_rows, n_outputs };
        arrays::copy(array, planes.view_mut());
        planes
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.n_rows
    }

    /// The number of outputs.
    pub fn n_outputs(&self) -> usize {
        self.n_outputs
    }

    /// One output's values. Panics if there is no such output.
    pub fn plane(&self, output_idx: usize) -> &[T] {
        &self.values[self.span(output_idx)]
    }

    /// One output's values, mutably. Panics if there is no such output.
    pub fn plane_mut(&mut self, output_idx: usize) -> &mut [T] {
        let span = self.span(output_idx);
        &mut self.values[span]
    }

    /// Some outputs' planes, one after another, mutably. Panics if there are no such outputs.
    pub fn planes_mut(&mut self, outputs: Range<usize>) -> &mut [T] {
        &mut self.values[outputs.start * self.n_rows..outputs.end * self.n_rows]
    }

    /// Cuts the rows into blocks that can be written in parallel: each block's rows, and its slice
    /// of every plane.
    pub fn blocks_mut(&mut self, block_rows: usize) -> Vec<(Range<usize>, Vec<&mut [T]>)> {
        let mut blocks: Vec<_> =
            crate::threads::blocks(self.n_rows, block_rows).map(|rows| (rows, vec![])).collect();
        for plane in self.values.chunks_mut(self.n_rows.max(1)) {
            for ((_, pieces), piece) in blocks.iter_mut().zip(plane.chunks_mut(block_rows)) {
                pieces.push(piece);
            }
        }
        blocks
    }

    /// The values as a rows × outputs array.
    pub fn view(&self) -> ArrayView2<'_, T> {
        ArrayView2::from_shape((self.n_rows, self.n_outputs).f(), &self.values[..])
            .expect("the length is rows times outputs")
    }

    /// The values as a rows × outputs array, mutably.
    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, T> {
        ArrayViewMut2::from_shape((self.n_rows, self.n_outputs).f(), &mut self.values[..])
            .expect("the length is rows times outputs")
    }

    /// A copy in which each row is contiguous.
    pub fn to_rows(&self) -> Array2<T> {
        self.view().as_standard_layout().into_owned()
    }

    fn span(&self, output_idx: usize) -> Range<usize> {
        output_idx * self.n_rows..(output_idx + 1) * self.n_rows
    }
}

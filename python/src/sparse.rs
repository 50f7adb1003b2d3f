//! SciPy's CSR matrices as the library's features: borrowed if they are `f32` with no repeated
//! entries, and otherwise copied on all threads.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::{AddAssign, Range};

use bytemuck::Zeroable;
use hedgerow::{Features, Narrowing, Result, SparseMatrix, limits, threads};
use hedgerow_support::arrays;
use hedgerow_support::offsets::starts;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use crate::errors::OrRaise;

const TASK_ROWS: usize = 4096;
const TASK_VALUES: usize = 1 << 20;

#[derive(FromPyObject)]
pub(crate) struct Csr<'py> {
    n_features: usize,
    row_starts: PyReadonlyArray1<'py, usize>,
    indices: PyReadonlyArray1<'py, u32>,
    values: Floats<'py>,
}

#[derive(FromPyObject)]
enum Floats<'py> {
    F32(PyReadonlyArray1<'py, f32>),
    F64(PyReadonlyArray1<'py, f64>),
}

/// The three arrays of a matrix.
struct Parts<'a, T: Clone> {
    row_starts: Cow<'a, [usize]>,
    indices: Cow<'a, [u32]>,
    values: Cow<'a, [T]>,
}

impl Csr<'_> {
    pub(crate) fn features(&self, py: Python<'_>, n_threads: usize) -> PyResult<Features<'_>> {
        let n_features = self.n_features;
        limits::check("columns", n_features, limits::MAX_FEATURES).or_raise()?;
        let (row_starts, indices) = (self.row_starts.as_slice()?, self.indices.as_slice()?);
        let (singles, doubles) = match &self.values {
            Floats::F32(values) => (values.as_slice()?, None),
            Floats::F64(values) => (&[][..], Some(values.as_slice()?)),
        };
        let convert = || -> Result<Features<'_>> {
            let Some(doubles) = doubles else {
                let Parts { row_starts, indices, values } = summed(row_starts, indices, singles);
                return Ok(SparseMatrix::new(n_features, row_starts, indices, values)?.into());
            };
            let Parts { row_starts, indices, values } = summed(row_starts, indices, doubles);
            let (values, narrowings) = narrow(n_features, &indices, &values);
            let matrix = SparseMatrix::new(n_features, row_starts, indices, values)?;
            Ok(Features::from(matrix).narrowed_by(narrowings))
        };
        // Checking a row takes about as long as copying this many values.
        let n_values = indices.len() + 64 * row_starts.len();
        py.detach(|| threads::install_for(n_values, n_threads, convert)).or_raise()
    }
}

/// The matrix with each row's indices ascending, and repeated entries replaced by their sum. One
/// whose arrays do not fit together is left as it is, to be refused.
fn summed<'a, T: Copy + Zeroable + AddAssign + Send + Sync>(
    row_starts: &'a [usize],
    indices: &'a [u32],
    values: &'a [T],
) -> Parts<'a, T> {
    let tasks: Vec<_> = threads::blocks(row_starts.len().saturating_sub(1), TASK_ROWS).collect();
    let entries_of = |row: usize| row_starts[row]..row_starts[row + 1];
    let ascends = |row| indices[entries_of(row)].is_sorted_by(|a, b| a < b);
    let is_whole = row_starts.first() == Some(&0)
        && row_starts.is_sorted()
        && [indices.len(), values.len()].iter().all(|len| row_starts.last() == Some(len));
    if !is_whole || !threads::map(&tasks, |rows| rows.clone().all(ascends)).contains(&false) {
        return Parts {
            row_starts: row_starts.into(),
            indices: indices.into(),
            values: values.into(),
        };
    }

    let sum_rows = |rows: &Range<usize>| {
        let (mut lengths, mut own_indices, mut own_values) = (Vec::new(), Vec::new(), Vec::new());
        let mut order = Vec::new();
        for row in rows.clone() {
            order.clear();
            order.extend(entries_of(row));
            order.sort_by_key(|&entry| indices[entry]);
            let n_before = own_indices.len();
            for run in order.chunk_by(|&a, &b| indices[a] == indices[b]) {
                let mut sum = values[run[0]];
                run[1..].iter().for_each(|&entry| sum += values[entry]);
                own_indices.push(indices[run[0]]);
                own_values.push(sum);
            }
            lengths.push(own_indices.len() - n_before);
        }
        (lengths, own_indices, own_values)
    };
    let blocks = threads::map(&tasks, sum_rows);
    Parts {
        row_starts: starts(blocks.iter().flat_map(|block| &block.0).copied()).into(),
        indices: arrays::concat(blocks.iter().map(|block| block.1.as_slice())).into(),
        values: arrays::concat(blocks.iter().map(|block| block.2.as_slice())).into(),
    }
}

/// A sparse matrix's values as `f32`, and what each stored column lost in precision.
fn narrow(
    n_features: usize,
    indices: &[u32],
    values: &[f64],
) -> (Vec<f32>, BTreeMap<usize, Narrowing>) {
    let tasks: Vec<_> = indices.chunks(TASK_VALUES).zip(values.chunks(TASK_VALUES)).collect();
    let blocks = threads::map(&tasks, |(indices, values)| {
        let mut narrowings = Vec::new();
        // One more than each column's place in `narrowings`. Zeroed pages cost nothing until
        // touched, so memory follows the stored values however many columns there are.
        let mut slots = vec![0u32; n_features];
        let narrow = |(&index, &value): (&u32, &f64)| {
            // An index out of range is refused when the matrix is checked.
            let Some(slot) = slots.get_mut(index as usize) else { return f32::NAN };
            if *slot == 0 {
                narrowings.push((index as usize, Narrowing::default()));
                *slot = narrowings.len() as u32;
            }
            narrowings[*slot as usize - 1].1.narrow(value)
        };
        (indices.iter().zip(*values).map(narrow).collect::<Vec<_>>(), narrowings)
    });
    let mut columns = BTreeMap::<usize, Narrowing>::new();
    for (column, narrowing) in blocks.iter().flat_map(|block| &block.1) {
        columns.entry(*column).or_default().merge(narrowing);
    }
    (arrays::concat(blocks.iter().map(|block| block.0.as_slice())), columns)
}

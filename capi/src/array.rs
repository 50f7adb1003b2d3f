//! Arrays that C describes by NumPy's `__array_interface__`, as JSON.

use std::ffi::c_char;

use hedgerow::ndarray::{Array2, ArrayView2};
use hedgerow::{Dataset, Error, Result, SparseMatrix, limits};
use serde::Deserialize;

use crate::pointers::{Missing, bst_ulong, checked_len, items, json};

#[derive(Deserialize)]
struct Interface {
    data: (usize, bool),
    shape: Vec<usize>,
    strides: Option<Vec<isize>>,
    typestr: String,
    mask: Option<serde_json::Value>,
}

/// Numbers in the caller's memory, as rows by columns. A list is one column.
pub(crate) struct Array {
    start: *const u8,
    shape: [usize; 2],
    /// In bytes.
    strides: [isize; 2],
    read: unsafe fn(*const u8) -> f64,
    is_f32: bool,
}

macro_rules! reader {
    ($type:ty) => {
        (size_of::<$type>(), |at| at.cast::<$type>().read_unaligned() as f64)
    };
}

impl Array {
    /// The array must stay as it is while this lives.
    pub(crate) unsafe fn new(interface: *const c_char, name: &str) -> Result<Self> {
        let Interface { data: (address, _), shape, strides, typestr, mask } =
            json(interface, name)?;
        let refusal = |problem: &str| Error::data(format!("{name} {problem}"));
        let (size, read): (usize, unsafe fn(*const u8) -> f64) =
            match typestr.strip_prefix(['<', '|', '=']) {
                Some("f4") => reader!(f32),
                Some("f8") => reader!(f64),
                Some("i1") => reader!(i8),
                Some("i2") => reader!(i16),
                Some("i4") => reader!(i32),
                Some("i8") => reader!(i64),
                Some("u1" | "b1") => reader!(u8),
                Some("u2") => reader!(u16),
                Some("u4") => reader!(u32),
                Some("u8") => reader!(u64),
                _ => {
                    return Err(refusal(&format!(
                        "has the typestr {typestr:?}; expected one such as \"<f4\""
                    )));
                }
            };
        let n_axes = shape.len();
        let shape = match shape[..] {
            [n_rows] => [n_rows, 1],
            [n_rows, n_columns] => [n_rows, n_columns],
            _ => return Err(refusal("must have one axis or two")),
        };
        let n_items = checked_len::<f64>((shape[0] as u64).saturating_mul(shape[1] as u64), name)?;
        let strides = match strides.as_deref() {
            None => [shape[1].saturating_mul(size) as isize, size as isize],
            Some(&[row]) if n_axes == 1 => [row, size as isize],
            Some(&[row, column]) if n_axes == 2 => [row, column],
            _ => return Err(refusal("must have a stride for each axis")),
        };
        if mask.is_some() {
            return Err(refusal("has a mask; expected NaN for a missing value"));
        }
        let start = std::ptr::with_exposed_provenance::<u8>(address);
        items(start, n_items.min(1) as u64, name)?;
        Ok(Self { start, shape, strides, read, is_f32: typestr.ends_with("f4") })
    }

    /// All the items, row by row.
    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        let [n_rows, n_columns] = self.shape;
        let n_rows = if n_columns == 0 { 0 } else { n_rows };
        (0..n_rows as isize).flat_map(move |row| {
            (0..n_columns as isize).map(move |column| {
                let offset = row
                    .wrapping_mul(self.strides[0])
                    .wrapping_add(column.wrapping_mul(self.strides[1]));
                // SAFETY: the interface says that an item of this type is there.
                unsafe { (self.read)(self.start.wrapping_offset(offset)) }
            })
        })
    }

    pub(crate) fn to_floats(&self) -> Result<Array2<f32>> {
        floats(self.shape, self.values().map(|value| value as f32))
    }

    /// The rows as features, where they lie if they can be read there.
    pub(crate) fn features(&self, missing: Missing) -> Result<Dataset<'_>> {
        let (start, [n_rows, n_columns]) = (self.start.cast::<f32>(), self.shape);
        let is_packed = self.strides == [4 * n_columns as isize, 4] && start.is_aligned();
        if self.is_f32 && is_packed && missing.0.is_nan() {
            // SAFETY: the interface says that these floats are there, and they have no gaps.
            let values = unsafe { items(start, (n_rows * n_columns) as u64, "data") }?;
            return Dataset::new(ArrayView2::from_shape(self.shape, values).map_err(Error::other)?);
        }
        dense(self.shape, self.values().map(|value| value as f32), missing)
    }

    fn positions(&self, name: &str) -> Result<Vec<usize>> {
        let position = |value: f64| (value as usize as f64 == value).then_some(value as usize);
        let all: Option<_> = self.values().map(position).collect();
        all.ok_or_else(|| Error::data(format!("{name} must hold whole numbers from 0")))
    }
}

fn floats(shape: [usize; 2], values: impl Iterator<Item = f32>) -> Result<Array2<f32>> {
    limits::check("rows", shape[0], limits::MAX_ROWS)?;
    limits::check("columns", shape[1], limits::MAX_FEATURES)?;
    let mut all = Vec::new();
    all.try_reserve_exact(shape[0].saturating_mul(shape[1])).map_err(Error::other)?;
    values.for_each(|value| all.push(value));
    Array2::from_shape_vec(shape, all).map_err(Error::other)
}

/// A copy of some `values`, which come row by row.
pub(crate) fn dense(
    shape: [usize; 2],
    values: impl Iterator<Item = f32>,
    missing: Missing,
) -> Result<Dataset<'static>> {
    Dataset::new(floats(shape, values.map(|value| missing.as_nan(value)))?)
}

/// Whether a sparse matrix's runs of values are rows or columns.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Runs {
    Rows,
    Columns,
}

/// A copy of a CSR or CSC matrix. `n_across` is the length of its other side, or 0 for the least.
pub(crate) unsafe fn sparse(
    runs: Runs,
    [indptr, indices, data]: [*const c_char; 3],
    n_across: bst_ulong,
    missing: Missing,
) -> Result<Dataset<'static>> {
    let starts = Array::new(indptr, "indptr")?.positions("indptr")?;
    let (indices, data) =
        (Array::new(indices, "indices")?.positions("indices")?, Array::new(data, "data")?);
    let values: Vec<f32> = data.values().map(|value| missing.as_nan(value as f32)).collect();
    let ends = [starts.first(), starts.last()];
    if !starts.is_sorted()
        || ends != [Some(&0), Some(&values.len())]
        || indices.len() != values.len()
    {
        return Err(Error::data("indptr must rise from 0 to the length of indices and of data"));
    }
    let n_needed = indices.iter().max().map_or(0, |last| last.saturating_add(1));
    let n_across =
        if n_across == 0 { n_needed } else { checked_len::<u8>(n_across, "the matrix")? };
    if n_across < n_needed {
        return Err(Error::data(format!(
            "indices holds {}; expected under {n_across}",
            n_needed - 1
        )));
    }
    let oriented = |run, index| if runs == Runs::Rows { (run, index) } else { (index, run) };
    let (n_rows, n_columns) = oriented(starts.len() - 1, n_across);
    limits::check("rows", n_rows, limits::MAX_ROWS)?;
    limits::check("columns", n_columns, limits::MAX_FEATURES)?;

    let mut cells = Vec::with_capacity(values.len());
    for (run, ends) in starts.windows(2).enumerate() {
        for idx in (ends[0]..ends[1]).filter(|&idx| !values[idx].is_nan()) {
            let (row, column) = oriented(run, indices[idx]);
            cells.push((row as u32, column as u32, values[idx]));
        }
    }
    cells.sort_unstable_by_key(|&(row, column, _)| (row, column));
    let mut row_starts = vec![0; n_rows + 1];
    cells.iter().for_each(|&(row, ..)| row_starts[row as usize + 1] += 1);
    (0..n_rows).for_each(|row| row_starts[row + 1] += row_starts[row]);
    let (columns, values): (Vec<u32>, Vec<f32>) =
        cells.into_iter().map(|(_, column, x)| (column, x)).unzip();
    Dataset::new(SparseMatrix::new(n_columns, row_starts, columns, values)?)
}

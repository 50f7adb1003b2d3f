//! The column sums of coordinate descent on a GPU, in 32-bit floats.
//!
//! The values that are not zero stay on the device, by column within pages of rows. A step is one
//! submission: the last step's shift of the gradients, and then the next column's sums.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::data::{AlignedFeatures, Selection};
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::plugin::{ColumnSums, Round};
use hedgerow_core::{Context, Dataset, Error, Result};
use hedgerow_support::offsets;
use hedgerow_support::threads::{BLOCK_ROWS, blocks, par_blocks};
use rayon::prelude::*;

use crate::batch::Batch;
use crate::buffer::Buffer;
use crate::error::GpuError;
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::transfer::{Target, Transfer};
use crate::trees::{Limits, split_rows};

/// The number of values that one workgroup sums, and that one workgroup shifts.
const SUM_VALUES: usize = 4096;
const SHIFT_VALUES: usize = 256;
/// The most columns to sum in one submission, which bounds the size of its argument tables.
const BATCH_COLUMNS: usize = 1 << 16;

/// Mirrors the struct of the same name in `column_sums.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Value {
    row: u32,
    x: f32,
}

pub(crate) struct DeviceColumns {
    transfer: Transfer,
    pages: Vec<Page>,
    run_sums: Buffer,
    pending_shift: Option<(usize, f32)>,
}

struct Page {
    rows: Range<usize>,
    /// Where each column starts among the values, and where the last one ends.
    starts: Vec<usize>,
    values: wgpu::Buffer,
    gradients: wgpu::Buffer,
}

impl DeviceColumns {
    pub(crate) fn new(data: &Dataset<'_>, gpu: Arc<Gpu>, limits: Limits) -> Result<Self> {
        let (features, n_features) = (AlignedFeatures::as_is(data), data.n_features());
        let selection = features.select(&(0..n_features as u32).collect::<Vec<_>>());
        let row_starts = row_starts(&selection, data.n_rows());
        let bytes_of = |rows: Range<usize>| {
            (row_starts[rows.end] - row_starts[rows.start]) * size_of::<Value>()
                + rows.len() * size_of::<GradientPair>()
        };
        if bytes_of(0..data.n_rows()) > limits.memory {
            return Err(GpuError::OutOfMemory.into());
        }
        let too_long = || Error::data("one row is larger than a GPU page");
        let runs =
            split_rows(data.n_rows(), |rows| bytes_of(rows) <= limits.page).ok_or_else(too_long)?;

        let mut transfer = Transfer::new(gpu);
        let load = |rows: Range<usize>| {
            let (starts, own) = by_column(&selection, rows.clone(), n_features);
            if let Some(idx) = own.iter().position(|value| value.x.is_infinite()) {
                let feature = data
                    .schema()
                    .describe_feature(starts.partition_point(|&start| start <= idx) - 1);
                return Err(Error::data(format!(
                    "{feature} has an infinite value, which a linear model cannot use"
                )));
            }
            let values = Buffer::default().sized(&transfer.gpu, size_of_val(&own[..]))?;
            transfer.upload_slice(&values, 0, &own)?;
            let gradients =
                Buffer::default().sized(&transfer.gpu, rows.len() * size_of::<GradientPair>())?;
            Ok(Page { rows, starts, values, gradients })
        };
        let pages = runs.into_iter().map(load).collect::<Result<_>>()?;
        Ok(Self { transfer, pages, run_sums: Buffer::default(), pending_shift: None })
    }

    /// Adds this worker's sums for the columns from `first_column` on.
    fn add_sums(&mut self, first_column: usize, sums: &mut [[f64; 2]]) -> Result<()> {
        // Each page's runs of values, and for every run, which of the sums it belongs to.
        let (mut runs, mut owners) = (vec![Vec::new(); self.pages.len()], Vec::new());
        for (page, runs) in self.pages.iter().zip(&mut runs) {
            for (owner, ends) in page.starts[first_column..].windows(2).take(sums.len()).enumerate()
            {
                for run in blocks(ends[1] - ends[0], SUM_VALUES) {
                    runs.push([run.start, run.end].map(|offset| (ends[0] + offset) as u32));
                    owners.push(owner);
                }
            }
        }
        if owners.is_empty() && self.pending_shift.is_none() {
            return Ok(());
        }
        let run_sums =
            self.run_sums.with_room(&self.transfer.gpu, owners.len() * size_of::<[f32; 2]>())?;
        let (mut batch, shift, mut n_runs) =
            (Batch::new(&self.transfer.gpu), self.pending_shift.take(), 0);
        for (page, runs) in self.pages.iter().zip(runs) {
            let (values, gradients) = (&page.values, &page.gradients);
            if let Some((column, step)) = shift {
                let (start, end) = (page.starts[column], page.starts[column + 1]);
                let header = batch.table(&[start as u32, end as u32, step.to_bits()]);
                let n_workgroups = (end - start).div_ceil(SHIFT_VALUES);
                batch.dispatch(
                    Kernel::ColumnShift,
                    n_workgroups,
                    [header, values.into(), gradients.into()],
                );
            }
            let header = batch.table(&[runs.len() as u32, n_runs]);
            let arguments =
                [header, batch.table(&runs), values.into(), gradients.into(), (&run_sums).into()];
            batch.dispatch(Kernel::ColumnSums, runs.len(), arguments);
            n_runs += runs.len() as u32;
        }
        let answers = self.transfer.read_float_pairs(batch, &run_sums, owners.len())?;
        for (owner, [g, h]) in owners.into_iter().zip(answers) {
            sums[owner] = [sums[owner][0] + f64::from(g), sums[owner][1] + f64::from(h)];
        }
        Ok(())
    }
}

impl ColumnSums for DeviceColumns {
    fn load(&mut self, round: &Round<'_>, output_idx: usize) -> Result<()> {
        let pairs = round.gradients.plane(output_idx);
        let weighted = |row: usize| match (pairs[row], round.weights.map_or(1.0, |all| all[row])) {
            (pair, _) if pair.h < 0.0 => GradientPair::default(),
            (pair, weight) => GradientPair { g: pair.g * weight, h: pair.h * weight },
        };
        self.pending_shift = None;
        for Page { rows, gradients, .. } in &self.pages {
            self.transfer.upload(
                Target::items(gradients, rows.len()),
                |block, out: &mut [GradientPair]| {
                    out.iter_mut()
                        .zip(block)
                        .for_each(|(out, offset)| *out = weighted(rows.start + offset));
                },
            )?;
        }
        Ok(())
    }

    fn sums(
        &mut self,
        columns: Range<usize>,
        context: &Context,
        sums: &mut [[f64; 2]],
    ) -> Result<()> {
        sums.fill([0.0; 2]);
        for (first_column, sums) in
            columns.step_by(BATCH_COLUMNS).zip(sums.chunks_mut(BATCH_COLUMNS))
        {
            self.add_sums(first_column, sums)?;
        }
        if context.collective().n_workers() > 1 {
            let shares = context
                .exchange(sums.iter().map(|pair| pair.map(|sum| sum as f32)).collect::<Vec<_>>())?
                .concat();
            let n_columns = sums.len();
            for (idx, sums) in sums.iter_mut().enumerate() {
                let shares = || shares.iter().skip(idx).step_by(n_columns);
                *sums = [0, 1].map(|side| shares().map(|share| f64::from(share[side])).sum());
            }
        }
        if !sums.as_flattened().iter().all(|sum| sum.is_finite()) {
            return Err(Error::data("a column's sums do not fit in the GPU's 32-bit floats"));
        }
        Ok(())
    }

    fn shift(&mut self, column: usize, step: f32) {
        self.pending_shift = Some((column, step));
    }
}

/// Where each row's values start, and then their total count. Each row has one extra value for the
/// bias.
fn row_starts(features: &Selection<'_>, n_rows: usize) -> Vec<usize> {
    let lengths_in = |rows: Range<usize>| {
        let mut lengths = Vec::with_capacity(rows.len());
        features.reader().for_each_row(rows, |_, entries| {
            lengths.push(1 + entries.iter().filter(|&&(_, x)| x != 0.0).count());
        });
        lengths
    };
    offsets::starts(par_blocks(n_rows, BLOCK_ROWS).flat_map_iter(lengths_in).collect::<Vec<_>>())
}

/// Where each column of some rows starts, and their values. The last column is the bias's.
fn by_column(
    features: &Selection<'_>,
    rows: Range<usize>,
    n_features: usize,
) -> (Vec<usize>, Vec<Value>) {
    let mut reader = features.reader();
    let mut for_each_value = |visit: &mut dyn FnMut(usize, Value)| {
        reader.for_each_row(rows.clone(), |row, entries| {
            for &(column, x) in
                entries.iter().filter(|&&(_, x)| x != 0.0).chain(&[(n_features, 1.0)])
            {
                visit(column, Value { row: (row - rows.start) as u32, x });
            }
        });
    };
    let mut counts = vec![0; n_features + 1];
    for_each_value(&mut |column, _| counts[column] += 1);
    let starts = offsets::starts(counts);
    let (mut values, mut next) = (vec![Value::zeroed(); starts[n_features + 1]], starts.clone());
    for_each_value(&mut |column, value| {
        values[next[column]] = value;
        next[column] += 1;
    });
    (starts, values)
}

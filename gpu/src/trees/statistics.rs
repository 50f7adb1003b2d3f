//! Examines and rounds one tree's gradients on the device, as `FixedGradients` does on the host.

use bytemuck::{Pod, Zeroable};
use hedgerow_core::gradients::{
    CoarseCounts, Extremes, FixedGradients, GradientStats, MagnitudeSums, Sums,
};
use hedgerow_core::math::libm;
use hedgerow_core::plugin::RowSample;

use super::margins::LastCount;
use super::paging::Paging;
use super::workspace::Workspace;
use crate::batch::{Batch, words};
use crate::error::Result;
use crate::kernel::{Kernel, THREADS};

/// The rows of a workgroup, as in `weighted_rows.wgsl`.
const BLOCK_ROWS: usize = 16 * THREADS;

/// Mirrors the struct of the same name in `weighted_rows.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    first_row: u64,
    key: u64,
    limit: u64,
    setting: [u32; 2],
    has_setting: u32,
    rows: [u32; 2],
    has_weights: u32,
    is_sampled: u32,
    padding: u32,
}

/// The kernels' `stats`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Stats {
    largest: [f32; 2],
    has_negative_hessian: u32,
    padding: u32,
    root: Sums,
    counts: [i64; 3],
    coarse_hessian: i64,
    magnitudes: [i64; 2],
}

/// The gradients of one output, under the rows' weights and a sample.
#[derive(Clone, Copy, Default)]
pub(super) struct WeightedRows {
    pub(super) output_idx: usize,
    pub(super) sample: Option<RowSample>,
    pub(super) has_weights: bool,
}

impl WeightedRows {
    /// The statistics, and the sums of the narrow gradients, which are left in the pages' slots.
    pub(super) fn examine(
        self,
        paging: &Paging,
        workspace: &mut Workspace,
    ) -> Result<(GradientStats, Sums)> {
        let stats = self.run(&[Kernel::Extremes, Kernel::RoundNarrow], None, paging, workspace)?;
        let Stats {
            largest,
            counts: [n_rows, n_coarse, n_coarse_hessians],
            coarse_hessian,
            magnitudes,
            ..
        } = stats;
        let gathered = GradientStats {
            extremes: Extremes { largest, has_negative_hessian: stats.has_negative_hessian != 0 },
            counts: CoarseCounts { n_rows, n_coarse, n_coarse_hessians },
            sums: MagnitudeSums { coarse_hessian, magnitudes },
        };
        Ok((gathered, stats.root))
    }

    /// The number of rows that are coarse at these `steps`. The narrow gradients are overwritten.
    pub(super) fn count_coarse(
        self,
        steps: [f64; 2],
        paging: &Paging,
        workspace: &mut Workspace,
    ) -> Result<i64> {
        let least_fine =
            steps.map(|step| ((step * FixedGradients::COARSE_STEPS as f64) as f32).to_bits());
        Ok(self.run(&[Kernel::RoundNarrow], Some(least_fine), paging, workspace)?.counts[1])
    }

    /// Leaves wide gradients of these `steps` in the pages' slots, and returns their sums.
    pub(super) fn round_wide(
        self,
        steps: [f64; 2],
        paging: &Paging,
        workspace: &mut Workspace,
    ) -> Result<Sums> {
        let exponents = steps.map(|step| libm::ilogb(step) as u32);
        Ok(self.run(&[Kernel::RoundWide], Some(exponents), paging, workspace)?.root)
    }

    /// Runs each of `kernels` on all pages before the next, in one submission.
    fn run(
        self,
        kernels: &[Kernel],
        setting: Option<[u32; 2]>,
        paging: &Paging,
        workspace: &mut Workspace,
    ) -> Result<Stats> {
        let mut batch = Batch::new(&workspace.transfer.gpu);
        let count =
            LastCount::fetch(&mut batch, workspace, paging.pages.last().map_or(0, |rows| rows.end));
        let Workspace { transfer, slots, buffers, .. } = workspace;
        let (gpu, stats_bytes) = (&transfer.gpu, 0..size_of::<Stats>());
        let stats = buffers.stats.sized(gpu, stats_bytes.end)?;
        batch.clear(&stats, stats_bytes.clone());
        for kernel in kernels {
            for (slot, rows) in slots.iter_mut().zip(&paging.pages) {
                let header = Header {
                    first_row: self.sample.map_or(0, |_| rows.start as u64),
                    key: self.sample.map_or(0, |sample| sample.key.seed()),
                    limit: self.sample.map_or(0, |sample| sample.limit),
                    setting: setting.unwrap_or_default(),
                    has_setting: setting.is_some().into(),
                    rows: words([rows.len(), self.output_idx * rows.len()]),
                    has_weights: self.has_weights.into(),
                    is_sampled: self.sample.is_some().into(),
                    padding: 0,
                };
                let (pairs, weights) = (slot.pairs.made()?.into(), slot.weights.made()?.into());
                let mut arguments = vec![batch.table(&[header]), pairs, weights, (&stats).into()];
                let pair_bytes = if *kernel == Kernel::RoundWide { 16 } else { 8 };
                if *kernel != Kernel::Extremes {
                    arguments.push((&slot.gradients.sized(gpu, rows.len() * pair_bytes)?).into());
                }
                if *kernel == Kernel::RoundNarrow {
                    let mark_bytes = rows.len().div_ceil(32) * size_of::<u32>();
                    let coarse_rows = slot.coarse_rows.sized(gpu, mark_bytes)?;
                    batch.clear(&coarse_rows, 0..mark_bytes);
                    arguments.push((&coarse_rows).into());
                }
                batch.dispatch(kernel.clone(), rows.len().div_ceil(BLOCK_ROWS), arguments);
            }
        }
        let place = batch.fetch(&stats, stats_bytes);
        transfer.run(batch, |readback| {
            count.check(readback).map(|()| bytemuck::pod_read_unaligned(&readback[place]))
        })
    }
}

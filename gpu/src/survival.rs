//! The row-wise survival metrics on a GPU, in 32-bit floats.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use hedgerow_core::survival::{AftLikelihood, Distribution, SurvivalJob, SurvivalScore};
use hedgerow_core::{Error, Result};
use hedgerow_support::threads::blocks;

use crate::batch::Batch;
use crate::buffer::Buffer;
use crate::gpu::Gpu;
use crate::kernel::Kernel;
use crate::transfer::{Target, Transfer};
use crate::trees::Limits;

/// The rows that a workgroup takes.
const BLOCK_ROWS: usize = 4096;
/// Stands for an infinite bound. It exceeds the kernel's `OPEN`, and can be subtracted without
/// overflow.
const FAR: f64 = 1e32;

/// Mirrors the struct of the same name in `survival.wgsl`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    margin: f32,
    logs: [f32; 2],
    width: f32,
    weight: f32,
}

pub(crate) struct SurvivalScorer {
    transfer: Transfer,
    rows: Buffer,
    sums: Buffer,
}

impl SurvivalScorer {
    pub(crate) fn new(gpu: Arc<Gpu>) -> Self {
        Self { transfer: Transfer::new(gpu), rows: Buffer::default(), sums: Buffer::default() }
    }

    pub(crate) fn gpu(&self) -> &Gpu {
        &self.transfer.gpu
    }

    pub(crate) fn sums(&mut self, job: &SurvivalJob<'_>, limits: Limits) -> Result<[f64; 2]> {
        let bounds = AftLikelihood::bounds(job.targets)?;
        let row = |idx: usize| {
            let [low, high] = bounds[idx].logs().map(|log| log.clamp(-FAR, FAR));
            Row {
                margin: job.margins[idx].clamp(-FAR as f32, FAR as f32),
                logs: [low as f32, high as f32],
                width: (high - low) as f32,
                weight: job.targets.weight(idx) as f32,
            }
        };
        let (score, scale) = kernel_header(job.score)?;
        let page_rows = (limits.page.min(limits.memory) / size_of::<Row>()).max(1);
        let mut totals = [0.0; 2];
        for page in blocks(bounds.len(), page_rows) {
            let n_blocks = page.len().div_ceil(BLOCK_ROWS);
            let sums_bytes = n_blocks * size_of::<[f32; 2]>();
            let rows = self.rows.sized(&self.transfer.gpu, page.len() * size_of::<Row>())?;
            let sums = self.sums.sized(&self.transfer.gpu, sums_bytes)?;
            self.transfer.upload(Target::items(&rows, page.len()), |block, out: &mut [Row]| {
                out.iter_mut().zip(block).for_each(|(out, offset)| *out = row(page.start + offset));
            })?;
            let mut batch = Batch::new(&self.transfer.gpu);
            let header = batch.table(&[page.len() as u32, score, scale.to_bits()]);
            batch.dispatch(Kernel::Survival, n_blocks, [header, (&rows).into(), (&sums).into()]);
            for [score, weight] in self.transfer.read_float_pairs(batch, &sums, n_blocks)? {
                totals = [totals[0] + f64::from(score), totals[1] + f64::from(weight)];
            }
        }
        if !totals.iter().all(|total| total.is_finite()) {
            return Err(Error::data("the metric's sums do not fit in the GPU's 32-bit floats"));
        }
        Ok(totals)
    }
}

/// The `score` and `scale` fields of the kernel's header.
fn kernel_header(score: SurvivalScore) -> Result<(u32, f32)> {
    let unknown = || Error::other(format!("the GPU has no kernel for {score:?}"));
    match score {
        SurvivalScore::Loss(model) => {
            let known = [Distribution::Normal, Distribution::Logistic, Distribution::Extreme];
            let code = known.iter().position(|&own| own == model.distribution());
            Ok((code.ok_or_else(unknown)? as u32, model.scale() as f32))
        }
        SurvivalScore::IsWithin => Ok((3, 1.0)),
        _ => Err(unknown()),
    }
}

//! Rounds gradients to integers as they are uploaded.

use std::ops::Range;

use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_support::threads::{BLOCK_ROWS, blocks, par_blocks};
use rayon::prelude::*;

use crate::error::Result;
use crate::transfer::{Target, Transfer};

type Narrow = [i32; 2];

/// The gradients of each output of one tree, all sent at the same width.
#[derive(Clone, Copy)]
pub(super) struct Gradients<'a> {
    /// Empty if the device has computed them.
    outputs: &'a [FixedGradients<'a>],
    pub(super) is_narrow: bool,
}

impl<'a> Gradients<'a> {
    pub(super) fn new(outputs: &'a [FixedGradients<'a>]) -> Self {
        Self { outputs, is_narrow: outputs.iter().all(|output| output.is_narrow()) }
    }

    /// The gradients of one output, which are in the pages' slots already.
    pub(super) fn on_device(is_narrow: bool) -> Self {
        Self { outputs: &[], is_narrow }
    }

    pub(super) fn are_on_device(&self) -> bool {
        self.outputs.is_empty()
    }

    pub(super) fn n_outputs(&self) -> usize {
        self.outputs.len().max(1)
    }

    /// The size of some rows' gradients for all outputs.
    pub(super) fn n_bytes(&self, n_rows: usize) -> usize {
        let pair_bytes = if self.is_narrow { size_of::<Narrow>() } else { size_of::<Sums>() };
        self.n_outputs() * n_rows * pair_bytes
    }

    /// Sends some rows' gradients for each output in turn, and returns each output's sums.
    pub(super) fn upload(
        &self,
        rows: Range<usize>,
        buffer: &wgpu::Buffer,
        transfer: &mut Transfer,
    ) -> Result<Vec<Sums>> {
        let output_bytes = self.n_bytes(rows.len()) / self.n_outputs();
        let send = |(output_idx, output): (usize, &FixedGradients<'_>)| {
            let target = Target::items(buffer, rows.len()).at(output_idx * output_bytes);
            let shifted = |block: Range<usize>| rows.start + block.start..rows.start + block.end;
            let sums = match self.is_narrow {
                true => transfer.upload_and_summarise(target, |block, out: &mut [Narrow]| {
                    round(output, shifted(block), |offset, pairs| {
                        for (out, pair) in out[offset..].iter_mut().zip(pairs) {
                            *out = [pair.g as i32, pair.h as i32];
                        }
                    })
                }),
                false => transfer.upload_and_summarise(target, |block, out: &mut [Sums]| {
                    output.round_into(rows.start + block.start, out);
                    out.iter().copied().sum()
                }),
            };
            Ok(sums?.into_iter().sum())
        };
        self.outputs.iter().enumerate().map(send).collect()
    }

    /// Each output's sums over some rows.
    pub(super) fn sums(&self, rows: Range<usize>) -> Vec<Sums> {
        let sum = |output| {
            let of_block = |block: Range<usize>| {
                round(output, rows.start + block.start..rows.start + block.end, |_, _| {})
            };
            par_blocks(rows.len(), BLOCK_ROWS).map(of_block).sum::<Sums>()
        };
        self.outputs.iter().map(sum).collect()
    }
}

/// Calls `visit(offset, gradients)` on each small block of rounded gradients, and returns their
/// sum.
fn round(
    gradients: &FixedGradients<'_>,
    rows: Range<usize>,
    mut visit: impl FnMut(usize, &[Sums]),
) -> Sums {
    let mut pairs = [Sums::default(); 512];
    let of_block = |block: Range<usize>| {
        let pairs = &mut pairs[..block.len()];
        gradients.round_into(rows.start + block.start, pairs);
        visit(block.start, pairs);
        pairs.iter().copied().sum::<Sums>()
    };
    blocks(rows.len(), 512).map(of_block).sum()
}

//! Keeps the rows' margins, labels and weights on the device, and computes each round's gradients there.

use std::ops::Range;

use hedgerow_core::Planes;
use hedgerow_core::formula::Formula;

use super::paging::Paging;
use super::pass::check_reached;
use super::workspace::{Slot, Workspace};
use crate::batch::{Batch, words};
use crate::buffer::Buffer;
use crate::error::{GpuError, Result};
use crate::formula;
use crate::kernel::{Kernel, MAX_ITERATIONS, THREADS};

/// What the device holds for each row.
#[derive(Clone, Copy, Default)]
pub(super) struct KeptRows {
    pub(super) n_outputs: usize,
    pub(super) n_labels: usize,
    pub(super) has_weights: bool,
}

impl KeptRows {
    /// A margin and a pair for each output, the labels, the weight, and a mark if it is coarse.
    pub(super) fn row_bytes(self) -> usize {
        4 * (3 * self.n_outputs + self.n_labels + usize::from(self.has_weights)) + 1
    }

    pub(super) fn upload(
        self,
        [margins, labels]: [&Planes<f32>; 2],
        weights: Option<&[f32]>,
        paging: &Paging,
        Workspace { transfer, slots, .. }: &mut Workspace,
    ) -> Result<()> {
        for (slot, rows) in slots.iter_mut().zip(&paging.pages) {
            let mut upload = |buffer: &mut Buffer, planes: Vec<&[f32]>| {
                let plane_bytes = rows.len() * size_of::<f32>();
                let buffer = buffer.sized(&transfer.gpu, planes.len() * plane_bytes)?;
                planes.iter().enumerate().try_for_each(|(idx, plane)| {
                    transfer.upload_slice(&buffer, idx * plane_bytes, &plane[rows.clone()])
                })
            };
            upload(&mut slot.margins, (0..self.n_outputs).map(|idx| margins.plane(idx)).collect())?;
            upload(&mut slot.labels, (0..self.n_labels).map(|idx| labels.plane(idx)).collect())?;
            upload(&mut slot.weights, weights.into_iter().collect())?;
            slot.pairs.sized(&transfer.gpu, self.n_outputs * rows.len() * size_of::<[f32; 2]>())?;
        }
        Ok(())
    }

    pub(super) fn compute_gradients(
        self,
        formula: &Formula,
        paging: &Paging,
        Workspace { transfer, slots, .. }: &mut Workspace,
    ) -> Result<()> {
        if formula::n_loops(formula) * self.n_outputs > MAX_ITERATIONS {
            return Err(GpuError::Unsupported("a row has too many outputs".to_owned()));
        }
        let (kernel, constants) =
            (Kernel::Gradients(formula::print(formula).into()), formula::constants(formula));
        let mut batch = Batch::new(&transfer.gpu);
        for (Slot { margins, labels, pairs, .. }, rows) in slots.iter().zip(&paging.pages) {
            let label_stride = if self.n_labels == 1 { 0 } else { rows.len() };
            let arguments = [
                batch.table(&words([rows.len(), self.n_outputs, label_stride])),
                batch.table(&constants),
                margins.made()?.into(),
                labels.made()?.into(),
                pairs.made()?.into(),
            ];
            batch.dispatch(kernel.clone(), rows.len().div_ceil(THREADS), arguments);
        }
        transfer.send(batch)
    }

    pub(super) fn read(
        self,
        margins: &mut Planes<f32>,
        paging: &Paging,
        workspace: &mut Workspace,
    ) -> Result<()> {
        let n_rows = margins.n_rows();
        for (page_idx, rows) in paging.pages.iter().enumerate() {
            let (mut batch, plane_bytes) =
                (Batch::new(&workspace.transfer.gpu), rows.len() * size_of::<f32>());
            let count = LastCount::fetch(&mut batch, workspace, n_rows);
            let buffer = workspace.slots[page_idx].margins.made()?;
            let place = batch.fetch(&buffer, 0..self.n_outputs * plane_bytes);
            workspace.transfer.run(batch, |readback| {
                for (output_idx, bytes) in readback[place].chunks(plane_bytes).enumerate() {
                    let own = &mut margins.plane_mut(output_idx)[rows.clone()];
                    bytemuck::cast_slice_mut(own).copy_from_slice(bytes);
                }
                count.check(readback)
            })?;
        }
        Ok(())
    }
}

/// The count of the rows that the last tree was added to, which nothing waited for at the time.
pub(super) struct LastCount(Option<(Range<usize>, usize)>);

impl LastCount {
    pub(super) fn fetch(batch: &mut Batch, workspace: &mut Workspace, n_rows: usize) -> Self {
        let is_due = std::mem::take(&mut workspace.has_unread_count);
        let buffer = workspace.buffers.n_reached.get().filter(|_| is_due);
        Self(buffer.map(|buffer| (batch.fetch(&buffer, 0..size_of::<u32>()), n_rows)))
    }

    pub(super) fn check(self, readback: &[u8]) -> Result<()> {
        self.0.map_or(Ok(()), |(place, n_rows)| check_reached(&readback[place], n_rows))
    }
}

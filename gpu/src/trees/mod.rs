//! Trees on the device.
//!
//! The rows are cut into pages, which sit in the slots of a workspace. A partition is at first only
//! recorded. It runs when histograms are next asked for, in the same submission.
//!
//! | Module | Its job |
//! |---|---|
//! | `layout`, `packing`, `compact`, `rule` | The bins and the splits, in the kernels' form |
//! | `paging`, `workspace`, `pool`, `bins` | What is on the device, and where |
//! | `gradients` | Sends the host's gradients |
//! | `margins`, `statistics` | Keep the margins, and compute and round the gradients on the device |
//! | `tree`, `split_log`, `rows` | One tree, for the host and for the grower |
//! | `pass` | Partitions, histograms, shortlists and leaves |

mod bins;
mod compact;
mod gradients;
mod layout;
mod margins;
mod packing;
mod paging;
mod pass;
mod pool;
mod rows;
mod rule;
mod split_log;
mod statistics;
#[cfg(test)]
mod tests;
mod tree;
mod workspace;

use std::sync::{Arc, Mutex};

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::formula::Formula;
use hedgerow_core::gradients::{FixedGradients, FixedPoint, GradientStats, Sums};
use hedgerow_core::plugin::{DeviceMargins, LoadedBins, NodeRows, RowSample, Schedule};
use hedgerow_core::{Context, Planes, Result};
use hedgerow_support::threads::lock;

use crate::error;
use bins::DeviceBins;
use gradients::Gradients;
use margins::KeptRows;
pub(crate) use packing::Tuning;
pub(crate) use paging::{Limits, split_rows};
use paging::{Paging, RowBytes};
use rows::DeviceRows;
use statistics::WeightedRows;
use tree::GrowingTree;
pub(crate) use workspace::Workspace;

/// One dataset on the device: its bins, and perhaps its margins.
pub(crate) struct DeviceData {
    bins: DeviceBins,
    kept: KeptRows,
    /// The rows that were last examined, and the sums of their narrow gradients.
    examined: (WeightedRows, Sums),
}

impl DeviceData {
    /// No other data may be using the `workspace`.
    pub(crate) fn new(
        bins: Arc<BinMatrix>,
        workspace: Arc<Mutex<Workspace>>,
        limits: Limits,
        tuning: Tuning,
        context: &Context,
    ) -> Self {
        let bins = DeviceBins::new(bins, workspace, limits, tuning, context);
        Self { bins, kept: KeptRows::default(), examined: Default::default() }
    }

    fn on_pages<T>(
        &mut self,
        work: impl FnOnce(&Paging, &mut Workspace) -> error::Result<T>,
    ) -> Result<T> {
        let outcome = work(&self.bins.paging, &mut lock(&self.bins.workspace));
        Ok(self.bins.note(outcome)?)
    }

    fn new_tree<'a>(&self, gradients: Gradients<'a>) -> GrowingTree<'a> {
        GrowingTree::new(
            gradients,
            self.bins.columns.clone(),
            &self.bins.packing,
            &self.bins.paging,
        )
    }
}

impl LoadedBins for DeviceData {
    fn select_columns(&mut self, columns: &[u32]) -> Result<()> {
        columns.clone_into(&mut self.bins.columns);
        Ok(())
    }

    fn schedule(&self) -> Schedule {
        let packing = &self.bins.packing;
        let mut schedule = Schedule::by_level(packing.bins.columns().len());
        let histogram_bytes = packing.bins.n_cells().max(1) * size_of::<Sums>();
        schedule.batch_nodes = (paging::POOL_BYTES / histogram_bytes).clamp(1, paging::POOL_SLOTS);
        // A shortlist has both children's categorical cells, where a histogram is read for one.
        schedule.makes_shortlists = packing.tuning.list_splits > 0
            && 2 * packing.n_categorical_cells < packing.bins.n_cells();
        schedule
    }

    fn start_tree<'a>(
        &'a mut self,
        gradients: &'a [FixedGradients<'a>],
    ) -> Result<Box<dyn NodeRows + 'a>> {
        if self.bins.paging.row_bytes.n_outputs < gradients.len() {
            self.bins.repage(gradients.len())?;
        }
        let mut tree = self.new_tree(Gradients::new(gradients));
        let root_sums = self.bins.run_pass(&mut tree, |pass| pass.start())?;
        Ok(Box::new(DeviceRows::new(&mut self.bins, tree, root_sums, None)))
    }

    fn device_margins(&mut self) -> Option<&mut dyn DeviceMargins> {
        Some(self)
    }
}

impl DeviceMargins for DeviceData {
    fn load(
        &mut self,
        margins: &Planes<f32>,
        labels: &Planes<f32>,
        weights: Option<&[f32]>,
    ) -> Result<bool> {
        let (n_outputs, n_labels) = (margins.n_outputs(), labels.n_outputs());
        if ![1, n_outputs].contains(&n_labels) {
            return Ok(false);
        }
        let kept = KeptRows { n_outputs, n_labels, has_weights: weights.is_some() };
        let row_bytes = RowBytes { n_outputs: 1, for_margins: kept.row_bytes() };
        if self.bins.paging.row_bytes != row_bytes {
            match Paging::new(&self.bins.packing, row_bytes, self.bins.limits) {
                Ok(paging) if !paging.is_streamed() => self.bins.set_paging(paging),
                _ => return Ok(false),
            }
        }
        self.kept = kept;
        self.on_pages(|paging, workspace| {
            kept.upload([margins, labels], weights, paging, workspace)
        })?;
        Ok(true)
    }

    fn compute_gradients(&mut self, formula: &Formula) -> Result<()> {
        let kept = self.kept;
        self.on_pages(|paging, workspace| kept.compute_gradients(formula, paging, workspace))
    }

    fn examine(&mut self, output_idx: usize, sample: Option<RowSample>) -> Result<GradientStats> {
        let rows = WeightedRows { output_idx, sample, has_weights: self.kept.has_weights };
        let (stats, narrow_sums) =
            self.on_pages(|paging, workspace| rows.examine(paging, workspace))?;
        self.examined = (rows, narrow_sums);
        Ok(stats)
    }

    fn count_coarse(&mut self, steps: [f64; 2]) -> Result<i64> {
        let (rows, _) = self.examined;
        self.on_pages(|paging, workspace| rows.count_coarse(steps, paging, workspace))
    }

    fn start_tree<'a>(&'a mut self, format: &FixedPoint) -> Result<Box<dyn NodeRows + 'a>> {
        let (rows, narrow_sums) = self.examined;
        let root_sums = self.on_pages(|paging, workspace| {
            workspace.start_tree(true);
            match format.is_narrow() {
                true => Ok(narrow_sums),
                false => rows.round_wide(format.steps(), paging, workspace),
            }
        })?;
        let tree = self.new_tree(Gradients::on_device(format.is_narrow()));
        Ok(Box::new(DeviceRows::new(&mut self.bins, tree, vec![root_sums], Some(rows.output_idx))))
    }

    fn read(&mut self, margins: &mut Planes<f32>) -> Result<()> {
        let kept = self.kept;
        self.on_pages(|paging, workspace| kept.read(margins, paging, workspace))
    }
}

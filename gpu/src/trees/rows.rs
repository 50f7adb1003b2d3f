//! The grower's view of one tree on the device.

use std::ops::Range;
use std::sync::Mutex;

use hedgerow_core::Result;
use hedgerow_core::gradients::Sums;
use hedgerow_core::plugin::{BinSplit, NodeRows, Route, ScoreRule, ScreenedNode, Shortlist};
use hedgerow_support::threads::{BLOCK_ROWS, lock};
use rayon::prelude::*;

use super::bins::DeviceBins;
use super::pass::{PagePass, leaf_values};
use super::tree::GrowingTree;
use crate::error;

pub(super) struct DeviceRows<'a> {
    state: Mutex<(&'a mut DeviceBins, GrowingTree<'a>)>,
    root_sums: Vec<Sums>,
    /// The tree's output, if the device keeps the margins.
    output_on_device: Option<usize>,
}

impl<'a> DeviceRows<'a> {
    pub(super) fn new(
        bins: &'a mut DeviceBins,
        tree: GrowingTree<'a>,
        root_sums: Vec<Sums>,
        output_on_device: Option<usize>,
    ) -> Self {
        Self { state: Mutex::new((bins, tree)), root_sums, output_on_device }
    }

    fn run_pass<T>(&self, work: impl FnMut(PagePass<'_, 'a>) -> error::Result<T>) -> Result<T> {
        let (bins, tree) = &mut *lock(&self.state);
        Ok(bins.run_pass(tree, work)?)
    }
}

impl NodeRows for DeviceRows<'_> {
    fn root_sums(&self) -> &[Sums] {
        &self.root_sums
    }

    fn partition(&self, splits: &[&BinSplit]) -> Result<()> {
        let (_, tree) = &mut *lock(&self.state);
        splits.iter().for_each(|split| tree.split_log.push(split));
        Ok(())
    }

    fn histograms(&self, _: Range<usize>, nodes: &mut [(usize, &mut [Sums])]) -> Result<()> {
        self.run_pass(|pass| pass.histograms(nodes))
    }

    fn shortlists(
        &self,
        rule: &ScoreRule,
        nodes: &[ScreenedNode<'_>],
    ) -> Result<Option<Vec<Shortlist>>> {
        self.run_pass(|pass| pass.shortlists(rule, nodes))
    }

    fn count_coarse(&self, routes: &[Route<'_>]) -> Result<Vec<i64>> {
        self.run_pass(|pass| pass.count_coarse(routes))
    }

    fn add_leaves(self: Box<Self>, routes: &[Route<'_>], margins: &mut [f32]) -> Result<()> {
        if let Some(output_idx) = self.output_on_device {
            return self.run_pass(|pass| pass.add_leaves(routes, output_idx));
        }
        self.run_pass(|pass| pass.find_leaves(routes))?;
        let (bins, _) = &*lock(&self.state);
        let leaves = &lock(&bins.workspace).leaves;
        for (output_idx, margins) in margins.chunks_mut(leaves.len().max(1)).enumerate() {
            let values = leaf_values(routes, output_idx);
            let blocks = margins.par_chunks_mut(BLOCK_ROWS).zip(leaves.par_chunks(BLOCK_ROWS));
            blocks.for_each(|(margins, leaves)| {
                let rows = margins.iter_mut().zip(leaves);
                rows.for_each(|(margin, &leaf)| *margin += values[leaf as usize]);
            });
        }
        Ok(())
    }
}

//! The state that all steps of growing one tree share, and the layout of its histograms.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::data::Schema;
use hedgerow_core::gradients::FixedPoint;
use hedgerow_core::plugin::{NodeRows, Schedule, ScoreRule};
use hedgerow_core::{Context, Result};
use hedgerow_support::offsets::starts;

use super::node::{Child, Decision, HistogramPart};
use super::params::GrowerParams;
use super::pool::HistogramPool;
use crate::sampling::ColumnChoice;
use crate::split::{RandomThresholds, SplitEvaluator};

pub(super) struct Grower<'a> {
    pub(super) params: &'a GrowerParams,
    pub(super) schema: &'a Schema,
    pub(super) bins: &'a BinMatrix,
    pub(super) rows: &'a dyn NodeRows,
    pub(super) schedule: Schedule,
    /// Whether other workers expand the same batches, which must then come one after another.
    pub(super) is_distributed: bool,
    /// `formats` and `evaluators` have an item for each of the tree's outputs.
    pub(super) formats: Vec<FixedPoint>,
    pub(super) evaluators: Vec<SplitEvaluator<'a>>,
    /// Set if the backend screens this tree's splits.
    pub(super) score_rule: Option<ScoreRule>,
    pub(super) all_columns: &'a AllColumns,
    pub(super) columns: ColumnChoice<'a>,
    /// Under a row split, the first column that each worker searches, and then the end of the last.
    pub(super) share_starts: Vec<u32>,
    pub(super) rate: f32,
    pub(super) pool: &'a HistogramPool,
    pub(super) context: &'a Context,
    pub(super) n_nodes: AtomicUsize,
    /// Each node's split, once it is found.
    pub(super) decisions: Mutex<Vec<Option<Decision>>>,
}

impl Grower<'_> {
    pub(super) fn release(&self, parts: Vec<HistogramPart>) {
        parts.into_iter().for_each(|part| self.pool.put(part.cells));
    }

    /// Under `extra_trees`, the thresholds that a node tries.
    pub(super) fn random_thresholds(&self, child: &Child) -> Option<RandomThresholds> {
        let first_column = self.all_columns.own.start;
        let draw = || RandomThresholds { key: child.key.named("thresholds"), first_column };
        self.params.splits.extra_trees.then(draw)
    }

    /// Whether finding splits among so many rows and columns takes long enough to share out.
    pub(super) fn is_worth_sharing(&self, n_rows: usize, n_columns: usize) -> bool {
        /// Some ten microseconds of work.
        const TASK_VALUES: usize = 4096;
        n_rows.saturating_mul(n_columns * self.evaluators.len()) >= TASK_VALUES
    }

    /// The size of one group's part of a histogram.
    pub(super) fn n_cells(&self, group: &Range<usize>) -> usize {
        self.evaluators.len() * self.bins.cells(group.clone()).len()
    }

    /// Where some columns' cells for one output lie in their group's part of a histogram.
    #[inline(always)]
    pub(super) fn cells_in(
        &self,
        group: &Range<usize>,
        columns: Range<usize>,
        output: usize,
    ) -> Range<usize> {
        let (all, own) = (self.bins.cells(group.clone()), self.bins.cells(columns));
        let start = output * all.len() + own.start - all.start;
        start..start + own.len()
    }
}

/// The columns that a tree may split on. Under a column split, these are the columns of all
/// workers.
pub(super) struct AllColumns {
    /// Each column's feature, ascending.
    pub(super) features: Vec<u32>,
    /// The columns that this worker's bins hold.
    pub(super) own: Range<usize>,
}

impl AllColumns {
    /// Every worker must call this together.
    pub(super) fn new(bins: &BinMatrix, context: &Context) -> Result<Self> {
        let own = bins.columns().iter().map(|column| column.feature_idx());
        let Some(share) = context.column_share() else {
            return Ok(Self { own: 0..own.len(), features: own.collect() });
        };
        let (everyone, first_feature) = (context.everyone(), share.features().start as u32);
        let shares = everyone.exchange(own.map(|idx| first_feature + idx).collect::<Vec<_>>())?;
        let (starts, rank) = (starts(shares.iter().map(Vec::len)), everyone.collective().rank());
        Ok(Self { features: shares.concat(), own: starts[rank]..starts[rank + 1] })
    }

    /// Those of `columns` that this worker's bins hold, by their positions there.
    pub(super) fn own_among(&self, columns: &[u32]) -> Vec<u32> {
        let own = columns.iter().filter(|&&idx| self.own.contains(&(idx as usize)));
        own.map(|idx| idx - self.own.start as u32).collect()
    }
}

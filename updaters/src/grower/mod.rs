//! The tree grower of hist and approx, for every backend and any number of workers.
//!
//! *Expanding* a node moves its rows to its children and finds their best splits. That depends on
//! the node alone, so nodes are expanded in whatever order and batches suit the backend. The tree
//! is then *assembled* from the chosen splits in XGBoost's order, which gives the nodes XGBoost's
//! numbers and decides which of them fit under `max_leaves`.
//!
//! | Module | Its job |
//! |---|---|
//! | `dispatch` | Decides when, and on which thread, each node is expanded |
//! | `expand` | Has the backend partition a node and build its children's histograms |
//! | `search` | Subtracts histograms, and runs the search of [`crate::split`] on them |
//! | `select` | Picks each node's split from the best candidates |
//! | `assemble` | Puts the splits into a tree |
//! | `row_split`, `packing` | Sum histograms over workers that hold different rows |
//! | `column_split` | Tells workers that hold different columns where the rows go |
//! | `params`, `state`, `node`, `pool` | The data that these steps share |
//!
//! Several workers always expand the same nodes together, a level at a time.

mod assemble;
mod decide;
mod dispatch;
mod expand;
mod packing;
mod pool;
mod search;
mod shared_rows;
mod summed;
#[cfg(test)]
mod tests;

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, Sums};
use hedgerow_core::params::{ParamSet, ParamValue};
use hedgerow_core::plugin::{BinSplit, LoadedBins, NodeRows, Schedule, TreeJob};
use hedgerow_core::random::RandomKey;
use hedgerow_core::tree::Tree;
use hedgerow_core::{Context, Reduce, Result};

use crate::constraints::Constraints;
use crate::penalty::{Depth, Penalty};
use crate::sampling::{ColumnChoice, ColumnSampling};
use crate::split::{CategoryParams, Fits, Scorer};
use assemble::Assembly;
use decide::AllColumns;
use expand::Part;
pub(crate) use pool::CellPool;
use shared_rows::SharedRows;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
enum GrowPolicy {
    #[default]
    Depthwise,
    Lossguide,
}

/// The shape of the trees.
#[derive(Clone, Debug, ParamSet)]
pub(crate) struct GrowerParams {
    #[param(flatten)]
    pub(crate) penalty: Penalty,
    #[param(flatten)]
    depth: Depth,
    /// The most leaves in a tree; 0 means no limit.
    max_leaves: usize,
    /// Which leaf is split next: the shallowest (depthwise), or the one that gains most
    /// (lossguide).
    grow_policy: GrowPolicy,
    #[param(flatten)]
    sampling: ColumnSampling,
    #[param(flatten)]
    constraints: Constraints,
    #[param(flatten)]
    categories: CategoryParams,
    /// The most histograms kept for leaves that wait under `max_leaves`. Fewer save memory and
    /// cost time; the model does not depend on it.
    #[param(default = 65_536, min = 1)]
    max_cached_hist_node: usize,
}

/// The best split of a node, whether or not it ends up in the tree.
#[derive(Clone)]
struct Decision {
    /// The split. Its column index counts the columns of all workers.
    split: BinSplit,
    /// The split's threshold on the raw values, or `None` for a categorical split.
    threshold: Option<f32>,
    gain: f32,
    children: [Fits; 2],
}

/// A node that has a split and is yet to be expanded.
struct Open {
    decision: Decision,
    depth: usize,
    /// The node's random key, which depends on its path from the root.
    key: RandomKey,
    /// The features on that path, if there are interaction constraints.
    path: Vec<u32>,
    /// An upper bound on the node's rows over all workers.
    most_rows: i64,
    /// The node's histogram, with a part for each group of columns.
    parts: Vec<Part>,
}

impl Open {
    fn node(&self) -> usize {
        self.decision.split.node
    }
}

struct Grower<'a> {
    params: &'a GrowerParams,
    bins: &'a BinMatrix,
    rows: &'a dyn NodeRows,
    schedule: Schedule,
    /// Whether other workers expand the same batches, which must then come one after another.
    is_in_step: bool,
    /// `gradients` and `evaluators` have an item for each of the tree's outputs.
    gradients: &'a [FixedGradients<'a>],
    scorers: Vec<Scorer<'a>>,
    all_columns: &'a AllColumns,
    columns: ColumnChoice<'a>,
    rate: f32,
    pool: &'a CellPool,
    context: &'a Context,
    n_nodes: AtomicUsize,
    /// Each node's split, once it is found.
    decisions: Mutex<Vec<Option<Decision>>>,
}

/// Grows one tree from the `gradients` of each of its outputs, and adds it to `margins` if given.
pub(crate) fn grow(
    params: &GrowerParams,
    job: &TreeJob<'_>,
    bins: &BinMatrix,
    backend: &mut dyn LoadedBins,
    gradients: &[FixedGradients<'_>],
    pool: &CellPool,
    margins: Option<&mut [f32]>,
) -> Result<Tree> {
    let context = job.round.context;
    let (schedule, is_in_step) = (backend.schedule(), !context.everyone().is_solo());
    params.constraints.check(job.round.data.n_features())?;
    let all_columns = AllColumns::new(bins, context)?;
    let mut rows = backend.start_tree(gradients)?;
    if let Some(share) = context.column_share() {
        rows = Box::new(SharedRows::new(rows, bins, all_columns.own.clone(), share)?);
    }
    let mut totals = bytemuck::cast_slice::<Sums, i64>(rows.root_sums()).to_vec();
    totals.push(bins.n_rows() as i64);
    context.collective().allreduce(&mut totals, Reduce::Sum)?;
    let n_rows = totals.pop().unwrap_or_default();

    let features = &all_columns.features;
    let signs = params.constraints.signs(&features[all_columns.own.clone()]);
    let scorer =
        |gradients| Scorer::new(&params.penalty, &params.categories, &signs, gradients, n_rows);
    let grower = Grower {
        params,
        bins,
        rows: &*rows,
        schedule,
        is_in_step,
        gradients,
        scorers: gradients.iter().map(scorer).collect(),
        all_columns: &all_columns,
        columns: ColumnChoice::new(&params.sampling, &params.constraints, features, job),
        rate: params.penalty.rate(job),
        pool,
        context,
        n_nodes: AtomicUsize::new(1),
        decisions: Mutex::default(),
    };
    let root_sums = grower.scorers.iter().zip(bytemuck::cast_slice(&totals));
    let root: Fits = root_sums.map(|(scorer, &sums)| scorer.fit(sums)).collect();
    let mut open = grower.open_root(root.clone(), job.key.named("nodes"), n_rows)?;
    if params.max_leaves == 0 {
        grower.expand_all(std::mem::take(&mut open))?;
    }
    let assembled = grower.expand_as_needed(Assembly::new(&grower, &root, open)?)?.finish();
    drop(grower);
    if let Some(margins) = margins {
        rows.add_leaves(&assembled.routes(), margins)?;
    }
    Ok(assembled.tree)
}

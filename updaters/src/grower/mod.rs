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
//! | `small_nodes` | Searches nodes of few rows a column at a time, and keeps no histogram |
//! | `shortlists` | Decides among the splits that a device has screened |
//! | `select` | Picks each node's split from the best candidates |
//! | `assemble` | Puts the splits into a tree |
//! | `coarse` | Checks that narrow gradients were fine enough for the tree |
//! | `row_split`, `packing` | Sum histograms over workers that hold different rows |
//! | `column_split` | Tells workers that hold different columns where the rows go |
//! | `params`, `state`, `node`, `pool` | The data that these steps share |
//!
//! Several workers always expand the same nodes together, a level at a time.

mod assemble;
mod coarse;
mod column_split;
mod dispatch;
mod expand;
mod node;
mod packing;
mod params;
mod pool;
mod row_split;
mod search;
mod select;
mod shortlists;
mod small_nodes;
mod state;
#[cfg(test)]
mod tests;

use std::sync::Mutex;
use std::sync::atomic::AtomicUsize;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::gradients::{FixedGradients, FixedPoint, Sums};
use hedgerow_core::plugin::{LoadedBins, TreeJob};
use hedgerow_core::tree::Tree;
use hedgerow_core::{Error, Reduce, Result};
use hedgerow_support::profile;

use crate::sampling::ColumnChoice;
use crate::split::{NodeFits, SplitEvaluator};
use assemble::TreeAssembler;
use column_split::ColumnSplitRows;
pub(crate) use params::GrowerParams;
pub(crate) use pool::HistogramPool;
use state::{AllColumns, Grower};

/// What a tree is grown from, and the margins that it is added to.
pub(crate) enum TreeInput<'a> {
    /// The gradients of each of the tree's outputs, and their margins if it is to be added.
    OnHost(&'a [FixedGradients<'a>], Option<&'a mut [f32]>),
    /// The form of the gradients that the backend has just examined, from margins that it keeps.
    OnDevice(FixedPoint),
}

/// Grows one tree, and adds it to the margins.
/// Returns `None`, and adds nothing, if the tree must be grown again from wide gradients.
pub(crate) fn grow(
    params: &GrowerParams,
    job: &TreeJob<'_>,
    bins: &BinMatrix,
    backend: &mut dyn LoadedBins,
    input: TreeInput<'_>,
    pool: &HistogramPool,
) -> Result<Option<Tree>> {
    let context = job.round.context;
    params.constraints.check(job.round.data.schema())?;
    let all_columns = AllColumns::new(bins, context)?;
    let features = &all_columns.features;
    let columns = ColumnChoice::new(&params.sampling, &params.constraints, features, job);
    let own_columns = all_columns.own_among(columns.of_tree());
    profile::during("sampling", || backend.select_columns(&own_columns))?;
    let (schedule, is_distributed) = (backend.schedule(), !context.everyone().is_solo());
    let phase = profile::enter("gradients");
    let (mut rows, formats): (_, Vec<FixedPoint>) = match input {
        TreeInput::OnHost(gradients, _) => {
            (backend.start_tree(gradients)?, gradients.iter().map(|one| **one).collect())
        }
        TreeInput::OnDevice(format) => {
            let margins = backend.device_margins().ok_or_else(|| Error::other("no margins"))?;
            (margins.start_tree(&format)?, vec![format])
        }
    };
    drop(phase);
    if let Some(share) = context.column_share() {
        rows = Box::new(ColumnSplitRows::new(rows, bins, all_columns.own.clone(), share)?);
    }
    let mut totals = bytemuck::cast_slice::<Sums, i64>(rows.root_sums()).to_vec();
    totals.push(bins.n_rows() as i64);
    context.collective().allreduce(&mut totals, Reduce::Sum)?;
    let n_rows = totals.pop().unwrap_or_default();

    let signs = params.constraints.signs(&features[all_columns.own.clone()]);
    let evaluator =
        |format| SplitEvaluator::new(&params.penalty, &params.splits, &signs, format, n_rows);
    let evaluators: Vec<_> = formats.iter().map(evaluator).collect();
    let score_rule = match &evaluators[..] {
        [evaluator] if schedule.makes_shortlists && !is_distributed => evaluator.score_rule(),
        _ => None,
    };
    let grower = Grower {
        params,
        schema: job.round.data.schema(),
        bins,
        rows: &*rows,
        schedule,
        is_distributed,
        formats,
        evaluators,
        score_rule,
        all_columns: &all_columns,
        columns,
        share_starts: match context.collective().n_workers() {
            1 => Vec::new(),
            n_workers => row_split::share_starts(bins, &own_columns, n_workers),
        },
        rate: params.penalty.rate(job),
        pool,
        context,
        n_nodes: AtomicUsize::new(1),
        decisions: Mutex::default(),
    };
    let root_sums = grower.evaluators.iter().zip(bytemuck::cast_slice(&totals));
    let root: NodeFits = root_sums.map(|(evaluator, &sums)| evaluator.fit(sums)).collect();
    let mut open = grower.open_root(root.clone(), &own_columns, job.key.named("nodes"), n_rows)?;
    if params.max_leaves == 0 {
        grower.expand_all(std::mem::take(&mut open))?;
    }
    let assembled = grower.expand_as_needed(TreeAssembler::new(&grower, &root, open)?)?.finish();
    drop(grower);
    let _phase = profile::enter("margins");
    let is_fine = match input {
        TreeInput::OnHost(gradients, margins) => {
            coarse::add_unless_coarse(&assembled, rows, gradients, margins, bins.budget(), context)?
        }
        TreeInput::OnDevice(format) => coarse::add_on_device(&assembled, rows, &format)?,
    };
    Ok(is_fine.then_some(assembled.tree))
}

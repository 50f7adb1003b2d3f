//! A mean over the queries of all workers, each ranked by its predictions.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::{ArrayView1, ArrayView2, Axis, s};
use hedgerow_core::ranking::{Queries, Query, Ranking};
use hedgerow_core::{Context, Error, ExactSum, Result};
use rayon::prelude::*;

/// One query, of at least one row and of some weight.
pub(crate) struct RankedQuery<'a> {
    pub(crate) weight: f64,
    /// The labels, in row order.
    pub(crate) labels: &'a [f32],
    pub(crate) scores: ArrayView1<'a, f32>,
    pub(crate) ranking: &'a Ranking,
}

impl RankedQuery<'_> {
    /// The labels in descending order of score.
    pub(crate) fn ranked_labels(&self) -> impl Iterator<Item = f32> {
        self.ranking.positions().map(|position| self.labels[position])
    }
}

/// A weighted mean over queries, capped at 1. `terms` returns a query's numerator and denominator,
/// and is given scratch memory that is reused between queries.
pub(crate) fn mean_over_queries<Scratch: Default>(
    predictions: ArrayView2<'_, f32>,
    targets: &Targets,
    context: &Context,
    terms: impl Fn(&RankedQuery<'_>, &mut Scratch) -> [f64; 2] + Sync,
) -> Result<f64> {
    let (scores, labels) = (single_predictions(predictions)?, targets.single_labels()?);
    let sum_batch = |batch: &[Query]| {
        let (mut ranking, mut scratch) = (Ranking::default(), Scratch::default());
        let mut sums = <[ExactSum; 2]>::default();
        for Query { rows, weight, .. } in batch.iter().filter(|query| query.weight > 0.0) {
            let (scores, labels) = (scores.slice(s![rows.clone()]), &labels[rows.clone()]);
            ranking.sort(scores.iter().copied());
            let query = RankedQuery { weight: *weight, labels, scores, ranking: &ranking };
            sums.iter_mut().zip(terms(&query, &mut scratch)).for_each(|(sum, term)| sum.add(term));
        }
        sums
    };
    let queries = Queries::of(targets, context)?;
    let sums = queries.batches().into_par_iter().map(sum_batch).reduce(
        Default::default,
        |mut sums, more| {
            sums.iter_mut().zip(&more).for_each(|(sum, more)| sum.merge(more));
            sums
        },
    );
    let totals = ExactSum::totals(&sums, context)?;
    // Unlike `min`, `clamp` keeps a NaN.
    Ok((totals[0] / totals[1]).clamp(0.0, 1.0))
}

/// The predictions, or an error unless each row has exactly one.
pub(crate) fn single_predictions(predictions: ArrayView2<'_, f32>) -> Result<ArrayView1<'_, f32>> {
    match predictions.ncols() {
        1 => Ok(predictions.index_axis_move(Axis(1), 0)),
        n_columns => Err(Error::data(format!("it needs one prediction a row, not {n_columns}"))),
    }
}

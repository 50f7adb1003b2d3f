//! Ranking metrics, each a weighted mean over queries.
//!
//! Rows are ranked by prediction, with ties in their given order, and only the first `k` count:
//! 32, unless the name ends in `@k`.
//!
//! - `ndcg` is their DCG over that of the best order.
//! - `map` is the sum of the precision at each relevant one, over as many as could be relevant.
//! - `pre` is the share of them that are relevant.
//!
//! Under the first two a query with nothing relevant scores 1, or 0 if the name ends in `-`. As in
//! XGBoost, `ndcg` adds that 1 without the query's weight.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric, MetricSuffix};
use hedgerow_core::ranking::{self, Gain, Queries};
use hedgerow_core::{Context, Result, register_metric};

use crate::queries::{RankedQuery, mean_over_queries};

register_metric!("ndcg", Ndcg);
register_metric!("map", MeanAveragePrecision);
register_metric!("pre", Precision);

const DEFAULT_CUTOFF: usize = 32;

/// Normalised discounted cumulative gain. Write ndcg@5 for the first 5 ranks in place of 32, and
/// ndcg@5- to score a query with nothing relevant as 0 in place of 1.
#[derive(ParamSet)]
struct Ndcg {
    #[param(flatten)]
    gain: Gain,
    #[param(skip)]
    top: TopK,
}

impl Metric for Ndcg {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        TopK::parse(suffix).map(|top| self.top = top)
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        self.gain.check_labels(targets)?;
        let longest = Queries::of(targets, context)?.longest();
        let discounts = ranking::discounts(self.top.cutoff.min(longest));
        mean_over_queries(predictions, targets, context, |query, scratch| {
            let ideal = self.gain.ideal_dcg(query.labels, &discounts, scratch);
            let weighted = match ideal > 0.0 {
                true => query.weight * self.gain.dcg(query.ranked_labels(), &discounts) / ideal,
                false => self.top.score_if_empty,
            };
            [weighted, query.weight]
        })
    }
}

/// Mean average precision, for labels of 0 and 1. Write map@5 for the first 5 ranks in place of 32,
/// and map@5- to score a query with nothing relevant as 0 in place of 1.
#[derive(ParamSet)]
struct MeanAveragePrecision {
    #[param(skip)]
    top: TopK,
}

impl Metric for MeanAveragePrecision {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        TopK::parse(suffix).map(|top| self.top = top)
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        ranking::check_binary_relevance(targets)?;
        mean_over_queries(predictions, targets, context, |query, (): &mut ()| {
            let n_relevant = query.labels.iter().filter(|&&label| label > 0.0).count();
            let hits = self.top.relevant_places(query).zip(1..);
            let precisions = hits.map(|(place, n_hits): (_, u32)| f64::from(n_hits) / place as f64);
            let score = match n_relevant {
                0 => self.top.score_if_empty,
                _ => precisions.sum::<f64>() / n_relevant.min(self.top.cutoff) as f64,
            };
            [query.weight * score, query.weight]
        })
    }
}

/// The share of each query's first 32 ranks that are relevant, for labels of 0 and 1. Write pre@5
/// for the first 5.
#[derive(ParamSet)]
struct Precision {
    #[param(skip)]
    top: TopK,
}

impl Metric for Precision {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    /// A `-` suffix changes nothing, since a query with nothing relevant already scores 0.
    fn set_suffix(&mut self, suffix: MetricSuffix) -> Result<(), String> {
        TopK::parse(suffix).map(|top| self.top = top)
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        ranking::check_binary_relevance(targets)?;
        mean_over_queries(predictions, targets, context, |query, (): &mut ()| {
            let n_hits = self.top.relevant_places(query).count();
            let score = n_hits as f64 / query.labels.len().min(self.top.cutoff) as f64;
            [query.weight * score, query.weight]
        })
    }
}

/// The cutoff and the empty-query score, as parsed from a suffix such as `@5-`.
struct TopK {
    cutoff: usize,
    /// The score of a query with nothing relevant.
    score_if_empty: f64,
}

impl Default for TopK {
    fn default() -> Self {
        Self { cutoff: DEFAULT_CUTOFF, score_if_empty: 1.0 }
    }
}

impl TopK {
    fn parse(suffix: MetricSuffix) -> Result<Self, String> {
        let cutoff = match suffix.argument {
            None => DEFAULT_CUTOFF,
            Some(cutoff) if cutoff >= 1.0 && cutoff.fract() == 0.0 => cutoff as usize,
            Some(_) => {
                return Err("expected a whole number of ranks after @, at least 1".to_owned());
            }
        };
        Ok(Self { cutoff, score_if_empty: f64::from(!suffix.minus) })
    }

    /// The 1-based ranks of the relevant rows within the cutoff.
    fn relevant_places(&self, query: &RankedQuery<'_>) -> impl Iterator<Item = usize> {
        let places = query.ranked_labels().take(self.cutoff).zip(1..);
        places.filter_map(|(label, place)| (label > 0.0).then_some(place))
    }
}

//! LambdaMART (Burges, 2010): a logistic loss on pairs of one query's rows, each weighted by what
//! swapping the two in the present ranking would do to a metric.
//!
//! For a pair in which row `i` has the higher label, let `Δ` be that change and
//! `q = 1 / (1 + e^(m_i - m_j))` the chance that the model gives to the wrong order. Then `g_i`
//! loses `q Δ` and `g_j` gains it, and both hessians gain `2 Δ q (1 - q)`.
//!
//! `swap` has each objective's `Δ`, `query` the pairs of one query, and `position_bias` the
//! correction for labels that are clicks. One thread takes a whole query, in a fixed order, so the
//! result does not depend on the number of threads.

mod params;
mod position_bias;
mod query;
mod swap;
#[cfg(test)]
mod tests;

use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{GradientJob, Objective, Task};
use hedgerow_core::ranking::{self, Gain, Queries, Query};
use hedgerow_core::{Context, Planes, Result, register_objective, sum_rows};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use params::{DEFAULT_CUTOFF, LambdaRank};
use position_bias::BiasSums;
use query::Workspace;
use swap::{AveragePrecisionDelta, DeltaMetric, NdcgDelta, UnitDelta};

register_objective!("rank:pairwise", Pairwise);
register_objective!("rank:ndcg", Ndcg);
register_objective!("rank:map", MeanAveragePrecision);

/// Ranks the rows of each query, counting every pair that is out of order alike.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Pairwise {
    #[param(flatten)]
    pairs: LambdaRank,
}

/// Ranks the rows of each query by graded relevance, for the best NDCG.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct Ndcg {
    #[param(flatten)]
    pairs: LambdaRank,
    #[param(flatten)]
    ndcg_exp_gain: Gain,
}

/// Ranks the relevant rows of each query above the rest, for the best mean average precision.
#[derive(Clone, Debug, Serialize, Deserialize, ParamSet)]
#[serde(default, deny_unknown_fields)]
struct MeanAveragePrecision {
    #[param(flatten)]
    pairs: LambdaRank,
}

impl Pairwise {
    fn check_relevance(&self, _: &Targets) -> Result<()> {
        Ok(())
    }

    fn swap(&self, _: &Queries) -> impl DeltaMetric + use<> {
        UnitDelta
    }
}

impl Ndcg {
    fn check_relevance(&self, targets: &Targets) -> Result<()> {
        self.ndcg_exp_gain.check_labels(targets)
    }

    fn swap(&self, queries: &Queries) -> impl DeltaMetric + use<> {
        NdcgDelta::new(self.ndcg_exp_gain, self.pairs.cutoff(), queries.longest())
    }
}

impl MeanAveragePrecision {
    fn check_relevance(&self, targets: &Targets) -> Result<()> {
        ranking::check_binary_relevance(targets)
    }

    fn swap(&self, _: &Queries) -> impl DeltaMetric + use<> {
        AveragePrecisionDelta
    }
}

/// Implements `Objective` for the three ranking losses, which differ only in the methods above and
/// in their default metric.
macro_rules! impl_objective {
    ($type:ty, $metric:literal) => {
        impl Objective for $type {
            fn task(&self) -> Task {
                Task::Ranking
            }

            fn default_metric(&self) -> String {
                match self.pairs.cutoff() {
                    Some(cutoff) => format!("{}@{cutoff}", $metric),
                    None => $metric.to_owned(),
                }
            }

            // With pairs from the whole list, XGBoost reports the NDCG of the whole list under the
            // name that otherwise means the first 32 ranks. Its `map` keeps the usual meaning.
            fn default_metric_in_full(&self) -> String {
                match self.default_metric() {
                    name if name == "ndcg" => format!("{name}@{}", u32::MAX),
                    name => name,
                }
            }

            fn check_labels(&self, targets: &Targets) -> Result<()> {
                targets.single_labels()?;
                self.check_relevance(targets)
            }

            /// Only differences of margins matter, so every constant is as good as 0.
            fn base_score(&self, _: &Targets, _: &Context) -> Result<Vec<f32>> {
                Ok(vec![0.0])
            }

            fn link(&self, base_score: &[f32]) -> Result<Vec<f32>> {
                Ok(base_score.to_vec())
            }

            fn gradients(
                &mut self,
                job: &GradientJob<'_>,
                out: &mut Planes<GradientPair>,
            ) -> Result<()> {
                let queries = Queries::of(job.targets, job.context)?;
                let swap = self.swap(&queries);
                self.pairs.gradients(&swap, &queries, job, out.plane_mut(0))
            }

            fn transform(&self, _: &mut [f32], _: usize) {}
        }
    };
}

impl_objective!(Pairwise, "ndcg");
impl_objective!(Ndcg, "ndcg");
impl_objective!(MeanAveragePrecision, "map");

impl LambdaRank {
    fn gradients(
        &mut self,
        swap: &impl DeltaMetric,
        queries: &Queries,
        job: &GradientJob<'_>,
        mut out: &mut [GradientPair],
    ) -> Result<()> {
        let (margins, labels) = (job.margins.plane(0), job.targets.single_labels()?);
        let all = queries.all();
        // Query weights count only against each other: they are scaled to a mean of 1.
        let [n_queries, weight] = sum_rows(all.len(), job.context, |idx| [1.0, all[idx].weight])?;
        let per_weight = if weight > 0.0 { n_queries / weight } else { 0.0 };
        let n_positions = self.cutoff().unwrap_or(DEFAULT_CUTOFF);
        self.position_bias.track(n_positions.min(queries.longest()), job.context)?;

        let with_gradients = |batch| {
            let n_rows = <[Query]>::iter(batch).map(|query| query.rows.len()).sum::<usize>();
            (batch, out.split_off_mut(..n_rows).unwrap_or_default())
        };
        let batches: Vec<_> = queries.batches().into_iter().map(with_gradients).collect();
        let bias_sums = batches
            .into_par_iter()
            .fold(
                || Workspace::new(self, swap),
                |mut workspace, (batch, mut out)| {
                    for Query { rows, weight, .. } in batch {
                        let out = out.split_off_mut(..rows.len()).unwrap_or_default();
                        if *weight == 0.0 {
                            out.fill(GradientPair::default());
                            continue;
                        }
                        let key = job.key.child(job.context.global_row(rows.start));
                        let (margins, labels) = (&margins[rows.clone()], &labels[rows.clone()]);
                        workspace.write_gradients(margins, labels, key, per_weight, out);
                    }
                    workspace
                },
            )
            .map(Workspace::into_bias_sums)
            .reduce(|| self.position_bias.zeroed_sums(), BiasSums::merge);
        self.position_bias.learn(&bias_sums, job.context)
    }
}

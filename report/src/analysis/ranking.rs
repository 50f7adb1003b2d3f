//! A ranking model's NDCG and mean relevance, by rank.

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Output, PredictOptions, Result, Warnings};
use hedgerow_core::Context;
use hedgerow_core::random::RandomKey;
use hedgerow_core::ranking::Queries;

use super::input::AnalysisInput;
use super::stats::WeightedMean;

const MAX_RANKS: usize = 20;

/// The curves of a ranking model. Each list has an item for each rank, from the first.
pub(crate) struct Ranking {
    pub(crate) n_queries: usize,
    /// NDCG at each cut-off. Empty if the labels are not valid for NDCG.
    pub(crate) ndcg: Vec<f64>,
    pub(crate) shuffled_ndcg: Vec<f64>,
    /// The mean label of the rows that the model puts at each rank.
    pub(crate) relevance: Vec<f64>,
    pub(crate) ideal_relevance: Vec<f64>,
}

impl Ranking {
    pub(super) fn of(input: AnalysisInput<'_>) -> Result<Self> {
        let (targets, options) = (input.targets, input.quiet_options());
        let queries = Queries::of(targets, &Context::solo(Warnings::silent()))?;
        let n_ranks = queries.longest().min(MAX_RANKS);
        let (scores, labels) = (input.predict(Output::Margin)?, targets.single_labels()?);
        let relevance_by = |score: &dyn Fn(usize) -> f32| {
            let mut means = vec![WeightedMean::default(); n_ranks];
            for query in queries.all() {
                let mut rows: Vec<usize> = query.rows.clone().collect();
                rows.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
                means
                    .iter_mut()
                    .zip(rows)
                    .for_each(|(mean, row)| mean.add(labels[row].into(), query.weight));
            }
            means.iter().map(WeightedMean::value).collect()
        };
        let mut shuffled_ndcg = Vec::new();
        if input.model.booster().has_separate_rounds() {
            let key = RandomKey::new(0).named("shuffle");
            let noise =
                Array2::from_shape_fn(scores.dim(), |(row, _)| key.uniform(row as u64) as f32);
            let shuffled = input.data.clone().with_base_margin(noise.view())?;
            shuffled_ndcg = ndcg(input, &shuffled, n_ranks, &options.clone().rounds(0..0));
        }
        Ok(Self {
            n_queries: queries.all().len(),
            ndcg: ndcg(input, input.data, n_ranks, &options),
            shuffled_ndcg,
            relevance: relevance_by(&|row| scores[[row, 0]]),
            ideal_relevance: relevance_by(&|row| labels[row]),
        })
    }
}

fn ndcg(
    input: AnalysisInput<'_>,
    data: &Dataset<'_>,
    n_ranks: usize,
    options: &PredictOptions,
) -> Vec<f64> {
    let names: Vec<String> = (1..=n_ranks).map(|cutoff| format!("ndcg@{cutoff}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let scores = input.model.evaluate(data, &names, options).unwrap_or_default();
    scores.into_iter().map(|(_, score)| score).collect()
}

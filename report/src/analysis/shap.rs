//! SHAP values of a sample of rows.
//!
//! All the values of a wide model would not fit in memory. So they are computed in batches, twice:
//! first to rank the features, and then to keep those of the few that are drawn.

use std::collections::BTreeMap;

use hedgerow::ndarray::{Array2, ArrayView2};
use hedgerow::tree::Tree;
use hedgerow::{Error, Output, Result, Schema, Structure};
use hedgerow_support::threads::blocks;

use super::importance::Bars;
use super::input::AnalysisInput;
use super::names;
use super::outputs::ShownOutputs;
use super::sample::Sample;
use super::stats::top_k;
use crate::value_format::ValueFormat;

const MAX_ROWS: usize = 1000;
const MIN_ROWS: usize = 20;
/// The limit on the work of one pass, in values written plus nodes visited.
const BUDGET: usize = 1 << 29;
const BATCH_VALUES: usize = 1 << 24;
/// The number of features in a beeswarm plot, for a model with one output and with several.
const SWARM_FEATURES: [usize; 2] = [15, 8];
const DEPENDENCE_FEATURES: usize = 6;
const DEPENDENCE_OUTPUTS: usize = 3;
const MAX_CATEGORIES: usize = 10;

pub(crate) struct Shap {
    pub(crate) n_rows: usize,
    /// The weighted mean of each feature's absolute SHAP value, for each output.
    pub(crate) sizes: Bars,
    /// Whether the values were centred, as a linear model's need to be.
    pub(crate) is_centred: bool,
    /// Every feature that is drawn.
    pub(crate) features: Vec<FeatureShap>,
    /// For each shown output, the indices in `features` of its most important features.
    pub(crate) swarms: Vec<Vec<usize>>,
    /// The indices in `features` that get dependence plots, each with the shown outputs that it
    /// affects most.
    pub(crate) dependences: Vec<(usize, Vec<usize>)>,
}

/// One feature's values and SHAP values over the sample's rows.
pub(crate) struct FeatureShap {
    pub(crate) name: String,
    pub(crate) values: Values,
    /// For each shown output, each row's SHAP value.
    pub(crate) shap: Vec<Vec<f64>>,
}

pub(crate) enum Values {
    /// Each row's value, which is NaN if it is missing.
    Numbers(Vec<f32>, ValueFormat),
    /// The names of the commonest categories, perhaps with one for the rest, and each row's index
    /// among them.
    Categories { names: Vec<String>, rows: Vec<Option<usize>> },
}

/// Samples as many rows as can be explained in a few seconds.
pub(super) fn draw_sample(input: AnalysisInput<'_>) -> Result<Sample<'_>> {
    let n_nodes: usize = input.model.booster().trees().iter().map(Tree::n_nodes).sum();
    let limit = (BUDGET / (n_nodes + n_values(input))).clamp(MIN_ROWS, MAX_ROWS);
    Sample::of(input, limit)
}

fn n_values(input: AnalysisInput<'_>) -> usize {
    input.model.n_outputs() * (input.model.schema().n_features() + 1)
}

impl Shap {
    pub(super) fn of(sample: &Sample<'_>, outputs: &ShownOutputs) -> Result<Self> {
        let (model, features) = (sample.input.model, &sample.features);
        // A linear model's contributions are not centred, so even a constant feature would look
        // important.
        let is_centred = matches!(model.booster().structure(), Structure::Linear(_));
        let mut centres = Array2::zeros((features.len(), model.n_outputs()));
        if is_centred {
            centres = weighted_means(sample, |_, value| value)?;
        }
        let sizes = weighted_means(sample, |cell, value| (value - centres[cell]).abs())?;
        let parts: Vec<Vec<f64>> =
            sizes.rows().into_iter().map(|row| outputs.parts(&row.to_vec())).collect();

        // `drawn` lists the sample's features that are plotted, and `place_of` finds or adds one.
        let mut drawn = Vec::new();
        let mut place_of = |slot| {
            drawn.iter().position(|&other| other == slot).unwrap_or_else(|| {
                drawn.push(slot);
                drawn.len() - 1
            })
        };
        let mut swarms = Vec::new();
        for &output_idx in &outputs.shown {
            let limit = SWARM_FEATURES[usize::from(!outputs.is_single())];
            let slots = strongest(&sizes.column(output_idx).to_vec(), limit);
            swarms.push(slots.into_iter().map(&mut place_of).collect());
        }
        let shown = |slot: usize| &parts[slot][..outputs.shown.len()];
        let totals: Vec<f64> = (0..parts.len()).map(|slot| shown(slot).iter().sum()).collect();
        let dependences = strongest(&totals, DEPENDENCE_FEATURES).into_iter();
        let dependences = dependences
            .map(|slot| (place_of(slot), strongest(shown(slot), DEPENDENCE_OUTPUTS)))
            .collect();

        let blank = |&slot: &usize| FeatureShap::blank(sample, features[slot], outputs.shown.len());
        let mut effects: Vec<FeatureShap> = drawn.iter().map(blank).collect();
        for_each_row(sample, |_, values| {
            for (effect, &slot) in effects.iter_mut().zip(&drawn) {
                for (shap, &output_idx) in effect.shap.iter_mut().zip(&outputs.shown) {
                    let value = f64::from(values[[output_idx, features[slot] as usize]]);
                    shap.push(value - centres[[slot, output_idx]]);
                }
            }
        })?;
        let sizes = Bars::of(model.schema(), features.iter().map(|&idx| idx as usize).zip(parts));
        Ok(Self {
            n_rows: sample.rows.len(),
            sizes,
            is_centred,
            features: effects,
            swarms,
            dependences,
        })
    }
}

fn strongest(sizes: &[f64], limit: usize) -> Vec<usize> {
    top_k(sizes, limit).into_iter().filter(|&idx| sizes[idx] > 0.0).collect()
}

/// For each of the sample's features and each output, the weighted mean over rows of
/// `term([feature, output], SHAP value)`.
fn weighted_means(
    sample: &Sample<'_>,
    term: impl Fn([usize; 2], f64) -> f64,
) -> Result<Array2<f64>> {
    let mut sums = Array2::zeros((sample.features.len(), sample.input.model.n_outputs()));
    for_each_row(sample, |weight, values| {
        for ((slot, output_idx), sum) in sums.indexed_iter_mut() {
            let value = values[[output_idx, sample.features[slot] as usize]];
            *sum += weight * term([slot, output_idx], value.into());
        }
    })?;
    Ok(sums / sample.rows.iter().map(|&row| sample.input.weight(row)).sum::<f64>())
}

/// Calls `visit` with each row's weight and its SHAP values, outputs × features.
fn for_each_row(
    sample: &Sample<'_>,
    mut visit: impl FnMut(f64, ArrayView2<'_, f32>),
) -> Result<()> {
    let input = sample.input;
    let options = input.quiet_options().output(Output::Contributions);
    let shape = (input.model.n_outputs(), input.model.schema().n_features() + 1);
    for batch in blocks(sample.rows.len(), BATCH_VALUES.div_ceil(n_values(input))) {
        let values = sample.predict(batch.clone(), &options)?;
        for (values, &row) in values.rows().into_iter().zip(&sample.rows[batch]) {
            visit(input.weight(row), values.into_shape_with_order(shape).map_err(Error::other)?);
        }
    }
    Ok(())
}

impl FeatureShap {
    fn blank(sample: &Sample<'_>, feature_idx: u32, n_outputs: usize) -> Self {
        let (schema, column) = (sample.input.model.schema(), sample.column(feature_idx));
        let feature_idx = feature_idx as usize;
        let values = match schema.categories(feature_idx) {
            Some(_) => categories(schema, feature_idx, &column),
            None => Values::Numbers(column, ValueFormat::of(schema, feature_idx)),
        };
        Self {
            name: names::feature(schema, feature_idx),
            values,
            shap: vec![Vec::new(); n_outputs],
        }
    }
}

fn categories(schema: &Schema, feature_idx: usize, column: &[f32]) -> Values {
    let codes = || column.iter().map(|&code| (!code.is_nan()).then_some(code as u32));
    let mut counts = BTreeMap::<u32, f64>::new();
    codes().flatten().for_each(|code| *counts.entry(code).or_default() += 1.0);
    let (seen, counts): (Vec<u32>, Vec<f64>) = counts.into_iter().unzip();
    let mut kept: Vec<u32> =
        top_k(&counts, MAX_CATEGORIES).into_iter().map(|idx| seen[idx]).collect();
    kept.sort_unstable();
    let mut names: Vec<_> =
        kept.iter().map(|&code| names::category(schema, feature_idx, code)).collect();
    if seen.len() > kept.len() {
        names.push(format!("({} more)", seen.len() - kept.len()));
    }
    let position = |code: u32| kept.binary_search(&code).unwrap_or(kept.len());
    Values::Categories { names, rows: codes().map(|code| code.map(position)).collect() }
}

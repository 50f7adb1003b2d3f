//! Converts a model's booster and objective to XGBoost's terms, for both writers.
//!
//! XGBoost cannot always use a model's intercepts: the old binary format has one for all outputs,
//! and the linear booster uses only its first. The difference then goes into the biases, or into
//! every leaf of an output's first tree, which changes predictions only by rounding.

use hedgerow_core::math::MinMax;
use hedgerow_core::plugin::{PlacedTree, Structure, Task};
use hedgerow_core::{Model, Result, foreign};

use super::tree::NumberedTree;
use crate::models::common::{SOURCE_ATTRIBUTE, cannot_hold};
use crate::models::syntax::Value;
use crate::models::xgboost::objective;

/// A booster's trees or weights, adjusted for the intercept that XGBoost will use.
pub(super) enum ExportedBooster<'a> {
    Trees(Vec<NumberedTree<'a>>),
    /// For each feature and then the bias, a weight for each output.
    Linear(Vec<f32>),
}

impl<'a> ExportedBooster<'a> {
    /// Adjusts `model`'s booster so that it predicts the same from the intercepts `start`. `format`
    /// names the format in errors.
    pub(super) fn new(model: &'a Model, start: &[f32], format: &str) -> Result<Self> {
        // The link and its inverse may move an intercept by this relative amount, which is ignored.
        const ROUNDING: f32 = 1e-6;
        if let Some(&feature_idx) = model.schema().origins().keys().next() {
            let what = format!(
                "{}, whose values XGBoost's 32-bit floats would merge, unless the model is trained \
                 with --float32 or on a float32 column",
                model.schema().describe_feature(feature_idx)
            );
            return Err(cannot_hold(format, what, ".hedgerow or .onnx"));
        }
        let shift = |(intercept, start): (&f32, &f32)| match intercept - start {
            shift if shift.abs() <= ROUNDING * intercept.abs().larger(1.0) => 0.0,
            shift => shift,
        };
        let shifts: Vec<f32> = foreign::intercept(model).iter().zip(start).map(shift).collect();
        let exported = match model.booster().structure() {
            Structure::Trees(_) if was_trained_on_absent_zeros(model) => {
                let what =
                    "a model that reads absent values as zero, where XGBoost reads them as missing";
                return Err(cannot_hold(format, what, ".hedgerow"));
            }
            Structure::Trees(trees) => shifted_trees(&trees, shifts).map(Self::Trees),
            Structure::Linear(coefficients) => {
                let coefficients = coefficients.to_dense(model.schema().n_features())?;
                shifted_weights(&coefficients, &shifts).map(Self::Linear)
            }
            _ => {
                let booster = format!("the booster {}", model.booster().name());
                return Err(cannot_hold(format, booster, ".hedgerow"));
            }
        };
        let what = "this intercept, and the model has no tree or bias to take the difference";
        exported.ok_or_else(|| cannot_hold(format, what, ".hedgerow"))
    }
}

/// Whether the model depends on reading absent values as zeros. Every LightGBM model has that
/// setting, but most were trained on dense tables, which XGBoost scores the same.
fn was_trained_on_absent_zeros(model: &Model) -> bool {
    model.schema().absent_is_zero() && !model.attributes().contains_key(SOURCE_ATTRIBUTE)
}

fn shifted_trees<'a>(
    trees: &[PlacedTree<'a>],
    mut shifts: Vec<f32>,
) -> Option<Vec<NumberedTree<'a>>> {
    let mut numbered = Vec::with_capacity(trees.len());
    for &placed in trees {
        let owed = shifts.iter_mut().skip(placed.output_idx).take(placed.tree.width());
        let take = |shift: &mut f32| match placed.weight {
            0.0 => 0.0,
            weight => std::mem::take(shift) / weight,
        };
        numbered.push(NumberedTree::new(placed, owed.map(take).collect())?);
    }
    shifts.iter().all(|&shift| shift == 0.0).then_some(numbered)
}

fn shifted_weights(coefficients: &[Vec<f32>], shifts: &[f32]) -> Option<Vec<f32>> {
    let of_feature = |feature_idx| coefficients.iter().map(move |output| output[feature_idx]);
    let mut weights: Vec<f32> = (0..coefficients.first()?.len()).flat_map(of_feature).collect();
    weights.iter_mut().rev().zip(shifts.iter().rev()).for_each(|(bias, shift)| *bias += shift);
    weights.iter().all(|weight| weight.is_finite()).then_some(weights)
}

pub(super) fn objective_value<'a>(model: &'a Model, format: &str) -> Result<Value<'a>> {
    objective::to_value(model.objective()).ok_or_else(|| {
        let what = format!("the objective {}, which XGBoost lacks", model.objective().name());
        cannot_hold(format, what, ".hedgerow")
    })
}

/// XGBoost's `num_class` and `num_target`.
pub(super) fn classes_and_targets(model: &Model) -> [usize; 2] {
    match model.objective().task() {
        Task::Multiclass => [model.n_outputs(), 1],
        _ => [0, model.n_outputs()],
    }
}

/// `num_parallel_tree`, if it is the same in every round.
pub(super) fn forest_size(trees: &[NumberedTree<'_>]) -> Option<usize> {
    let place = |tree: &NumberedTree<'_>| (tree.placed.round, tree.placed.output_idx);
    let mut sizes = trees.chunk_by(|a, b| place(a) == place(b)).map(<[_]>::len);
    sizes.next().filter(|&first| sizes.all(|size| size == first))
}

/// Each tree's weight, or `None` if all are 1 and the model can be saved as gbtree.
pub(super) fn dart_weights(trees: &[NumberedTree<'_>]) -> Option<Vec<f32>> {
    let weights = || trees.iter().map(|tree| tree.placed.weight);
    weights().any(|weight| weight != 1.0).then(|| weights().collect())
}

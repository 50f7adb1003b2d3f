//! An upper bound on the gain of each threshold in a tree with vector leaves: the sum of the outputs'
//! [`GainBound`]s.

use hedgerow_core::gradients::Sums;
use hedgerow_core::math::MinMax;

use super::evaluator::SplitEvaluator;
use super::fit::NodeFit;
use super::gain_bound::{GainBound, NodeBound, ROUNDING};
use super::prefix_bounds::Scratch;

pub(super) struct VectorBound {
    /// Each output's bound, and the factor that turns it into the units of the sum.
    outputs: Vec<(NodeBound, f32)>,
    /// Units of the sum in one unit of score.
    score_scale: f64,
    /// The sum of the magnitudes of the node's scores.
    node_size: f64,
    /// The bound of each prefix of a column's bins, with missing values right and then left.
    pub(super) totals: [Vec<f32>; 2],
}

impl VectorBound {
    /// `None` if the search computes every gain.
    pub(super) fn new(evaluators: &[SplitEvaluator<'_>], node: &[NodeFit]) -> Option<Self> {
        let bounds: Vec<_> = evaluators.iter().map(|one| one.gain_bound).collect::<Option<_>>()?;
        let score_scale =
            bounds.iter().map(GainBound::score_scale).fold(f64::INFINITY, f64::smaller);
        let output = |(bound, fit): (GainBound, &NodeFit)| {
            let factor = (score_scale / bound.score_scale()) as f32;
            (bound.for_any_weight().at(fit.sums), factor.larger(f32::MIN_POSITIVE))
        };
        Some(Self {
            outputs: bounds.into_iter().zip(node).map(output).collect(),
            score_scale,
            node_size: node.iter().map(|fit| f64::from(fit.score.abs())).sum(),
            totals: Default::default(),
        })
    }

    /// The sum that a candidate must reach to gain `gain` at a node whose score is `node_score`.
    pub(super) fn cutoff(&self, gain: f32, node_score: f64) -> f32 {
        // Each output adds a rounding to the sum, and its term may underflow.
        let n_outputs = self.outputs.len() as f32;
        let (gain, rounding) = (f64::from(gain), ROUNDING + f64::from(n_outputs * f32::EPSILON));
        let least_score = gain + node_score - rounding * (gain + self.node_size);
        ((least_score * self.score_scale) as f32 - n_outputs * f32::MIN_POSITIVE).larger(0.0)
    }

    /// Fills [`totals`](Self::totals) for a column, and writes each output's `missing` sums.
    #[inline(always)]
    pub(super) fn load(
        &mut self,
        planes: &[&[Sums]],
        node: &[NodeFit],
        missing: &mut [Sums],
        scratch: &mut Scratch,
    ) {
        let [right, left] = &mut self.totals;
        right.clear();
        right.resize(planes[0].len(), 0.0);
        left.clear();
        let outputs = self.outputs.iter().zip(planes).zip(node).zip(missing);
        for (((&(bound, factor), cells), fit), missing) in outputs {
            *missing = fit.sums - scratch.load(bound.gain_bound, cells);
            // The two sums are the same up to the first output that has missing values.
            if left.is_empty() && *missing != Sums::default() {
                left.extend_from_slice(right);
            }
            for (totals, extra) in [(&mut *right, Sums::default()), (&mut *left, *missing)] {
                if !totals.is_empty() {
                    scratch.add_bounds(bound, extra, factor, totals);
                }
            }
        }
    }
}

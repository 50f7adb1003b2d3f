//! Cached margins in fixed point, from which a dropped tree can be subtracted exactly.
//!
//! Subtracting a float does not undo adding it, so float margins would depend on their history, and
//! a resumed job would drift. Here each weighted leaf is rounded to a whole number of steps, and
//! the steps are summed exactly. Changing some trees' weights costs a traversal of those trees
//! alone.

use hedgerow_core::Planes;
use hedgerow_core::Result;
use hedgerow_core::data::AlignedFeatures;
use hedgerow_core::math::{MinMax, libm};
use hedgerow_core::tree::Tree;
use ndarray::Zip;

use crate::ensemble::GbTree;
use crate::predictor::Predictor;

/// The step changes by this many bits at a time, since each change means traversing every tree
/// again.
const STEP_BITS: i32 = 8;

/// A bound on any margin's distance from its start: the sum of each tree's largest value.
#[derive(Clone, Copy, Default)]
pub(super) struct MarginBound(f64);

impl MarginBound {
    pub(super) fn include(&mut self, tree: &Tree) {
        let values = (0..tree.n_nodes()).flat_map(|node| tree.value(node));
        self.0 += f64::from(values.fold(0.0f32, |largest, value| largest.larger(value.abs())));
    }

    /// The fixed-point step: a power of two such that the bound is under 2^61 steps.
    fn step(self) -> f64 {
        let (_, exponent) = libm::frexp(self.0);
        libm::scalbn(1.0, (exponent.div_euclid(STEP_BITS) + 1) * STEP_BITS - 61)
    }
}

/// The cached margins of one set of rows.
pub(super) struct MarginCache {
    start: Planes<f32>,
    sums: Planes<i64>,
    step: f64,
    /// The weight at which each tree is in `sums`. Later trees are not in it.
    weights: Vec<f32>,
}

impl MarginCache {
    /// A cache that holds no trees yet, for rows whose margins begin at `start`.
    pub(super) fn new(start: Planes<f32>) -> Result<Self> {
        let sums = Planes::zeros_within(start.n_rows(), start.n_outputs(), start.budget())?;
        Ok(Self { start, sums, step: MarginBound::default().step(), weights: Vec::new() })
    }

    /// Sets `margins` to those of the trees of `model` at these `weights`.
    pub(super) fn update_margins(
        &mut self,
        model: &GbTree,
        weights: &[f32],
        bound: MarginBound,
        features: &AlignedFeatures<'_>,
        margins: &mut Planes<f32>,
    ) -> Result<()> {
        let step = bound.step();
        if step != self.step {
            self.sums.view_mut().fill(0);
            self.weights.clear();
            self.step = step;
        }
        self.weights.resize(weights.len(), 0.0);
        let changed: Vec<usize> =
            (0..weights.len()).filter(|&idx| weights[idx] != self.weights[idx]).collect();
        let steps = |weight: f32, value: f32| (f64::from(weight * value) / step) as i64;
        let difference = |position: usize, value| {
            steps(weights[changed[position]], value) - steps(self.weights[changed[position]], value)
        };
        Predictor::mapped(changed.iter().map(|&idx| model.tree(idx)), difference)
            .add_all(features, self.sums.view_mut())?;
        self.weights.copy_from_slice(weights);
        Zip::from(margins.view_mut()).and(self.start.view()).and(self.sums.view()).par_for_each(
            |margin, &start, &sum| *margin = (f64::from(start) + sum as f64 * step) as f32,
        );
        Ok(())
    }
}

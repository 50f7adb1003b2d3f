//! Harrell's C-index: of the pairs of rows in which it is known whose event came first, the share
//! in which the model gives that row the higher risk, with a tie counting half.
//!
//! One row's event is known to be first if its upper bound is below the other's lower bound, or
//! equal to it while the other is censored. For right-censored data that is Harrell's rule, and it
//! covers left- and interval-censored rows as well. A pair weighs the product of its rows' weights.
//!
//! Rows are visited in order of lower bound. Each is compared at once with all rows whose events
//! are already over, which are kept in a [`FenwickTree`] by risk. That takes `O(n log n)`.

use hedgerow_core::data::Targets;
use hedgerow_core::ndarray::ArrayView2;
use hedgerow_core::params::ParamSet;
use hedgerow_core::plugin::{Direction, Metric, Objective, RiskDirection};
use hedgerow_core::{Context, Result, register_metric};
use rayon::prelude::*;

use crate::fenwick::FenwickTree;
use crate::queries::single_predictions;

register_metric!("c-index", Concordance);

/// Harrell's concordance index: the chance that a survival model gives the higher risk to the one
/// of two rows whose event came first.
#[derive(ParamSet)]
struct Concordance {
    #[param(skip, default = RiskDirection::HigherIsSooner)]
    risk_direction: RiskDirection,
}

impl Metric for Concordance {
    fn direction(&self) -> Direction {
        Direction::Maximize
    }

    fn set_objective(&mut self, objective: &dyn Objective) -> Result<(), String> {
        self.risk_direction = objective.risk_direction().ok_or("it needs a survival objective")?;
        Ok(())
    }

    fn evaluate(
        &self,
        predictions: ArrayView2<'_, f32>,
        targets: &Targets,
        context: &Context,
    ) -> Result<f64> {
        let sign = if self.risk_direction == RiskDirection::HigherIsSooner { 1.0 } else { -1.0 };
        let bounds = targets.survival_bounds()?;
        let rows = bounds.iter().zip(single_predictions(predictions)?).enumerate();
        let rows = rows.map(|(row, (bounds, prediction))| {
            let [lower, upper] = bounds.times();
            [lower, upper, sign * prediction, targets.weight(row) as f32]
        });
        let mut by_lower = context.gather_rows(rows.collect())?;
        let mut by_upper = by_lower.clone();
        // Times are not negative, so they sort as their bits do. Among equal lower bounds, exact
        // times come first. Stable sorts fix the order of the floating-point sums.
        by_lower.par_sort_by_key(|&[lower, upper, ..]| (lower.to_bits(), upper.to_bits()));
        by_upper.par_sort_by_key(|&[_, upper, ..]| upper.to_bits());

        let mut over = FenwickTree::default();
        over.reset(by_lower.iter().map(|&[_, _, risk, _]| risk));
        let mut pending = by_upper.into_iter().peekable();
        let (mut concordant, mut comparable, mut weight_over) = (0.0, 0.0, 0.0);
        for [lower, upper, risk, weight] in by_lower {
            let is_over = |&[_, end, ..]: &[f32; 4]| end < lower || (end == lower && lower < upper);
            while let Some([_, _, risk, weight]) = pending.next_if(is_over) {
                over.add(risk, weight.into());
                weight_over += f64::from(weight);
            }
            concordant += f64::from(weight) * over.above(risk);
            comparable += f64::from(weight) * weight_over;
        }
        Ok((concordant / comparable).clamp(0.0, 1.0))
    }
}

//! The form of an objective's prediction intervals.
//!
//! An interval starts from a *core*: the prediction itself, or the range between two predicted
//! quantiles. The core is widened on each side by a *slack* times the row's *spread*, and clipped
//! to the labels' range. Calibration finds the slack. Any core and spread give the requested
//! coverage on average, and good ones give it for each kind of row.

use crate::math::MinMax;
use crate::math::libm::pow;

/// The form of an objective's prediction intervals. The default is one width for every row, around
/// each output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct IntervalRule {
    levels: Option<Levels>,
    spread_power: f64,
    range: [f32; 2],
}

/// The indices of the quantile outputs that an interval is made from.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Levels {
    outer: [usize; 2],
    /// The first and last of the outputs whose level is nearest to one half.
    middle: [usize; 2],
}

impl Default for IntervalRule {
    fn default() -> Self {
        Self { levels: None, spread_power: 0.0, range: [f32::MIN, f32::MAX] }
    }
}

impl IntervalRule {
    /// The rule for outputs that are quantiles or expectiles of one label at these `levels`. There
    /// is one interval, from the lowest level to the highest. Its prediction is the output whose
    /// level is nearest to one half, or the mean of two that are equally near.
    pub fn between_levels(levels: &[f32]) -> Self {
        /// The tolerance within which levels such as 0.05 and 0.95 count as equally near to one
        /// half.
        const ROUNDING: f32 = 1e-6;
        let mut order: Vec<usize> = (0..levels.len()).collect();
        order.sort_by(|&a, &b| levels[a].total_cmp(&levels[b]));
        let distance = |idx: usize| (levels[idx] - 0.5).abs();
        let least = order.iter().map(|&idx| distance(idx)).fold(f32::INFINITY, f32::smaller);
        let ends = |indices: &[usize]| Some([*indices.first()?, *indices.last()?]);
        let outer = ends(&order);
        order.retain(|&idx| distance(idx) <= least + ROUNDING);
        let levels = outer.zip(ends(&order)).map(|(outer, middle)| Levels { outer, middle });
        Self { levels, ..Self::default() }
    }

    /// The rule for labels that are not negative, and whose variance grows as their mean to this
    /// `power`: 1 for Poisson counts, and 2 for relative errors.
    pub fn with_variance_power(power: f32) -> Self {
        Self { spread_power: f64::from(power) / 2.0, ..Self::default() }.within(0.0, f32::MAX)
    }

    /// Clips the intervals to the `least` and the `most` that a label can be.
    pub fn within(self, least: f32, most: f32) -> Self {
        Self { range: [least, most], ..self }
    }

    /// How many intervals a row of `n_outputs` predictions has: one for each label.
    pub(crate) fn n_intervals(&self, n_outputs: usize) -> usize {
        if self.levels.is_some() { 1 } else { n_outputs }
    }

    /// One label's prediction and the ends of its core, from a row's `predictions`.
    pub(crate) fn core(&self, predictions: &[f32], label_idx: usize) -> [f32; 3] {
        let of = |output_idx: usize| predictions[output_idx].clamp(f32::MIN, f32::MAX);
        match self.levels {
            Some(Levels { outer, middle }) => {
                [of(middle[0]).midpoint(of(middle[1])), of(outer[0]), of(outer[1])]
            }
            None => [of(label_idx); 3],
        }
    }

    /// The least slack with which a core's interval holds `label`.
    pub(crate) fn slack_for(&self, core: [f32; 3], label: f32) -> f64 {
        let ([prediction, low, high], label) = (core.map(f64::from), f64::from(label));
        let (excess, spread) = ((low - label).larger(label - high), self.spread(prediction));
        let slack = excess / spread;
        // Integer labels can put many rows exactly on an interval's edge, and rounding must not
        // exclude them.
        if slack * spread < excess { slack.next_up() } else { slack }
    }

    /// A core's prediction and the ends of its interval, which always holds that prediction.
    pub(crate) fn widen(&self, core: [f32; 3], slack: f64) -> [f32; 3] {
        let ([prediction, low, high], [least, most]) = (core, self.range);
        let reach = slack * self.spread(prediction.into());
        let lower = ((f64::from(low) - reach) as f32).larger(least);
        let upper = ((f64::from(high) + reach) as f32).smaller(most);
        [prediction, lower.smaller(prediction), upper.larger(prediction)]
    }

    fn spread(&self, prediction: f64) -> f64 {
        pow(prediction.larger(f32::MIN_POSITIVE.into()), self.spread_power)
    }
}

//! Kaplan and Meier's estimate of a survival curve, from times that may be right-censored.
//!
//! At each time, the curve is multiplied by the share of the weight at risk that goes on. Where an
//! event and a censoring are tied, the event is taken to come first.

use rayon::prelude::*;

/// A curve that starts at 1 and falls in steps.
///
/// ```
/// use hedgerow_core::survival::KaplanMeier;
///
/// // Events at 1 and 3, and two rows last seen at 2 and 4. Each has a weight of 1.
/// let curve = KaplanMeier::of_events([1.0, -2.0, 3.0, -4.0].map(|time| [time, 1.0]));
/// assert_eq!(curve.steps(), [(1.0, 0.75), (3.0, 0.375)]);
/// assert_eq!(curve.at(2.5), 0.75);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct KaplanMeier {
    steps: Vec<(f32, f64)>,
}

/// The weight of the events and censorings at one time, and of the rows that last longer.
struct RiskSet {
    time: f32,
    events: f64,
    censored: f64,
    later: f64,
}

impl KaplanMeier {
    /// The chance that the event has not happened yet, from `rows` of a
    /// [signed time](crate::data::Targets::signed_times) and a weight.
    pub fn of_events(rows: impl IntoIterator<Item = [f32; 2]>) -> Self {
        Self::new(rows, |set| [set.events, set.censored + set.later])
    }

    /// The chance of not having been censored yet, from the same `rows`.
    pub fn of_censoring(rows: impl IntoIterator<Item = [f32; 2]>) -> Self {
        Self::new(rows, |set| [set.censored, set.later])
    }

    /// `split` gives the weight that leaves the risk set at a time, and the weight that stays.
    fn new(rows: impl IntoIterator<Item = [f32; 2]>, split: fn(&RiskSet) -> [f64; 2]) -> Self {
        let (mut steps, mut chance) = (Vec::new(), 1.0);
        for set in risk_sets(rows) {
            let [leaving, staying] = split(&set);
            if leaving > 0.0 {
                chance *= staying / (leaving + staying);
                steps.push((set.time, chance));
            }
        }
        Self { steps }
    }

    /// The chance of lasting beyond `time`.
    pub fn at(&self, time: f32) -> f64 {
        let n_passed = self.steps.partition_point(|&(step, _)| step <= time);
        self.steps[..n_passed].last().map_or(1.0, |&(_, chance)| chance)
    }

    /// Each time at which the curve falls, in order, and its height from then on.
    pub fn steps(&self) -> &[(f32, f64)] {
        &self.steps
    }
}

fn risk_sets(rows: impl IntoIterator<Item = [f32; 2]>) -> Vec<RiskSet> {
    let mut rows: Vec<_> = rows.into_iter().collect();
    // A stable sort fixes the order of the floating-point sums.
    rows.par_sort_by_key(|&[time, _]| time.abs().to_bits());
    let (mut risk_sets, mut later) = (Vec::new(), 0.0);
    for tied in rows.chunk_by(|a, b| a[0].abs() == b[0].abs()).rev() {
        let [events, censored] = [true, false].map(|is_event| {
            let rows = tied.iter().filter(|&&[time, _]| (time > 0.0) == is_event);
            rows.map(|&[_, weight]| f64::from(weight)).sum::<f64>()
        });
        risk_sets.push(RiskSet { time: tied[0][0].abs(), events, censored, later });
        later += events + censored;
    }
    risk_sets.reverse();
    risk_sets
}

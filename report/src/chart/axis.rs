//! A chart's axes: their ranges, ticks and labels.

use hedgerow_core::math::MinMax;

use crate::text;

/// The approximate number of tick steps on an axis.
const N_STEPS: f64 = 6.0;
/// The padding at each end of an axis, as a share of its range.
const PADDING: f64 = 0.04;
/// Values are clamped to this size, so that their differences are finite.
const LIMIT: f64 = 1e300;

/// One axis of a chart. Invariant: its ends are finite and distinct.
#[derive(Clone, Debug)]
#[must_use]
pub(crate) struct Axis {
    /// The values at the axis's start and end: left and right, or bottom and top.
    ends: [f64; 2],
    pub(super) ticks: Vec<(f64, String)>,
    /// The midpoint and the name of each strip that `add_strip` appended.
    pub(super) strips: Vec<(f64, String)>,
    pub(super) title: String,
    /// Whether the ticks are category names and not numbers.
    pub(super) is_named: bool,
}

impl Axis {
    /// An axis with round ticks, which holds all the finite `values`.
    pub(crate) fn spanning(values: impl IntoIterator<Item = f64>) -> Self {
        Self::with_least_step(values, 0.0)
    }

    /// As `spanning`, with ticks only at whole numbers.
    pub(crate) fn counting(values: impl IntoIterator<Item = f64>) -> Self {
        Self::with_least_step(values, 1.0)
    }

    /// An axis from 0 to 100%.
    pub(crate) fn shares() -> Self {
        let ticks = (0..=4).map(|idx| (f64::from(idx) / 4.0, format!("{}%", 25 * idx))).collect();
        Self::new([-0.02, 1.02], ticks)
    }

    /// A categorical axis, with a band for each name centred on 0, 1, 2 and so on.
    pub(crate) fn named(names: impl IntoIterator<Item = String>) -> Self {
        let ticks: Vec<_> = (0..).map(f64::from).zip(names).collect();
        let ends = [-0.5, ticks.len().max(1) as f64 - 0.5];
        Self { is_named: true, ..Self::new(ends, ticks) }
    }

    fn new(ends: [f64; 2], ticks: Vec<(f64, String)>) -> Self {
        Self { ends, ticks, strips: Vec::new(), title: String::new(), is_named: false }
    }

    fn with_least_step(values: impl IntoIterator<Item = f64>, least_step: f64) -> Self {
        let [mut low, mut high] =
            extent(values).unwrap_or([0.0, 1.0]).map(|x| x.clamp(-LIMIT, LIMIT));
        if high - low <= (high.abs() * 1e-12).larger(1.0 / LIMIT) {
            let half = if high.abs() > 1e-100 { high.abs() / 10.0 } else { 1.0 };
            (low, high) = (low - half, high + half);
        }
        let (step, padding) =
            (round_step((high - low) / N_STEPS).larger(least_step), PADDING * (high - low));
        let ends = [low - padding, high + padding];
        let multiples = (ends[0] / step).ceil() as i64..=(ends[1] / step).floor() as i64;
        let largest = low.abs().larger(high.abs());
        let tick =
            |multiple| (multiple as f64 * step, label(multiple as f64 * step, step, largest));
        Self::new(ends, multiples.map(tick).collect())
    }

    pub(crate) fn titled(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    pub(crate) fn with_ticks(self, ticks: Vec<(f64, String)>) -> Self {
        Self { ticks, ..self }
    }

    pub(crate) fn reversed(self) -> Self {
        Self { ends: [self.ends[1], self.ends[0]], ..self }
    }

    pub(crate) fn ends(&self) -> [f64; 2] {
        self.ends
    }

    /// Extends the axis by a strip for special values, such as missing ones, and returns the
    /// strip's ends.
    pub(crate) fn add_strip(&mut self, name: &str) -> [f64; 2] {
        let [start, end] = self.ends;
        self.ends[1] += 0.2 * (end - start);
        self.strips.push((end.midpoint(self.ends[1]), name.to_owned()));
        [end, self.ends[1]]
    }

    /// A value's position along the axis, clamped to the range from 0 to 1.
    pub(crate) fn share(&self, value: f64) -> f64 {
        let [start, end] = self.ends;
        if value.is_nan() { 0.0 } else { ((value - start) / (end - start)).clamp(0.0, 1.0) }
    }
}

/// The minimum and maximum of the finite values.
pub(crate) fn extent(values: impl IntoIterator<Item = f64>) -> Option<[f64; 2]> {
    let finite = values.into_iter().filter(|value| value.is_finite());
    finite.map(|value| [value; 2]).reduce(|a, b| [a[0].smaller(b[0]), a[1].larger(b[1])])
}

/// A tick step near `rough` that is 1, 2 or 5 times a power of ten.
fn round_step(rough: f64) -> f64 {
    let power = text::exponent(rough);
    let times = |digit: u8| format!("{digit}e{power}").parse().unwrap_or(rough);
    [1, 2, 5].map(times).into_iter().find(|&step| step >= 0.85 * rough).unwrap_or(times(10))
}

/// A tick's label, with just enough digits to tell it from the next.
fn label(value: f64, step: f64, largest: f64) -> String {
    let last_digit = text::exponent(step);
    let is_plain = last_digit >= -4 && (largest < 1e6 || (last_digit < 4 && largest < 1e12));
    text::with_minus(&match value {
        0.0 => "0".to_owned(),
        _ if is_plain => format!("{value:.*}", (-last_digit).max(0) as usize),
        _ => format!("{value:.*e}", (text::exponent(value) - last_digit).max(0) as usize),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Axis {
        pub(crate) fn labels(self) -> String {
            self.ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
        }
    }

    #[test]
    fn ticks_are_round_and_distinct() {
        assert_eq!(Axis::spanning([-0.31, 0.7]).labels(), "−0.2 0 0.2 0.4 0.6");
        assert_eq!(
            Axis::spanning([0.0, 3e10]).labels(),
            "0 5e9 1.0e10 1.5e10 2.0e10 2.5e10 3.0e10"
        );
        assert_eq!(Axis::counting([20_180_131.0, 20_180_132.0]).labels(), "20180131 20180132");
    }

    #[test]
    fn any_values_make_an_axis_on_which_any_value_has_a_place() {
        let odd = [0.0, 7.0, 5e-324, 1e-300, f64::MAX, f64::MIN, f64::INFINITY, f64::NAN];
        for (a, b) in odd.iter().flat_map(|&a| odd.map(|b| (a, b))) {
            let axis = Axis::spanning([a, b]);
            assert!((2..=9).contains(&axis.ticks.len()), "{a} {b}: {axis:?}");
            assert!(odd.iter().all(|&value| (0.0..=1.0).contains(&axis.share(value))));
        }
    }
}

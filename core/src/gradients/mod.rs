//! Gradients as an objective gives them, and as the exact integers that histograms sum.

mod fixed;
mod fixed_point;
mod pair;
mod rounding;
mod stats;

pub use fixed::FixedGradients;
pub use fixed_point::{FixedPoint, Precision};
pub use pair::{GradientPair, Sums};
pub use stats::{CoarseCounts, Extremes, GradientStats, MagnitudeSums};

//! Gradients as an objective gives them, and as the exact integers that histograms sum.

mod fixed;
mod pair;
mod rounding;
mod stats;

pub use fixed::{FixedGradients, Precision};
pub use pair::{GradientPair, Sums};

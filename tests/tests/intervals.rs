//! Conformal prediction intervals.

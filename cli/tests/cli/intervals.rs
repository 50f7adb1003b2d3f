//! Prediction intervals.

//! The losses that hedgerow trains on.
//!
//! The crate exports nothing: linking it registers them by name. Each file holds one family, and
//! opens with its formulas, in which `m` is a margin, `y` a label, and `g` and `h` the loss's first
//! and second derivatives. Those leave out the row's weight, which is applied later, in `f64`.

mod absolute_error;
mod aft;
mod cox;
mod expectile;
mod hinge;
mod lambda_rank;
mod levels;
mod logistic;
mod positive_weight;
mod pseudo_huber;
mod quantile;
mod smoothing;
mod softmax;
mod squared_error;
mod squared_log_error;
mod tweedie;

#[cfg(test)]
mod tests;

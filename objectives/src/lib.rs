//! The losses that hedgerow trains on.
//!
//! The crate exports nothing: linking it registers them by name. Each file holds one family, and
//! opens with its formulas, in which `m` is a margin, `y` a label, and `g` and `h` the loss's first
//! and second derivatives. Those leave out the row's weight, which is applied later, in `f64`.

mod logistic;
mod positive_weight;
mod softmax;
mod squared_error;

#[cfg(test)]
mod tests;

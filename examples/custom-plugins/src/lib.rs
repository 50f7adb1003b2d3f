//! An objective, a metric and a tree updater, written against hedgerow's public API alone.
//!
//! The crate exports nothing: linking it registers `binary:focal`, `brier` and `round_leaves`.

mod brier;
mod focal;
mod round_leaves;

/// Has the code in the guide compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/plugins.md")]
struct Guide;

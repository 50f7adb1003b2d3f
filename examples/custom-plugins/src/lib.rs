//! Five kinds of plugin, written against hedgerow's public API alone.
//!
//! The crate exports nothing. Linking it registers the objective `binary:focal`, the metric `brier`,
//! the tree updater `round_leaves`, the booster `componentwise` and the histogram backend `plain`.

mod brier;
mod componentwise;
mod focal;
mod plain_backend;
mod round_leaves;

/// Has the code in the guide compiled and run.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/plugins.md")]
struct Guide;

//! The metrics that hedgerow reports.
//!
//! The crate exports nothing: linking it registers them by name. Each file holds one family, and
//! opens with its formulas, in which `p` is a prediction, `y` a label, and `⟨x⟩` the weighted mean
//! of `x` over the rows of all workers. No value depends on the number of threads or workers.

mod asymmetric;
mod auc;
mod binary;
mod brier;
mod concordance;
mod confusion;
mod curve;
mod fenwick;
mod intervals;
mod labels;
mod likelihood;
mod multiclass;
mod queries;
mod ranking;
mod regression;
mod significance;
mod survival;

#[cfg(test)]
mod tests;

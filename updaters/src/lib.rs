//! hedgerow's tree and linear updaters, and its CPU histogram backend. Linking this crate registers
//! them; it exports nothing.
//!
//! **A split is chosen in `split`.** `SplitSearch::evaluate` in `split/search.rs` computes one
//! candidate's gain and keeps the best, with the formulas of `penalty`. `grower/select.rs` then
//! takes the best over all groups of columns and all workers.
//!
//! | Module | Its job |
//! |---|---|
//! | `hist` | The updaters of `tree_method=hist` and `approx`: sample rows, round gradients, call `grower` |
//! | `grower` | Decides which nodes to expand and when, and assembles the tree |
//! | `split` | Finds a node's best split in its histogram |
//! | `cpu` | The CPU backend: partitions rows and builds histograms |
//! | `exact` | `tree_method=exact`, which scans sorted values in place of histograms |
//! | `prune`, `refresh` | Updaters that change an existing tree |
//! | `penalty`, `constraints`, `sampling` | Leaf weights and gains, and the limits on which splits are tried |
//! | `linear` | Coordinate descent, for `gblinear` |

mod constraints;
mod cpu;
mod exact;
mod grower;
mod hist;
mod linear;
mod penalty;
mod prune;
mod refresh;
mod sampling;
mod split;

//! hedgerow's tree updaters and its CPU histogram backend.
//!
//! Linking this crate registers them; it exports nothing. `hist` holds the two updaters that round
//! the gradients and hand them to `grower`. The grower only schedules: `split` finds a node's best
//! split in a histogram, and `cpu` does all the work that touches rows.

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

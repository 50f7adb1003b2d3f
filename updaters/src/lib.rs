//! hedgerow's tree updaters and its CPU histogram backend.
//!
//! Linking this crate registers them; it exports nothing. `hist` is the updater, which rounds the
//! gradients and hands them to `grower`. The grower only schedules: `split` finds a node's best
//! split in a histogram, and `cpu` does all the work that touches rows.

mod cpu;
mod grower;
mod hist;
mod penalty;
mod sampling;
mod split;

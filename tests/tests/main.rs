//! Tests that cross hedgerow's crates. They go through the public API, as a user would.

mod bad_input;
mod boosters;
mod checkpoints;
mod columns;
mod cross_validation;
mod explaining;
mod fitting;
mod foreign;
mod gpu;
mod intervals;
mod losses;
mod meaning;
mod model_files;
mod oracle;
mod paged;
mod prediction;
mod ranking;
mod reference;
mod registries;
mod rounds;
mod same_bytes;
mod support;
mod survival;
mod updaters;
mod validation;
mod workers;

//! Tests that cross hedgerow's crates. They go through the public API, as a user would.

mod bad_input;
mod columns;
mod fitting;
mod model_files;
mod oracle;
mod registries;
mod same_bytes;
mod support;
mod validation;

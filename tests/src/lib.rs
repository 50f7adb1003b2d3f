//! Tests that cross hedgerow's crates.

//! `hedgerow report`.

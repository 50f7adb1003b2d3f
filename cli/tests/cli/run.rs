//! `hedgerow run`.

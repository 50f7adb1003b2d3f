//! `hedgerow convert`.

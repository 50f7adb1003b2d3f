//! `hedgerow dump`, and importances.

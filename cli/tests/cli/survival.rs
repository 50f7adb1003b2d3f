//! Survival, from a table to curves.

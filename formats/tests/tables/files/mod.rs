//! The containers that a table comes in.

//! The ways in which people write a table's values and names.

mod survival;

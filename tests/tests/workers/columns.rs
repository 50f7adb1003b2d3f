//! Workers that each hold some columns of all the rows.

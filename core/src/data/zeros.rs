//! Data in which a value that a sparse row leaves out is zero, and not missing.

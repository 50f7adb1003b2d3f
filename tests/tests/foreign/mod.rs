//! Other libraries' model files.

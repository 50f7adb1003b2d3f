//! Contributions, interactions, importances and dumps.

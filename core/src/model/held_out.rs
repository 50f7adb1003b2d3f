//! The scores that a model had on rows that it was not trained on, which it keeps for reports.

use serde::{Deserialize, Serialize};

/// A model's scores on rows that it was not trained on. They hold only for the rounds that it had.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HeldOutScores {
    /// A hash of the features of the table that training was given, with any rows that were then
    /// held out of it. A report recognises that table by it.
    pub table_fingerprint: u64,
    /// The scores on each set of rows.
    pub sets: Vec<SetScores>,
}

/// The scores on one set of rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SetScores {
    /// What the rows are, such as `held out`. It is never a path.
    pub name: String,
    /// How many rows there are.
    pub n_rows: usize,
    /// Each metric's name, and its value for the finished model.
    pub scores: Vec<(String, f64)>,
    /// The round at which `curves` start.
    pub first_round: usize,
    /// Each watched metric's name, and its value after each round. A curve goes on past the
    /// model's last round if early stopping cut the model.
    pub curves: Vec<(String, Vec<f64>)>,
}

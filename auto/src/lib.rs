//! A model that needs no tuning. [`Auto`] trains a few *candidates* by cross-validation, stops each
//! early, and blends them by their out-of-fold predictions into one ordinary sum of trees.
//!
//! | Module | Its job |
//! |---|---|
//! | `job`, `outcome` | The public builder, and what it gives |
//! | `recipes` | The candidates' settings and the number of folds, for each effort and size of table |
//! | `problem` | The data and the objective, and the scale of that objective's derivatives |
//! | `copies` | Merges repeated rows, which would leak between folds |
//! | `folds` | Which rows each model is trained and scored on |
//! | `column`, `encoding`, `encoder` | Target statistics for categories, and splits on them as category splits |
//! | `linear`, `linear_trees` | A ridge regression for trees to start from, and the same as trees |
//! | `fold_models`, `progress` | The folds' models in training, and the calls between their rounds |
//! | `candidate` | Trains one recipe until its out-of-fold score stops improving |
//! | `blend`, `assemble` | Weighs the candidates, and makes one model of them |
//! | `leaks` | Finds a column that gives the label away |
//!
//! Nothing here knows an objective by name. What it needs of one, it gets from its derivatives.

mod assemble;
mod blend;
mod candidate;
mod column;
mod copies;
mod encoder;
mod encoding;
mod fold_models;
mod folds;
mod job;
mod leaks;
mod linear;
mod linear_trees;
mod outcome;
mod problem;
mod progress;
mod recipes;

pub use folds::FoldsBy;
pub use job::Auto;
pub use outcome::{Choice, Outcome};
pub use progress::Progress;
pub use recipes::Effort;

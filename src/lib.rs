//! Gradient boosting that is fast, takes XGBoost's parameters, and gives the same model, byte for
//! byte, on any number of threads.
//!
//! ```
//! use hedgerow::ndarray::Array2;
//! use hedgerow::{Dataset, Model, Params};
//!
//! let features = Array2::from_shape_fn((200, 2), |(row, column)| (row % (7 + column)) as f32);
//! let labels = &features.column(0) * &features.column(1);
//! let data = Dataset::new(&features)?.with_labels(&labels)?;
//! let model = hedgerow::train(&Params::new().set("max_depth", 4), &data, 100)?;
//! let loaded = Model::from_bytes(&model.to_bytes()?)?; // or `save` and `load`, for a file
//! let predictions = loaded.predict(&Dataset::new(&features)?)?;
//! assert!((predictions[[20, 0]] - labels[20]).abs() < 0.1);
//! # Ok::<(), hedgerow::Error>(())
//! ```
//!
//! [`Training`] adds validation sets, early stopping and callbacks:
//!
//! ```
//! # use hedgerow::ndarray::{Array2, s};
//! # use hedgerow::{Dataset, Params, Training};
//! let features = Array2::from_shape_fn((300, 1), |(row, _)| (row * 37 % 100) as f32);
//! let kinds = features.column(0).mapv(|height| if height < 40.0 { "shrub" } else { "tree" });
//! let train = Dataset::new(features.slice(s![..200, ..]))?.with_text_labels(kinds.slice(s![..200]))?;
//! let valid = Dataset::new(features.slice(s![200.., ..]))?.with_text_labels(kinds.slice(s![200..]))?;
//!
//! let params = Params::new().set("eval_metric", "error");
//! let trained = Training::new(&params, 1000).validate_on("valid", &valid).early_stopping(5).run(&train)?;
//! assert_eq!(trained.best.unwrap().score, 0.0);
//! assert!(trained.model.n_rounds() < 10);
//! # Ok::<(), hedgerow::Error>(())
//! ```
//!
//! # Cargo features
//!
//! `objectives`, `metrics`, `updaters` and `boosters` each link that family of built-in plugins,
//! `formats`, `parquet`, `arrow` and `xlsx` the table readers, `model-formats` other libraries'
//! model files, `auto` the model that needs no tuning, and `cluster` the TCP transport. All are on by default. `gpu` and `mpi`, which are
//! not, link the backend that `device=gpu` trains on and the MPI transport.
//! Plugins of your own are written against the `hedgerow-core` crate.

mod defaults;
mod families;
mod log;
mod spellings;

/// Runs the README's Rust example as a test.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

pub use defaults::{error_rate_metric, infer_objective, usual_metrics, with_classes_for};
#[cfg(feature = "auto")]
pub use hedgerow_auto as auto;
#[cfg(feature = "cluster")]
pub use hedgerow_cluster as cluster;
pub use hedgerow_core::data::{
    Categories, DateField, DateOrder, DatePart, DecimalMark, Features, LevelType, Narrowing, Pager,
    Paging, Reading, Schema, SparseMatrix, SurvivalColumns, Targets, Unit,
};
pub use hedgerow_core::params::{ByteSize, ParamDoc, ParamSet, ParamValue};
pub use hedgerow_core::plugin::{
    Coefficients, Direction, PlacedTree, PluginDoc, Structure, Task, all_plugins,
};
pub use hedgerow_core::survival;
pub use hedgerow_core::{
    BatchPredictor, Collective, Constraints, Dataset, Error, HeldOutScores, Importance, Model,
    Output, Params, Planes, PredictOptions, Reduce, Result, RowPredictor, SetScores, Solo,
    Warnings, ndarray, tree,
};
#[cfg(feature = "gpu")]
pub use hedgerow_gpu as gpu;
pub use hedgerow_support::{closest_name, files, format_score, limits, profile, threads};
pub use hedgerow_train::{
    Best, Callback, CheckpointStore, Checkpoints, CrossValidated, EarlyStopping, Event,
    ExplicitFold, Flow, Fold, FoldRows, Folds, History, Predictions, Score, Series, Spread,
    Stepper, Trained, Training, TrainingState, UnknownParams, check_param_names, check_params,
    general_params, param_spellings, splits_columns, table_fingerprint,
};
pub use log::TrainingLog;
pub use spellings::with_current_spellings;

/// The plugin traits and their registries, with every type that their methods take or return.
///
/// A crate that registers plugins depends on `hedgerow-core`, which the derive macros refer to.
pub mod plugin {
    pub use hedgerow_core::bins::{BinMatrix, Codes, Column, DenseBins, Layout, SparseBins};
    pub use hedgerow_core::data::{AlignedFeatures, ColumnShare, RowReader, Selection};
    pub use hedgerow_core::formula::{self, Formula};
    pub use hedgerow_core::gradients::*;
    pub use hedgerow_core::params::ParamReader;
    pub use hedgerow_core::plugin::*;
    pub use hedgerow_core::random::RandomKey;
    pub use hedgerow_core::{Context, Planes, math, sum_rows};
}

/// Reading tables, and writing a model's trees as text.
#[cfg(feature = "formats")]
pub mod formats {
    pub use hedgerow_interop::dump;
    pub use hedgerow_tables::*;
}

/// Trains a model on `data` for `n_rounds` rounds. [`Training`] has more options.
pub fn train(params: &Params, data: &Dataset<'_>, n_rounds: usize) -> Result<Model> {
    Ok(Training::new(params, n_rounds).run(data)?.model)
}

//! hedgerow's training loop, which Rust, the command line, Python, Dask and SageMaker all run.
//!
//! From the bottom up:
//!
//! | Module | Holds |
//! |---|---|
//! | `session` | One model in training, with its data and cached margins |
//! | `stepper` | [`Stepper`], the public handle on a session |
//! | `state` | [`TrainingState`]: one session, or one for each fold, with their history and early stopping |
//! | `checkpoint` | Saving that state, and resuming from it |
//! | `driver` | The loop over rounds, which calls the callbacks and saves the checkpoints |
//! | `training`, `cross_validation` | [`Training`], the builder that sets a job up and starts the loop |

mod agreement;
mod calibration;
mod callback;
mod check_params;
mod checkpoint;
mod config;
mod cross_validation;
mod driver;
mod early_stopping;
mod fingerprint;
mod folds;
mod functions;
mod gather;
mod history;
mod model_checkpoint;
mod params;
mod session;
mod state;
mod stepper;
mod training;

pub use callback::{Callback, Event, Flow};
pub use check_params::check_params;
pub use checkpoint::{CheckpointStore, Checkpoints};
pub use cross_validation::{CrossValidated, ExplicitFold, Fold};
pub use early_stopping::{Best, EarlyStopping};
pub use fingerprint::table_fingerprint;
pub use folds::{FoldRows, Folds};
pub use functions::Predictions;
pub use history::{History, Score, Series, Spread};
pub use params::{
    DefaultParams, GeneralParams, ParamRewriter, UnknownParams, check_param_names, general_params,
    overridden, param_spellings, splits_columns,
};
pub use state::{Trained, TrainingState};
pub use stepper::Stepper;
pub use training::Training;

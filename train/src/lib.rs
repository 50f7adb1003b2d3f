//! The one training loop, which Rust, the command line and Python all drive.
//!
//! A `session` is one model in training. A `job` advances one, or one for each fold, in step under
//! a stopping rule, and `drive` loops over its rounds with the callbacks and checkpoints.

mod agreement;
mod calibration;
mod callback;
mod checkpoint;
mod cross_validation;
mod drive;
mod early_stopping;
mod fingerprint;
mod folds;
mod general;
mod history;
mod job;
mod rehearsal;
mod resume;
mod session;
mod stepper;

pub use callback::{Callback, Flow};
pub use checkpoint::Checkpoints;
pub use cross_validation::{CrossValidated, Fold, Spread};
pub use early_stopping::{Best, EarlyStopping};
pub use folds::{FoldRows, Folds};
pub use general::{
    DefaultParams, Respell, UnknownParams, check_param_names, general_params, param_spellings,
    splits_columns,
};
pub use history::{History, Series};
pub use rehearsal::check_params;
pub use stepper::Stepper;

use hedgerow_core::data::Schema;
use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Dataset, Model, Params, Result, Warnings};

use calibration::Calibration;
use drive::Driver;
use session::Session;

/// A training job: its parameters, validation sets and stopping rule.
#[must_use]
pub struct Training<'a> {
    plan: Plan<'a>,
    driver: Driver<'a>,
    /// That of the prediction intervals, if the model is to have any.
    coverage: Option<f64>,
}

/// What a [`Session`] is set up from.
#[derive(Clone)]
struct Plan<'a> {
    params: Params,
    /// The name under which the training rows are scored, if they are.
    training_rows_name: Option<String>,
    validation: Vec<(String, Dataset<'a>)>,
    start: Option<Model>,
    /// Whether early stopping goes on from what `start` notes.
    resumes: bool,
    warnings: Warnings,
    unknown_params: UnknownParams,
    fold: Option<FoldPlan>,
}

/// What sets a fold's session apart.
#[derive(Clone)]
struct FoldPlan {
    /// The fold as messages name it.
    name: String,
    /// Prepared on all the rows, so that a fold that lacks a class still has its output.
    objective: Box<dyn SavedObjective>,
    /// That of a model of all the rows, so that the folds read other data alike.
    schema: Schema,
}

impl Plan<'_> {
    /// A validation set as messages name it.
    fn describe_set(&self, name: &str) -> String {
        let of_fold = self.fold.as_ref().map(|fold| format!(" of {}", fold.name));
        format!("the validation set {name:?}{}", of_fold.unwrap_or_default())
    }
}

/// What a training job produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model. With early stopping, it ends at the best round.
    pub model: Model,
    /// Each metric on each validation set, for every round that was run.
    pub history: History,
    /// With early stopping, the best round and its score.
    pub best: Option<Best>,
    /// How many rows were kept out of training, to calibrate intervals on.
    pub n_calibration_rows: usize,
}

impl Trained {
    /// One metric on one validation set as of the model's last round, if the job trained that.
    pub fn final_score(&self, set: &str, metric: &str) -> Option<f64> {
        let round_idx = self.model.n_rounds().checked_sub(self.history.rounds.start + 1)?;
        self.history.values(set, metric)?.get(round_idx).copied()
    }
}

impl<'a> Training<'a> {
    /// A job of `n_rounds` rounds, or fewer if it is stopped early.
    pub fn new(params: &Params, n_rounds: usize) -> Self {
        let plan = Plan {
            params: params.clone(),
            training_rows_name: None,
            validation: Vec::new(),
            start: None,
            resumes: false,
            warnings: Warnings::default(),
            unknown_params: UnknownParams::Refuse,
            fold: None,
        };
        Self { plan, driver: Driver::new(n_rounds), coverage: None }
    }

    /// Reports the metrics on `data` after each round. The training data itself is free to score.
    pub fn validate_on(mut self, name: impl Into<String>, data: &Dataset<'a>) -> Self {
        self.plan.validation.push((name.into(), data.clone()));
        self
    }

    /// Reports the metrics on the rows that are trained on too, as the first validation set.
    pub fn validate_on_training_rows(mut self, name: impl Into<String>) -> Self {
        self.plan.training_rows_name = Some(name.into());
        self
    }

    /// Stops when the last metric on the last validation set stops improving. Takes an
    /// [`EarlyStopping`], or just the number of rounds to wait.
    pub fn early_stopping(mut self, rule: impl Into<EarlyStopping>) -> Self {
        self.driver.early_stopping = Some(rule.into());
        self
    }

    /// Adds the rounds to `model`, which keeps its objective, its intercept and the codes of its
    /// classes and categories. New categories are appended, and a new class is an error. Its
    /// constraints hold unless the parameters give others.
    pub fn continue_from(mut self, model: Model) -> Self {
        self.plan.start = Some(model);
        self
    }

    /// As [`continue_from`](Self::continue_from), for a model that [`save_progress`] was given.
    /// Early stopping goes on from the best round that it notes. Nothing checks that the data and
    /// the parameters are the same, as [`checkpoints`](Self::checkpoints) does.
    ///
    /// [`save_progress`]: Self::save_progress
    pub fn resume_from(mut self, model: Model) -> Self {
        self.plan.resumes = true;
        self.continue_from(model)
    }

    /// After each round, gives `save` a model with every round so far, and with early stopping's
    /// state among its attributes. It is for platforms whose checkpoints must be models.
    pub fn save_progress(mut self, save: impl FnMut(&Model) -> Result<()> + 'a) -> Self {
        self.driver.progress = Some(Box::new(save));
        self
    }

    /// Gives the model prediction intervals that hold a share `coverage` of the labels, such as
    /// 0.9. A fifth of the rows, and at most 10,000, are kept out of training to calibrate them on.
    ///
    /// Cross-validation keeps none out: it calibrates its ensemble on the out-of-fold predictions.
    pub fn intervals(mut self, coverage: f64) -> Self {
        self.coverage = Some(coverage);
        self
    }

    /// Saves the job as it goes, and first resumes from what it saved before, to the very bytes of
    /// an unbroken run. Takes [`Checkpoints`], or just their folder.
    ///
    /// A damaged checkpoint is skipped for the one before it, with a warning. One of a job with
    /// other data or parameters is refused, but the number of rounds may rise, and the threads and
    /// the device may change.
    pub fn checkpoints(mut self, checkpoints: impl Into<Checkpoints>) -> Self {
        self.driver.checkpoints = Some(checkpoints.into());
        self
    }

    /// After every `n_rounds` rounds, gives `take` the model that the job would produce if it
    /// ended there, but for intervals; in cross-validation, each fold's in turn.
    pub fn snapshot_every(
        mut self,
        n_rounds: usize,
        take: impl FnMut(&Model) -> Result<()> + 'a,
    ) -> Self {
        self.driver.snapshots = Some((n_rounds.max(1), Box::new(take)));
        self
    }

    /// Calls `callback` as training goes, on the thread that calls [`run`](Self::run).
    pub fn callback(mut self, callback: impl Callback + 'a) -> Self {
        self.driver.callbacks.push(Box::new(callback));
        self
    }

    /// Changes parameters as training goes: `changes` is given each round's number, and returns
    /// those of the objective and the booster that are to have new values from then on. The data is
    /// not binned again.
    pub fn schedule(self, changes: impl FnMut(usize) -> Params + 'a) -> Self {
        self.callback(callback::Schedule(changes))
    }

    /// Sends warnings here, in place of standard error.
    pub fn warnings(mut self, warnings: Warnings) -> Self {
        self.plan.warnings = warnings;
        self
    }

    /// Sets what a parameter that no plugin knows leads to. The default is an error.
    pub fn unknown_params(mut self, policy: UnknownParams) -> Self {
        self.plan.unknown_params = policy;
        self
    }

    /// Trains on `data`.
    ///
    /// If that is joined, by [rows](Dataset::join) or by [columns](Dataset::join_columns), every
    /// worker must run the same job, and all get the same model. A validation set is then each
    /// worker's share of one table, and a callback that stops one worker stops them all.
    pub fn run(self, data: &Dataset<'a>) -> Result<Trained> {
        self.together(data, "one model", |training| training.train(data))
    }

    fn train(mut self, data: &Dataset<'a>) -> Result<Trained> {
        let set_aside = |coverage| Calibration::set_aside(coverage, &self.plan, data);
        let (calibration, rest) = self.coverage.map(set_aside).transpose()?.unzip();
        let session = Session::new(&self.plan, rest.as_ref().unwrap_or(data))?;
        calibration.as_ref().map(|one| one.rehearse(&self.plan, &session)).transpose()?;
        let job = self.driver.drive(vec![session])?;
        let mut trained = job.results()?.remove(0);
        if let Some(calibration) = calibration {
            calibration.calibrate(&mut trained.model, &job.sessions()[0])?;
            trained.n_calibration_rows = calibration.n_rows;
        }
        Ok(trained)
    }
}

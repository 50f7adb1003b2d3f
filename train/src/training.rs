//! The builder of a training job.

use hedgerow_core::{Dataset, Model, Output, Params, Result, Warnings};
use ndarray::Array2;

use crate::agreement;
use crate::calibration::Calibration;
use crate::callback::{Callback, Schedule, Snapshots};
use crate::checkpoint::Checkpoints;
use crate::config::SessionConfig;
use crate::driver::Driver;
use crate::early_stopping::EarlyStopping;
use crate::functions::Predictions;
use crate::history::Score;
use crate::params::UnknownParams;
use crate::session::Session;
use crate::state::Trained;
use crate::stepper::Stepper;

type Postprocess<'a> = Box<dyn FnOnce(Model) -> Result<Model> + 'a>;

/// A training job: its parameters, validation sets and stopping rule.
#[must_use]
pub struct Training<'a> {
    pub(crate) config: SessionConfig<'a>,
    pub(crate) driver: Driver<'a>,
    /// The coverage of the prediction intervals, if the model is to have any.
    pub(crate) coverage: Option<f64>,
    snapshot_period: Option<usize>,
    postprocess: Option<Postprocess<'a>>,
}

impl<'a> Training<'a> {
    /// A job of `n_rounds` rounds, or fewer if it is stopped early.
    pub fn new(params: &Params, n_rounds: usize) -> Self {
        Self {
            config: SessionConfig::new(params.clone()),
            driver: Driver::new(n_rounds),
            coverage: None,
            snapshot_period: None,
            postprocess: None,
        }
    }

    /// Reports the metrics on `data` after each round. The training data itself is free to score.
    pub fn validate_on(mut self, name: impl Into<String>, data: &Dataset<'a>) -> Self {
        self.config.validation.push((name.into(), data.clone()));
        self
    }

    /// Reports the metrics on the rows that are trained on too, as the first validation set.
    pub fn validate_on_training_rows(mut self, name: impl Into<String>) -> Self {
        self.config.training_rows_name = Some(name.into());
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
        self.config.start = Some(model);
        self
    }

    /// Gives the model prediction intervals that hold a share `coverage` of the labels, such as
    /// 0.9. A fifth of the rows, and at most 10,000, are kept out of training to calibrate them on.
    ///
    /// A classifier gets sets of classes that hold that share.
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
    /// the device may change. The state of callbacks and functions is not saved.
    pub fn checkpoints(mut self, checkpoints: impl Into<Checkpoints>) -> Self {
        self.driver.checkpoints = Some(checkpoints.into());
        self
    }

    /// Takes the gradients and hessians from `function`, in place of the objective's. It is given
    /// the margins of this worker's rows, and returns two arrays of their shape, which no weight
    /// multiplies. The objective still sets the intercept, the link and the default metric.
    pub fn objective_fn(
        mut self,
        function: impl FnMut(Predictions<'_>) -> Result<[Array2<f32>; 2]> + 'a,
    ) -> Self {
        self.driver.functions.objective = Some(Box::new(function));
        self
    }

    /// Reports the scores that `function` gives each validation set, after those of the metrics.
    /// It is given the set's values, margins, classes or probabilities, as `output` says.
    ///
    /// With several workers only the first one's function is called, on the predictions and targets
    /// of all the rows, so that the scores do not depend on how the rows are shared out.
    pub fn metric_fn(
        mut self,
        output: Output,
        function: impl FnMut(Predictions<'_>) -> Result<Vec<Score>> + 'a,
    ) -> Self {
        self.driver.functions.metric = Some((output, Box::new(function)));
        self.config.has_metric_fn = true;
        self
    }

    /// Calls `callback` as training goes, on the thread that calls [`run`](Self::run).
    pub fn callback(mut self, callback: impl Callback + 'a) -> Self {
        self.driver.callbacks.push(Box::new(callback));
        self
    }

    /// After every `n_rounds` rounds, gives `take` the model that the job would produce if it
    /// ended there, but for intervals; in cross-validation, each fold's in turn.
    pub fn snapshot_every(
        mut self,
        n_rounds: usize,
        take: impl FnMut(&Model) -> Result<()> + 'a,
    ) -> Self {
        let period = n_rounds.max(1);
        self.snapshot_period = Some(period);
        self.callback(Snapshots { period, take })
    }

    /// Changes parameters as training goes: `changes` is given each round's number, and returns
    /// those of the objective and the booster that are to have new values from then on. The data is
    /// not binned again.
    pub fn schedule(self, changes: impl FnMut(usize) -> Params + 'a) -> Self {
        self.callback(Schedule(changes))
    }

    /// Has [`run`](Self::run) pass the trained model through `function`, before it calibrates any
    /// intervals.
    pub fn postprocess(mut self, function: impl FnOnce(Model) -> Result<Model> + 'a) -> Self {
        self.postprocess = Some(Box::new(function));
        self
    }

    /// Sends warnings here, in place of standard error.
    pub fn warnings(mut self, warnings: Warnings) -> Self {
        self.config.warnings = warnings;
        self
    }

    /// Sets what a parameter that no plugin knows leads to. The default is an error.
    pub fn unknown_params(mut self, policy: UnknownParams) -> Self {
        self.config.unknown_params = policy;
        self
    }

    /// Trains on `data`.
    ///
    /// If that is joined, by [rows](Dataset::join) or by [columns](Dataset::join_columns), every
    /// worker must run the same job, and all get the same model. A validation set is then each
    /// worker's share of one table, and a callback that stops one worker stops them all.
    pub fn run(self, data: &Dataset<'a>) -> Result<Trained> {
        self.on_all_workers(data, "one model", |training| training.train(data))
    }

    /// Sets the job up, and leaves its rounds to the caller. Of its options, only the parameters,
    /// the model to continue and the treatment of warnings apply.
    pub fn step_by_step(self, data: &Dataset<'a>) -> Result<Stepper<'a>> {
        let (validation, training_rows_name) = (Vec::new(), None);
        let config =
            SessionConfig { validation, training_rows_name, is_stepped: true, ..self.config };
        Session::new(&config, data).map(Stepper::new)
    }

    fn train(mut self, data: &Dataset<'a>) -> Result<Trained> {
        let hold_out = |coverage| Calibration::hold_out(coverage, &self.config, data);
        let (calibration, rest) = self.coverage.map(hold_out).transpose()?.unzip();
        let rows = rest.unwrap_or_else(|| data.clone());
        let mut state = self.driver.set_up(vec![(self.config.clone(), rows)])?;
        if let Some(calibration) = &calibration {
            calibration.check(&self.config, &state.models()[0].lock())?;
        }
        self.driver.run(&mut state)?;
        let mut trained = state.results()?.remove(0);
        if let Some(postprocess) = self.postprocess {
            trained.model = postprocess(trained.model)?;
        }
        if let Some(calibration) = calibration {
            calibration.calibrate(&mut trained.model, &state.models()[0].lock())?;
            trained.n_calibration_rows = calibration.n_rows;
        }
        Ok(trained)
    }

    /// Runs `work` once all the workers of `data` are known to have been given the same job, and
    /// tells the others if it fails here. `folds` describes the job's folds.
    pub(crate) fn on_all_workers<T>(
        mut self,
        data: &Dataset<'a>,
        folds: &str,
        work: impl FnOnce(Self) -> Result<T>,
    ) -> Result<T> {
        let mut settings = self.driver.settings();
        let options = [
            ("folds", Some(folds.to_owned())),
            ("rounds", Some(self.driver.n_rounds.to_string())),
            ("intervals", self.coverage.map(|coverage| coverage.to_string())),
            ("rounds between snapshots", self.snapshot_period.map(|period| period.to_string())),
        ];
        settings
            .extend(options.into_iter().filter_map(|(name, value)| Some((name.into(), value?))));
        let outcome = agreement::check(&mut self.config, settings, data).and_then(|()| work(self));
        outcome.inspect_err(|error| data.context().everyone().collective().abort(error))
    }
}

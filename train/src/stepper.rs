//! The public handle on a model in training.

use std::sync::{Arc, Mutex, MutexGuard};

use hedgerow_core::{Dataset, Model, Output, Params, Result};
use hedgerow_support::threads;
use ndarray::{Array2, ArrayView2};

use crate::history::Series;
use crate::session::Session;

/// A model in training, for a caller that has a loop of its own, or for a callback. Its rounds are
/// those of [`Training::run`](crate::Training::run). Clones are handles on the same model.
///
/// It caches the margins of each [watched](Self::watch) set with the number of rounds that they
/// cover, so scoring a set costs only the rounds trained since it was last scored.
///
/// ```
/// # use hedgerow_core::{Dataset, Params};
/// # use hedgerow_train::Training;
/// # fn example(data: &Dataset<'_>) -> hedgerow_core::Result<()> {
/// let stepper = Training::new(&Params::new(), 0).step_by_step(data)?;
/// let labels = data.targets().labels().view();
/// for _ in 0..10 {
///     let residuals = stepper.begin_round()? - labels;
///     stepper.step_with(residuals.view(), residuals.mapv(|_| 1.0).view())?;
/// }
/// stepper.model()?.save("squared-error.hedgerow")
/// # }
/// ```
#[derive(Clone)]
pub struct Stepper<'a>(Arc<Mutex<Session<'a>>>);

impl<'a> Stepper<'a> {
    pub(crate) fn new(session: Session<'a>) -> Self {
        Self(Arc::new(Mutex::new(session)))
    }

    /// Trains one round on the objective's gradients.
    pub fn step(&self) -> Result<()> {
        self.with_session(Session::boost_by_objective)
    }

    /// The training rows' margins at which the next round's gradients are to be taken.
    pub fn begin_round(&self) -> Result<Array2<f32>> {
        self.with_session(|session| Ok(session.begin_round()?.to_rows()))
    }

    /// Trains one round on these rows × outputs derivatives, which no weight multiplies.
    pub fn step_with(
        &self,
        gradients: ArrayView2<'_, f32>,
        hessians: ArrayView2<'_, f32>,
    ) -> Result<()> {
        self.with_session(|session| session.boost_by(gradients, hessians))
    }

    /// Gives new values to `seed`, `nthread`, or parameters of the objective and the booster.
    pub fn change_params(&self, changes: &Params) -> Result<()> {
        self.with_session(|session| session.change_params(changes))
    }

    /// How many validation sets its job scores after each round. They are the watched sets with
    /// the first numbers.
    pub fn n_validation_sets(&self) -> usize {
        self.lock().n_validation_sets()
    }

    /// Adds `data` to the sets that can be scored, predicted or trained on, and gives its number.
    pub fn watch(&self, name: &str, data: &Dataset<'a>) -> Result<usize> {
        self.lock().watch(format!("the validation set {name:?}"), data)
    }

    /// Replaces the data of a watched set. Its margins are kept if only labels or weights differ.
    pub fn replace(&self, set_idx: usize, data: &Dataset<'a>) -> Result<()> {
        self.lock().replace_watched(set_idx, data)
    }

    /// Frees a watched set and its margins, unless it is one of the job's validation sets.
    pub fn unwatch(&self, set_idx: usize) {
        self.lock().unwatch(set_idx);
    }

    /// Trains the rounds to come on a watched set. A set that has been trained on keeps its cuts
    /// when its weights are [replaced](Self::replace), as in XGBoost.
    pub fn train_on(&self, set_idx: usize) -> Result<()> {
        self.with_session(|session| session.train_on(set_idx))
    }

    /// Each metric on a watched set, with its present value as the only one.
    pub fn scores(&self, set_idx: usize) -> Result<Vec<Series>> {
        self.with_session(|session| session.present_scores(set_idx))
    }

    /// A watched set's values, margins, classes or probabilities.
    pub fn predict(&self, set_idx: usize, output: Output) -> Result<Array2<f32>> {
        self.with_session(|session| session.predict(set_idx, output))
    }

    /// The rounds that the model has.
    pub fn n_rounds(&self) -> usize {
        self.lock().rounds().end
    }

    /// The model's schema, which training on other data may extend.
    pub fn schema(&self) -> hedgerow_core::data::Schema {
        self.lock().metadata().schema.clone()
    }

    /// A copy of the model so far. Every worker must call this together.
    pub fn model(&self) -> Result<Model> {
        self.finalized(self.unfinalized_model())
    }

    /// As [`model`](Self::model), but without the baseline hazard that a Cox model learns from all
    /// workers' rows. So one worker may call this alone.
    pub fn unfinalized_model(&self) -> Model {
        self.lock().model()
    }

    /// Marks the round just trained, at far less cost than a copy of the model. Checkpoints keep
    /// the mark. Early stopping sets it too, unless it keeps the later rounds.
    pub fn bookmark(&self) {
        self.lock().bookmark();
    }

    /// The model as it was when it had `n_rounds`. A booster whose rounds change earlier ones, such
    /// as dart, must have been [bookmarked](Self::bookmark) last at that round.
    pub fn model_at(&self, n_rounds: usize) -> Result<Model> {
        let mut model = self.lock().bookmarked_model()?;
        model.truncate(n_rounds)?;
        self.finalized(model)
    }

    fn finalized(&self, mut model: Model) -> Result<Model> {
        self.with_session(|session| session.finalize(&mut model)).map(|()| model)
    }

    pub(crate) fn lock(&self) -> MutexGuard<'_, Session<'a>> {
        threads::lock(&self.0)
    }

    /// Runs `work` in the session's thread pool. The lock is taken outside the pool, where a thread
    /// that holds it could otherwise steal a task that waits for it.
    pub(crate) fn with_session<T: Send>(
        &self,
        work: impl FnOnce(&mut Session<'a>) -> Result<T> + Send,
    ) -> Result<T> {
        let session = &mut *self.lock();
        threads::install(session.n_threads(), || work(session))
    }
}

impl std::fmt::Debug for Stepper<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Stepper").field("n_rounds", &self.n_rounds()).finish_non_exhaustive()
    }
}

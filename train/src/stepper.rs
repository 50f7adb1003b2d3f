//! Training a round at a time, for a caller that has a loop of its own.

use hedgerow_core::{Dataset, Model, Output, Params, Result};
use hedgerow_support::threads;
use ndarray::{Array2, ArrayView2};

use super::session::Session;
use super::{Series, Training};

/// A model in training, which the caller advances. Its rounds are those of [`Training::run`].
///
/// ```
/// # use hedgerow_core::{Dataset, Params};
/// # use hedgerow_train::Training;
/// # fn example(data: &Dataset<'_>) -> hedgerow_core::Result<()> {
/// let mut stepper = Training::new(&Params::new(), 0).step_by_step(data)?;
/// let labels = data.targets().labels().view();
/// for _ in 0..10 {
///     let residuals = stepper.begin_round()? - labels;
///     stepper.step_with(residuals.view(), residuals.mapv(|_| 1.0).view())?;
/// }
/// stepper.model()?.save("squared-error.hedgerow")
/// # }
/// ```
pub struct Stepper<'a>(Session<'a>);

impl<'a> Training<'a> {
    /// Sets the job up, and leaves its rounds to the caller. Of its options, only the parameters,
    /// the model to continue and the treatment of warnings apply.
    pub fn step_by_step(mut self, data: &Dataset<'a>) -> Result<Stepper<'a>> {
        self.plan.validation.clear();
        self.plan.training_rows_name = Some("train".to_owned());
        Session::new(&self.plan, data).map(Stepper)
    }
}

impl<'a> Stepper<'a> {
    /// Trains one round on the objective's gradients.
    pub fn step(&mut self) -> Result<()> {
        self.with_threads(Session::boost_by_objective)
    }

    /// The training rows' margins at which the next round's gradients are to be taken.
    pub fn begin_round(&mut self) -> Result<Array2<f32>> {
        self.with_threads(|session| Ok(session.begin_round()?.to_rows()))
    }

    /// Trains one round on these rows × outputs derivatives, which no weight multiplies.
    pub fn step_with(
        &mut self,
        gradients: ArrayView2<'_, f32>,
        hessians: ArrayView2<'_, f32>,
    ) -> Result<()> {
        self.with_threads(|session| session.boost_by(gradients, hessians))
    }

    /// Gives the objective and the booster new values for some parameters.
    pub fn change_params(&mut self, changes: &Params) -> Result<()> {
        self.with_threads(|session| session.change_params(changes))
    }

    /// Keeps the margins of labelled `data` up to date from now on. Gives the number that stands
    /// for it.
    pub fn watch(&mut self, name: &str, data: &Dataset<'a>) -> Result<usize> {
        self.with_threads(|session| session.watch(name, data))
    }

    /// Each metric on a watched set, with its present value as the only one.
    pub fn scores(&mut self, set_idx: usize) -> Result<Vec<Series>> {
        self.with_threads(|session| session.present_scores(set_idx))
    }

    /// A watched set's values, margins, classes or probabilities, without scoring its rows again.
    pub fn predict(&mut self, set_idx: usize, output: Output) -> Result<Array2<f32>> {
        self.with_threads(|session| session.present_predictions(set_idx, output))
    }

    /// The rounds that the model has.
    pub fn n_rounds(&self) -> usize {
        self.0.rounds().end
    }

    /// A copy of the model so far.
    pub fn model(&self) -> Result<Model> {
        let mut model = self.0.model(false)?;
        self.0.conclude(&mut model).map(|()| model)
    }

    fn with_threads<T: Send>(
        &mut self,
        work: impl FnOnce(&mut Session<'a>) -> Result<T> + Send,
    ) -> Result<T> {
        threads::install(self.0.n_threads(), || work(&mut self.0))
    }
}

impl std::fmt::Debug for Stepper<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("Stepper").field("n_rounds", &self.n_rounds()).finish_non_exhaustive()
    }
}

//! An objective and a metric that the caller gives as closures. They run on the caller's thread,
//! with no lock held, so they may use the running model.

use hedgerow_core::params::Settings;
use hedgerow_core::{Dataset, Output, Result};
use ndarray::Array2;

use crate::gather;
use crate::history::Score;
use crate::session::Session;
use crate::stepper::Stepper;

/// What an [objective](crate::Training::objective_fn) or a [metric](crate::Training::metric_fn)
/// function is given.
#[derive(Debug)]
#[non_exhaustive]
pub struct Predictions<'a> {
    /// A row for each row of `data`.
    pub values: Array2<f32>,
    /// The rows that were predicted. Those gathered from several workers have no features.
    pub data: Dataset<'a>,
    /// Which of the job's [models](crate::TrainingState::models) predicted them.
    pub model_idx: usize,
    /// The position of the validation set, or `None` for an objective's training rows.
    pub set_idx: Option<usize>,
}

type Function<'a, T> = Box<dyn FnMut(Predictions<'_>) -> Result<T> + 'a>;

#[derive(Default)]
pub(crate) struct Functions<'a> {
    pub(crate) objective: Option<Function<'a, [Array2<f32>; 2]>>,
    pub(crate) metric: Option<(Output, Function<'a, Vec<Score>>)>,
}

impl Functions<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.objective.is_none() && self.metric.is_none()
    }

    /// Which functions there are. What they compute cannot be compared.
    pub(crate) fn settings(&self) -> Settings {
        let given = [("obj", self.objective.is_some()), ("custom_metric", self.metric.is_some())];
        let names = given.into_iter().filter(|&(_, is_given)| is_given);
        names.map(|(name, _)| (name.to_owned(), "a function".to_owned())).collect()
    }

    /// Trains one round of `model` and records its scores, with whichever functions there are.
    pub(crate) fn train_round(&mut self, model_idx: usize, model: &Stepper<'_>) -> Result<()> {
        let derivatives = match &mut self.objective {
            Some(objective) => {
                let values = model.begin_round()?;
                let data = model.lock().training_data().clone();
                Some(match data.n_rows() {
                    // A worker may have no rows, which few functions expect.
                    0 => [values.clone(), values],
                    _ => objective(Predictions { values, data, model_idx, set_idx: None })?,
                })
            }
            None => None,
        };
        model.with_session(|session| {
            match &derivatives {
                Some([gradients, hessians]) => session.boost_by(gradients.view(), hessians.view()),
                None => Session::boost_by_objective(session),
            }?;
            session.record_scores()
        })?;
        let Some((output, metric)) = &mut self.metric else { return Ok(()) };
        let n_sets = model.n_validation_sets();
        for set_idx in 0..n_sets {
            let mut score = |values, data| {
                metric(Predictions { values, data, model_idx, set_idx: Some(set_idx) })
            };
            let values = model.predict(set_idx, *output)?;
            let data = model.lock().watched_data(set_idx)?.clone();
            let context = data.context().everyone();
            let scores = if context.is_solo() {
                score(values, data)?
            } else {
                let values = gather::rows(values.view(), data.context())?;
                let data = gather::targets(&data)?;
                let is_first = context.collective().rank() == 0;
                let own = if is_first { score(values, data)? } else { Vec::new() };
                context.exchange(own)?.swap_remove(0)
            };
            model.lock().record_function_scores(set_idx, scores);
        }
        Ok(())
    }
}

//! Cross-validation. The folds' models advance in step, so that early stopping can watch their mean
//! score and choose one number of rounds for all; or each fold is a job of its own.

use hedgerow_core::{
    Context, Dataset, Error, Model, ModelMetadata, Params, Planes, PredictOptions, Result,
};
use hedgerow_support::threads;
use ndarray::Array2;

use crate::config::SessionConfig;
use crate::early_stopping::Best;
use crate::folds::{FoldRows, Folds};
use crate::history::History;
use crate::params::GeneralParams;
use crate::session::Session;
use crate::state::{Trained, TrainingState};
use crate::training::Training;

/// What cross-validation produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct CrossValidated {
    /// Every fold, repeat by repeat.
    pub folds: Vec<Fold>,
    /// After each round, each metric's mean over the folds in which it is defined.
    pub history: History,
    /// With early stopping, the round at which that mean was best.
    pub best: Option<Best>,
    /// For each row, its mean margins under the models that were not trained on it.
    margins: Planes<f32>,
    /// The folds as one model, or the error for a caller that asks for it.
    ensemble: Result<Model, String>,
}

/// One model of a cross-validation, and the rows that it was not trained on.
#[derive(Debug)]
#[non_exhaustive]
pub struct Fold {
    /// The model and its own metrics. Its `best` is that of all the folds.
    pub trained: Trained,
    /// The held-out rows' positions in the data, ascending.
    pub rows: Vec<usize>,
    /// Those rows.
    pub held_out: Dataset<'static>,
}

/// A fold whose rows the caller has chosen.
#[derive(Clone, Debug)]
pub struct ExplicitFold<'a> {
    /// The rows to train on.
    pub train: Dataset<'a>,
    /// The rows to score.
    pub test: Dataset<'a>,
    /// A model to add the rounds to, in place of the job's.
    pub start: Option<Model>,
    /// The fold's parameters, in place of the job's. Every fold must have the same metrics.
    pub params: Params,
}

impl CrossValidated {
    /// The name of each fold's held-out rows in a [`History`], where they are the last set.
    pub const HELD_OUT: &str = "test";

    /// One model whose margins are the mean of the folds'. It has all their trees.
    pub fn ensemble(&self) -> Result<&Model> {
        self.ensemble.as_ref().map_err(Error::model)
    }

    /// For each row of the data, the prediction of the model that was not trained on it; with
    /// repeats, that of those models' mean margin.
    ///
    /// The output must be one that follows from margins, as leaves and contributions do not.
    pub fn out_of_fold(&self, options: &PredictOptions) -> Result<Array2<f32>> {
        let model = self.ensemble.as_ref().unwrap_or(&self.folds[0].trained.model);
        model.finish_margins(&self.margins, options)
    }
}

impl<'a> Training<'a> {
    /// Trains a model on all but each fold of `data`, and scores it on that fold.
    ///
    /// Callbacks and early stopping see the folds' mean scores. Each fold has its own copy of the
    /// rows, so memory grows with the number of folds.
    ///
    /// ```
    /// # use hedgerow_core::{Dataset, Params};
    /// # use hedgerow_train::{Folds, Training};
    /// # fn example(data: &Dataset<'_>) -> hedgerow_core::Result<()> {
    /// let training = Training::new(&Params::new(), 1000).early_stopping(10);
    /// let result = training.cross_validate(data, Folds::new(5).repeats(2))?;
    /// println!("{:?}", result.best);
    /// result.ensemble()?.save("ensemble.hedgerow")
    /// # }
    /// ```
    pub fn cross_validate(self, data: &Dataset<'a>, folds: Folds) -> Result<CrossValidated> {
        let description = format!("{} in each of {} repeats", folds.n_folds, folds.n_repeats);
        self.on_all_workers(data, &description, |training| training.train_folds(data, folds))
    }

    /// As [`cross_validate`](Self::cross_validate), on one worker and on the caller's `folds`. Gives
    /// each fold's model and scores. Such folds may overlap, so there are no out-of-fold predictions.
    pub fn cross_validate_on(mut self, folds: Vec<ExplicitFold<'a>>) -> Result<Vec<Trained>> {
        if folds.is_empty() {
            return Err(Error::param("folds", "got none; expected at least one"));
        }
        let input = |(number, ExplicitFold { train, test, start, params })| {
            let fold_name = Some(format!("fold {number}"));
            (SessionConfig { params, start, fold_name, ..self.config.clone() }, [train, test])
        };
        let inputs = (1..).zip(folds).map(input).collect();
        self.train_in_step(inputs)?.results()
    }

    /// A job for each of the folds that [`cross_validate`](Self::cross_validate) would make, to be
    /// run on the fold's `kept` rows. So each can have its own early stopping and checkpoints, and
    /// only one fold is in memory at a time.
    ///
    /// The jobs have this one's parameters, rounds, validation sets and stopping rule. Callbacks,
    /// functions and checkpoints are for the caller to add, as is validation on the held-out rows.
    pub fn separate_folds<'s>(
        &'s self,
        data: &'s Dataset<'a>,
        folds: Folds,
    ) -> Result<impl Iterator<Item = Result<(Self, FoldRows)>> + use<'a, 's>> {
        Ok(self.split(data, folds)?.map(|fold| {
            let (config, rows) = fold?;
            let mut training = Self::new(&config.params, self.driver.n_rounds);
            training.config = SessionConfig { has_metric_fn: false, ..config };
            training.driver.early_stopping = self.driver.early_stopping;
            Ok((training, rows))
        }))
    }

    /// Each fold's configuration and rows.
    fn split<'s>(
        &'s self,
        data: &'s Dataset<'a>,
        folds: Folds,
    ) -> Result<impl Iterator<Item = Result<(SessionConfig<'a>, FoldRows)>> + use<'a, 's>> {
        // This session never trains. It checks all the rows, and prepares the folds' objective.
        let metadata = Session::new(&self.config, data)?.metadata().clone();
        if let Some(coverage) = self.coverage {
            metadata.check_can_calibrate(coverage)?;
            let n_rows = data.context().total(data.n_rows())? as usize;
            ModelMetadata::check_calibration_rows(n_rows, coverage)?;
        }
        let (general, task) = (GeneralParams::of(&self.config.params)?, metadata.objective.task());
        let shared = Some((metadata.objective, metadata.schema));
        let split = || folds.split(data, task, general.seed());
        Ok(threads::install(general.n_threads(), split)?.enumerate().map(move |(idx, rows)| {
            let fold_name = Some(folds.describe(idx));
            Ok((SessionConfig { fold_name, shared: shared.clone(), ..self.config.clone() }, rows?))
        }))
    }

    /// Runs the loop on a model for each fold, which is given as its training and held-out rows.
    fn train_in_step(
        &mut self,
        folds: Vec<(SessionConfig<'a>, [Dataset<'a>; 2])>,
    ) -> Result<TrainingState<'a>> {
        let name = CrossValidated::HELD_OUT;
        if self.config.validation.iter().any(|(other, _)| other == name) {
            return Err(Error::data(format!("{name:?} names the held-out rows; rename that set")));
        }
        let input = |(mut config, [kept, held_out]): (SessionConfig<'a>, [_; 2])| {
            config.validation.push((name.to_owned(), held_out));
            (config, kept)
        };
        let mut state = self.driver.set_up(folds.into_iter().map(input).collect())?;
        self.driver.run(&mut state).map(|()| state)
    }

    fn train_folds(mut self, data: &Dataset<'a>, folds: Folds) -> Result<CrossValidated> {
        let (mut inputs, mut all_held_out) = (Vec::new(), Vec::new());
        for fold in self.split(data, folds)? {
            let (config, FoldRows { kept, held_out, rows }) = fold?;
            inputs.push((config, [kept, held_out.clone()]));
            all_held_out.push((rows, held_out));
        }
        let state = self.train_in_step(inputs)?;
        let fold = |(trained, (rows, held_out))| Fold { trained, rows, held_out };
        let all: Vec<Fold> = state.results()?.into_iter().zip(all_held_out).map(fold).collect();
        let context = data.context().with_warnings(state.context().warnings().clone());
        let (history, n_threads, coverage) =
            (state.history().clone(), state.n_threads(), self.coverage);
        drop(state);
        threads::install(n_threads, || {
            let margins = out_of_fold_margins(&all, data.n_rows(), folds.n_repeats)?;
            let ensemble = ensemble(&all, data, &margins, coverage, &context);
            let ensemble = ensemble.map_err(|error| error.to_string());
            let best = all[0].trained.best;
            Ok(CrossValidated { folds: all, history, best, margins, ensemble })
        })
    }
}

fn out_of_fold_margins(folds: &[Fold], n_rows: usize, n_repeats: usize) -> Result<Planes<f32>> {
    let mut sums = Planes::<f64>::zeros(n_rows, folds[0].trained.model.n_outputs())?;
    for Fold { trained, rows, held_out } in folds {
        let margins = trained.model.training_margins(held_out)?;
        for output_idx in 0..margins.n_outputs() {
            let sums = sums.plane_mut(output_idx);
            for (&row, &margin) in rows.iter().zip(margins.plane(output_idx)) {
                sums[row] += f64::from(margin);
            }
        }
    }
    Ok(Planes::from_array(sums.view().mapv(|sum| (sum / n_repeats as f64) as f32).view()))
}

fn ensemble(
    folds: &[Fold],
    data: &Dataset<'_>,
    out_of_fold: &Planes<f32>,
    coverage: Option<f64>,
    context: &Context,
) -> Result<Model> {
    let models: Vec<&Model> = folds.iter().map(|fold| &fold.trained.model).collect();
    let mut model = Model::average(&models)?;
    model.finalize(data, context)?;
    if let Some(coverage) = coverage {
        let (rounds, targets) = (model.default_rounds(), data.targets_for(model.schema())?);
        model.calibrate_on_margins(out_of_fold, rounds, &targets, coverage, context)?;
    }
    Ok(model)
}

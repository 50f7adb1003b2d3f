//! Repeated k-fold cross-validation. The folds' models advance in step, so that early stopping
//! can watch their mean score and choose one number of rounds for all.

use hedgerow_core::ModelMetadata;
use hedgerow_core::{Context, Dataset, Error, Model, Planes, PredictOptions, Result};
use hedgerow_support::threads;
use ndarray::Array2;

use super::general::General;
use super::job::defined_mean;
use super::session::Session;
use super::{Best, FoldPlan, FoldRows, Folds, History, Plan, Trained, Training};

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
    /// Or why there is none, which only matters to those who ask for it.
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

/// The mean and the spread of the folds' scores, less any that are undefined.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The standard deviation, with the number of folds as its divisor, as in XGBoost.
    pub deviation: f64,
}

impl Spread {
    /// That of these `scores`.
    pub fn of(scores: &[f64]) -> Self {
        let mean = defined_mean(scores.iter().copied());
        let squares = scores.iter().map(|score| (score - mean) * (score - mean));
        Self { mean, deviation: defined_mean(squares).sqrt() }
    }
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
        let product = format!("{} in each of {} repeats", folds.n_folds, folds.n_repeats);
        self.together(data, &product, |training| training.train_folds(data, folds))
    }

    fn train_folds(mut self, data: &Dataset<'a>, folds: Folds) -> Result<CrossValidated> {
        if self.plan.validation.iter().any(|(name, _)| name == CrossValidated::HELD_OUT) {
            let name = CrossValidated::HELD_OUT;
            return Err(Error::data(format!("{name:?} names the held-out rows; rename that set")));
        }
        let (sessions, held_out): (Vec<_>, Vec<_>) =
            set_up(&self.plan, data, folds, self.coverage)?;
        let job = self.driver.drive(sessions)?;
        let results = job.results()?.into_iter().zip(held_out);
        let fold = |(trained, (rows, held_out))| Fold { trained, rows, held_out };
        let all: Vec<Fold> = results.map(fold).collect();
        let (history, context) =
            (job.history().clone(), data.context().with_warnings(job.context().warnings().clone()));
        let (n_threads, coverage) = (job.n_threads(), self.coverage);
        drop(job);
        threads::install(n_threads, || {
            let margins = out_of_fold_margins(&all, data.n_rows(), folds.n_repeats)?;
            let ensemble = ensemble(&all, data, &margins, coverage, &context);
            let ensemble = ensemble.map_err(|error| error.to_string());
            let best = all[0].trained.best;
            Ok(CrossValidated { folds: all, history, best, margins, ensemble })
        })
    }
}

type HeldOut = (Vec<usize>, Dataset<'static>);

/// Each fold's session, and the rows that it holds out.
fn set_up<'a>(
    plan: &Plan<'a>,
    data: &Dataset<'a>,
    folds: Folds,
    coverage: Option<f64>,
) -> Result<(Vec<Session<'a>>, Vec<HeldOut>)> {
    // It never trains: it checks all the rows and parameters once, and prepares the objective.
    let metadata = Session::new(plan, data)?.metadata().clone();
    if let Some(coverage) = coverage {
        metadata.check_can_calibrate(coverage)?;
        ModelMetadata::check_calibration_rows(
            data.context().total(data.n_rows())? as usize,
            coverage,
        )?;
    }
    let ModelMetadata { objective, schema, .. } = metadata;
    let general = General::of(&plan.params)?;
    let split = || folds.split(data, objective.task(), general.seed as u64);
    let (mut sessions, mut all_held_out) = (Vec::new(), Vec::new());
    for (idx, fold) in threads::install(general.n_threads(), split)?.enumerate() {
        let FoldRows { kept, held_out, rows } = fold?;
        let name = match folds.n_repeats {
            1 => format!("fold {}", idx + 1),
            _ => format!("fold {} of repeat {}", idx % folds.n_folds + 1, idx / folds.n_folds + 1),
        };
        let fold = Some(FoldPlan { name, objective: objective.clone(), schema: schema.clone() });
        let mut plan = Plan { fold, ..plan.clone() };
        plan.validation.push((CrossValidated::HELD_OUT.to_owned(), held_out.clone()));
        sessions.push(Session::new(&plan, &kept)?);
        all_held_out.push((rows, held_out));
    }
    Ok((sessions, all_held_out))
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

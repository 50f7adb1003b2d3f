//! Cross-validation, and what it produced.

use hedgerow::{ExplicitFold, Folds, PredictOptions, Spread, Training};
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::prelude::*;

use crate::dataset::Dataset;
use crate::errors::{OrRaise, parse_choice};
use crate::model::Model;
use crate::training::TrainArgs;

#[pyclass(frozen, module = "hedgerow._native")]
pub(crate) struct CrossValidated(hedgerow::CrossValidated);

/// Cross-validates. With early stopping, every fold's model ends at the best round.
#[pyfunction]
pub(crate) fn cross_validate(
    data: &Bound<'_, Dataset>,
    args: TrainArgs,
    n_folds: usize,
    n_repeats: usize,
) -> PyResult<CrossValidated> {
    let (py, data, folds) = (data.py(), &data.get().0, Folds::new(n_folds).repeats(n_repeats));
    let result = args.run(
        py,
        |rule| rule,
        |training| training.validate_on_training_rows("train").cross_validate(data, folds),
    );
    result.map(CrossValidated)
}

/// The training and test rows of a fold, its parameters, and any model to continue.
type FoldArgs = (Py<Dataset>, Py<Dataset>, Vec<(String, String)>, Option<Py<Model>>);

/// Trains a model for each of the caller's folds. The hooks of `args` see the models and scores.
#[pyfunction]
pub(crate) fn cross_validate_on(
    py: Python<'_>,
    folds: Vec<FoldArgs>,
    args: TrainArgs,
) -> PyResult<()> {
    let fold = |(train, test, params, start): FoldArgs| ExplicitFold {
        train: train.get().0.clone(),
        test: test.get().0.clone(),
        start: start.map(|model| model.get().model.clone()),
        params: params.into_iter().collect(),
    };
    let folds = folds.into_iter().map(fold).collect();
    let train = |training: Training<'static>| {
        training.validate_on_training_rows("train").cross_validate_on(folds).map(drop)
    };
    args.run(py, |rule| rule, train)
}

#[pymethods]
impl CrossValidated {
    /// Each fold's model, and the rows that it was not trained on.
    fn folds<'py>(&self, py: Python<'py>) -> Vec<(Model, Bound<'py, PyArray1<isize>>)> {
        let rows = |rows: &[usize]| PyArray1::from_iter(py, rows.iter().map(|&row| row as isize));
        self.0
            .folds
            .iter()
            .map(|fold| (fold.trained.model.clone().into(), rows(&fold.rows)))
            .collect()
    }

    /// Each metric on the held-out rows: the folds' scores, and their mean and deviation.
    fn scores(&self) -> Vec<(String, Vec<f64>, f64, f64)> {
        let held_out = hedgerow::CrossValidated::HELD_OUT;
        let of_metric = |metric: &str| {
            let score = |fold: &hedgerow::Fold| fold.trained.final_score(held_out, metric);
            let scores: Vec<f64> = self.0.folds.iter().map(score).collect::<Option<_>>()?;
            let Spread { mean, deviation, .. } = Spread::of(&scores);
            Some((metric.to_owned(), scores, mean, deviation))
        };
        let series = self.0.history.series().iter().filter(|series| series.set == held_out);
        series.filter_map(|series| of_metric(&series.metric)).collect()
    }

    fn ensemble(&self) -> PyResult<Model> {
        Ok(self.0.ensemble().or_raise()?.clone().into())
    }

    fn out_of_fold<'py>(
        &self,
        py: Python<'py>,
        output: &str,
    ) -> PyResult<Bound<'py, PyArray2<f32>>> {
        let options = PredictOptions::new().output(parse_choice("output", output).or_raise()?);
        Ok(py.detach(|| self.0.out_of_fold(&options)).or_raise()?.into_pyarray(py))
    }
}

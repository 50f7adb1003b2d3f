//! Prediction: the general way, and a short one for a single row of a NumPy array.

use std::sync::LazyLock;

use hedgerow::{Output, PredictOptions};
use numpy::PyUntypedArrayMethods;
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::dataset::{Dataset, Rows};
use crate::warnings::detached;

/// Made once, since making options allocates.
static DEFAULT_OPTIONS: LazyLock<PredictOptions> = LazyLock::new(PredictOptions::new);

/// Scores a `Dataset`, or `Rows` where they lie.
pub(crate) fn table<'py>(
    model: &hedgerow::Model,
    data: &Bound<'py, PyAny>,
    options: PredictOptions,
    n_threads: usize,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let py = data.py();
    let rows: Rows<'py>;
    let data = match data.cast::<Dataset>() {
        Ok(kept) => kept.get().0.clone(),
        Err(_) => {
            rows = data.extract()?;
            rows.as_dataset(py, n_threads)?
        }
    };
    let options = options.threads(n_threads);
    let predictions =
        detached(py, |warnings| model.predict_with(&data, &options.warnings(warnings)));
    Ok(predictions?.into_pyarray(py))
}

/// The prediction for an array of one contiguous row of floats, in the shape that Python gives it.
/// For any other data, and for any mistake, it gives nothing, and leaves that to [`table`].
pub(crate) fn row<'py>(
    model: &hedgerow::Model,
    data: &Bound<'py, PyAny>,
    output: Output,
    (first_round, end_round): (usize, usize),
    strict_shape: bool,
) -> Option<Bound<'py, PyAny>> {
    let rounds = first_round..if end_round == 0 { model.n_rounds() } else { end_round };
    if rounds.len() != model.n_rounds() && !model.booster().has_separate_rounds() {
        return None;
    }
    let (py, options) = (data.py(), DEFAULT_OPTIONS.clone().output(output).rounds(rounds));
    let predict = |features: &[f32]| {
        py.detach(|| {
            let predictor = model.row_predictor(&options).ok()?;
            let mut buffer = vec![0.0; predictor.buffer_len()];
            let n_values = predictor.predict(features, &mut buffer).ok()?.len();
            buffer.truncate(n_values);
            Some(buffer)
        })
    };
    let values = match one_row::<f32>(data) {
        Some(row) => predict(row.as_slice().ok()?)?,
        None => {
            let row = one_row::<f64>(data)?;
            predict(&row.as_slice().ok()?.iter().map(|&x| x as f32).collect::<Vec<_>>())?
        }
    };
    let array = PyArray1::from_slice(py, &values);
    match values.len() {
        1 if !strict_shape => Some(array.into_any()),
        n_values => array.reshape([1, n_values]).ok().map(Bound::into_any),
    }
}

fn one_row<'py, T: Element>(data: &Bound<'py, PyAny>) -> Option<PyReadonlyArray2<'py, T>> {
    let array = data.cast::<PyArray2<T>>().ok().filter(|array| array.shape()[0] == 1)?;
    array.try_readonly().ok()
}

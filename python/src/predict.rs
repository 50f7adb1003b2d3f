//! Prediction: the general way, and a short one for a single row of a NumPy array.

use std::sync::LazyLock;

use hedgerow::formats::Purpose;
use hedgerow::ndarray::{Array1, Array2, Axis};
use hedgerow::{Output, PredictOptions, Warnings};
use hedgerow_core::data::AlignedFeatures;
use numpy::PyUntypedArrayMethods;
use numpy::{Element, IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use smallvec::SmallVec;

use crate::dataset::{Dataset, for_each_cell};
use crate::errors::OrRaise;
use crate::one_row;
use crate::rows::Rows;
use crate::warnings::PendingWarnings;

/// A row's features or predictions, which seldom need an allocation.
type Floats = SmallVec<[f32; 64]>;

/// So few trees score a row in less time than is worth releasing the interpreter for.
const QUICK_TREES: usize = 1000;

/// Made once, since making options allocates.
static DEFAULT_OPTIONS: LazyLock<PredictOptions> = LazyLock::new(PredictOptions::new);

/// Scores a `Dataset`, or `Rows` where they lie.
pub(crate) fn table<'py>(
    model: &hedgerow::Model,
    data: &Bound<'py, PyAny>,
    options: PredictOptions,
    n_threads: usize,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let options = options.threads(n_threads);
    with_rows(model, data, n_threads, |rows, warnings| {
        model.predict_with(rows, &options.warnings(warnings))
    })
}

/// The values that a model sees of a `Dataset` or `Rows`: in its order, and with its category codes.
pub(crate) fn features<'py>(
    model: &hedgerow::Model,
    data: &Bound<'py, PyAny>,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    with_rows(model, data, 0, |rows, _| {
        let features = AlignedFeatures::new(rows, model.schema(), &Warnings::silent())?;
        let mut values = Array2::from_elem((rows.n_rows(), model.schema().n_features()), f32::NAN);
        for_each_cell(&features, model.schema(), |row, column, value| {
            values[[row, column]] = value
        });
        Ok(values)
    })
}

fn with_rows<'py>(
    model: &hedgerow::Model,
    data: &Bound<'py, PyAny>,
    n_threads: usize,
    work: impl FnOnce(&hedgerow::Dataset<'_>, Warnings) -> hedgerow::Result<Array2<f32>> + Send,
) -> PyResult<Bound<'py, PyArray2<f32>>> {
    let (py, warnings) = (data.py(), PendingWarnings::new());
    let mut rows: Rows<'py>;
    let data = if let Ok(kept) = data.cast::<Dataset>() {
        kept.get().0.clone()
    } else if let Some(row) = one_row::features(model.schema(), data) {
        hedgerow::Dataset::new(Array1::from(row).insert_axis(Axis(0))).or_raise()?
    } else {
        rows = data.extract()?;
        let model = Some((Purpose::Prediction, model.schema()));
        rows.take_dataset(py, model, n_threads, warnings.destination())?
    };
    let values = py.detach(|| work(&data, warnings.destination()));
    warnings.issue(py)?;
    Ok(values.or_raise()?.into_pyarray(py))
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
    let (py, is_quick) = (data.py(), rounds.len() * model.n_outputs() <= QUICK_TREES);
    let options = DEFAULT_OPTIONS.clone().output(output).rounds(rounds);
    let predictor = if is_quick {
        model.row_predictor(&options)
    } else {
        py.detach(|| model.row_predictor(&options))
    }
    .ok()?;
    let mut features = Floats::new();
    copy_only_row(data, &mut features, |x: f32| x)
        .or_else(|| copy_only_row(data, &mut features, |x: f64| x as f32))?;
    let mut buffer = Floats::from_elem(0.0, predictor.buffer_len());
    let mut predict = || Some(predictor.predict(&features, &mut buffer).ok()?.len());
    let n_values = if is_quick { predict() } else { py.detach(predict) }?;
    let values = &buffer[..n_values];
    let array = PyArray1::from_slice(py, values);
    match values.len() {
        1 if !strict_shape => Some(array.into_any()),
        n_values => array.reshape([1, n_values]).ok().map(Bound::into_any),
    }
}

/// Appends the values of `data`, if it is a contiguous array of one row of `T`.
#[allow(unsafe_code)]
fn copy_only_row<T: Element + Copy>(
    data: &Bound<'_, PyAny>,
    out: &mut Floats,
    narrow: impl Fn(T) -> f32,
) -> Option<()> {
    let array = data
        .cast::<PyArray2<T>>()
        .ok()
        .filter(|array| array.shape()[0] == 1 && array.is_aligned())?;
    // SAFETY: no Python code runs while the slice lives, and this module borrows no array mutably.
    // Registering the borrow would take a tenth of the call.
    let values = unsafe { array.as_slice() }.ok()?;
    out.extend(values.iter().map(|&value| narrow(value)));
    Some(())
}

//! Prediction, in the shapes that XGBoost gives. Any number of threads may share a booster.

use std::ffi::{c_char, c_int, c_uint};
use std::sync::{Arc, LazyLock};

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Error, Model, Output, PredictOptions, Result, Structure};
use serde::Deserialize;

use crate::array::{Array, Runs, sparse};
use crate::booster::Booster;
use crate::call::{status, warnings};
use crate::matrix::Matrix;
use crate::pointers::{
    BoosterHandle, DMatrixHandle, Missing, bst_ulong, items, json, output, zeroed,
};

/// The outputs by XGBoost's numbers. Approximate interactions, at 5, are made from the contributions.
const KINDS: [Output; 7] = [
    Output::Value,
    Output::Margin,
    Output::Contributions,
    Output::ApproximateContributions,
    Output::Interactions,
    Output::ApproximateContributions,
    Output::Leaf,
];
const APPROXIMATE_INTERACTIONS: usize = 5;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Request {
    #[serde(rename = "type")]
    kind: usize,
    training: bool,
    iteration_begin: usize,
    iteration_end: usize,
    strict_shape: bool,
    missing: Missing,
}

/// Values, and the lengths of their axes.
type Shaped = (Vec<f32>, Vec<usize>);

impl Request {
    fn output(&self) -> Result<Output> {
        let unknown =
            || Error::data(format!("the type of prediction is {}; expected 0 to 6", self.kind));
        KINDS.get(self.kind).copied().ok_or_else(unknown)
    }

    /// From the margins that training keeps, where it can, so that a round walks only its own trees.
    fn of_matrix(&self, booster: &Booster, matrix: &Matrix) -> Result<Shaped> {
        let (rows, output) = (matrix.rows()?, self.output()?);
        let is_whole = self.kind <= 1 && (self.iteration_begin, self.iteration_end) == (0, 0);
        let is_kept =
            is_whole && booster.read().session.as_ref().is_some_and(|own| own.knows(matrix, &rows));
        if is_kept && let Some(session) = &mut booster.write().session {
            let values = if self.training
                && output == Output::Margin
                && Arc::ptr_eq(&rows, &session.training_rows)
            {
                session.stepper.begin_round()?
            } else {
                let set_idx = session.watch(matrix, "dmat")?;
                session.stepper.predict(set_idx, output)?
            };
            return Ok(self.by_output(values));
        }
        self.of_rows(booster, &rows)
    }

    fn of_rows(&self, booster: &Booster, rows: &Dataset<'_>) -> Result<Shaped> {
        let (model, output) = (booster.model()?, self.output()?);
        let end = if self.iteration_end == 0 { model.n_rounds() } else { self.iteration_end };
        let options = PredictOptions::new().output(output).rounds(self.iteration_begin..end);
        let n_threads = booster.read().n_threads();
        let values = model.predict_with(rows, &options.threads(n_threads).warnings(warnings()))?;
        let (n_outputs, side) = (model.n_outputs(), model.schema().n_features() + 1);
        let mut shape = vec![values.nrows()];
        match output {
            Output::Value | Output::Margin => return Ok(self.by_output(values)),
            Output::Leaf if self.strict_shape => {
                let n_rounds = end - self.iteration_begin;
                let forest_size = values.ncols() / (n_rounds * n_outputs).max(1);
                if n_rounds * n_outputs * forest_size != values.ncols() {
                    return Err(Error::data(
                        "strict_shape needs as many trees for each round and output",
                    ));
                }
                shape.extend([n_rounds, n_outputs, forest_size]);
            }
            Output::Leaf => shape.extend((values.ncols() != 1).then_some(values.ncols())),
            _ => {
                shape.extend((self.strict_shape || n_outputs > 1).then_some(n_outputs));
                shape.extend(std::iter::repeat_n(side, if self.kind >= 4 { 2 } else { 1 }));
            }
        }
        if self.kind != APPROXIMATE_INTERACTIONS {
            return Ok((values.into_iter().collect(), shape));
        }
        let mut squares = vec![0.0; values.len() * side];
        values
            .iter()
            .enumerate()
            .for_each(|(idx, &value)| squares[idx * side + idx % side] = value);
        Ok((squares, shape))
    }

    fn by_output(&self, values: Array2<f32>) -> Shaped {
        let n_axes = if values.ncols() == 1 && !self.strict_shape { 1 } else { 2 };
        let shape = values.shape()[..n_axes].to_vec();
        (values.into_iter().collect(), shape)
    }
}

/// Where a prediction goes: `out_shape`, `out_dim` and `out_result`.
type Outputs = (*mut *const bst_ulong, *mut bst_ulong, *mut *const f32);

unsafe fn answer(
    handle: BoosterHandle,
    config: *const c_char,
    (out_shape, out_dim, out_result): Outputs,
    predict: impl FnOnce(&Booster, Request) -> Result<Shaped>,
) -> c_int {
    status(|| {
        let booster = Booster::of(handle)?;
        let (values, shape) = predict(booster, json(config, "config")?)?;
        output(out_dim, "out_dim")?.write(shape.len() as u64);
        let shape = shape.into_iter().map(|len| len as u64).collect();
        output(out_shape, "out_shape")?.write(booster.results.keep("shape", shape));
        output(out_result, "out_result")?.write(booster.results.keep("predictions", values));
        Ok(())
    })
}

/// Predicts for a matrix. `config` is JSON with `type` (0 values, 1 margins, 2 contributions, 3
/// approximate ones, 4 interactions, 5 approximate ones, 6 leaves), `training`, `iteration_begin`,
/// `iteration_end` (0 for all) and `strict_shape`. The result has `out_dim` axes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromDMatrix(
    handle: BoosterHandle,
    dmat: DMatrixHandle,
    config: *const c_char,
    out_shape: *mut *const bst_ulong,
    out_dim: *mut bst_ulong,
    out_result: *mut *const f32,
) -> c_int {
    let predict =
        |booster: &Booster, request: Request| request.of_matrix(booster, Matrix::of(dmat)?);
    answer(handle, config, (out_shape, out_dim, out_result), predict)
}

/// The same for an array, whose `config` also has `missing`. Packed floats are read where they lie.
/// `m` is null, or a matrix of the same rows that has their base margins.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromDense(
    handle: BoosterHandle,
    values: *const c_char,
    config: *const c_char,
    m: DMatrixHandle,
    out_shape: *mut *const bst_ulong,
    out_dim: *mut bst_ulong,
    out_result: *mut *const f32,
) -> c_int {
    answer(handle, config, (out_shape, out_dim, out_result), |booster, request| {
        let array = Array::new(values, "values")?;
        request.of_rows(booster, &with_margins_of(array.features(request.missing)?, m)?)
    })
}

/// The same for sparse rows, which are as for `XGDMatrixCreateFromCSR`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredictFromCSR(
    handle: BoosterHandle,
    indptr: *const c_char,
    indices: *const c_char,
    values: *const c_char,
    ncol: bst_ulong,
    config: *const c_char,
    m: DMatrixHandle,
    out_shape: *mut *const bst_ulong,
    out_dim: *mut bst_ulong,
    out_result: *mut *const f32,
) -> c_int {
    answer(handle, config, (out_shape, out_dim, out_result), |booster, request| {
        let rows = sparse(Runs::Rows, [indptr, indices, values], ncol, request.missing)?;
        request.of_rows(booster, &with_margins_of(rows, m)?)
    })
}

unsafe fn with_margins_of(rows: Dataset<'_>, matrix: DMatrixHandle) -> Result<Dataset<'_>> {
    let other = (!matrix.is_null()).then(|| Matrix::of(matrix)?.rows()).transpose()?;
    match other.as_ref().and_then(|other| other.targets().base_margin()) {
        Some(margins) => rows.with_base_margin(margins.view()),
        None => Ok(rows),
    }
}

/// XGBoost's older call. `option_mask` adds 1 for margins, 2 for leaves, 4 for contributions, 8 to
/// approximate those and 16 for interactions. `ntree_limit` counts each output's trees; 0 is all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterPredict(
    handle: BoosterHandle,
    dmat: DMatrixHandle,
    option_mask: c_int,
    ntree_limit: c_uint,
    training: c_int,
    out_len: *mut bst_ulong,
    out_result: *mut *const f32,
) -> c_int {
    status(|| {
        let (booster, has) =
            (Booster::of(handle)?, |bit: c_int| usize::from(option_mask & bit != 0));
        let kind = match (has(2), has(4), has(16)) {
            (0, 0, 0) => has(1),
            (1, 0, 0) => 6,
            (0, 1, 0) => 2 + has(8),
            (0, 0, 1) => 4 + has(8),
            _ => return Err(Error::data("One type of prediction at a time")),
        };
        let iteration_end = match ntree_limit as usize {
            0 => 0,
            n_trees => n_trees.div_ceil(forest_size(&*booster.model()?)),
        };
        let request =
            Request { kind, training: training != 0, iteration_end, ..Request::default() };
        let (values, _) = request.of_matrix(booster, Matrix::of(dmat)?)?;
        output(out_len, "out_len")?.write(values.len() as u64);
        output(out_result, "out_result")?.write(booster.results.keep("predictions", values));
        Ok(())
    })
}

fn forest_size(model: &Model) -> usize {
    let Structure::Trees(trees) = model.booster().structure() else { return 1 };
    trees.iter().take_while(|placed| (placed.round, placed.output_idx) == (0, 0)).count().max(1)
}

/// Predicts for one row of `n_features` values, with NaN for a missing one, on the calling thread.
/// After the first call it allocates nothing. `out` has room for `capacity` floats, which must be at
/// least the model's outputs, and `out_len` gets the number written. This is not one of XGBoost's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn HedgerowPredictRow(
    handle: BoosterHandle,
    row: *const f32,
    n_features: bst_ulong,
    output_margin: c_int,
    out: *mut f32,
    capacity: bst_ulong,
    out_len: *mut bst_ulong,
) -> c_int {
    // Made once, since making options allocates.
    static OPTIONS: LazyLock<PredictOptions> =
        LazyLock::new(|| PredictOptions::new().all_rounds().warnings(warnings()));
    status(|| {
        let (model, out_len) = (Booster::of(handle)?.model()?, output(out_len, "out_len")?);
        let kind = if output_margin == 0 { Output::Value } else { Output::Margin };
        let predictor = model.row_predictor(&OPTIONS.clone().output(kind))?;
        let buffer = zeroed(out, capacity.min(predictor.buffer_len() as u64), "out")?;
        out_len.write(predictor.predict(items(row, n_features, "row")?, buffer)?.len() as u64);
        Ok(())
    })
}

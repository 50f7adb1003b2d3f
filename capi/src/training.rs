//! Training a round at a time, and scoring the rounds.

use std::ffi::{c_char, c_int};
use std::fmt::Write;

use hedgerow::{Error, ParamValue, PredictOptions, Result};

use crate::array::Array;
use crate::booster::Booster;
use crate::call::{status, warnings};
use crate::fields::by_row;
use crate::matrix::Matrix;
use crate::pointers::{BoosterHandle, DMatrixHandle, bst_ulong, items, output, texts};

/// Trains one round on the objective's gradients. `iter` is unused, since the model counts its rounds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterUpdateOneIter(
    handle: BoosterHandle,
    iter: c_int,
    dtrain: DMatrixHandle,
) -> c_int {
    let _ = iter;
    status(|| Booster::of(handle)?.write().train_on(Matrix::of(dtrain)?, true)?.step())
}

/// Trains one round on these derivatives: each the `__array_interface__` of rows by outputs, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterTrainOneIter(
    handle: BoosterHandle,
    dtrain: DMatrixHandle,
    iter: c_int,
    grad: *const c_char,
    hess: *const c_char,
) -> c_int {
    let _ = iter;
    status(|| {
        let (grad, hess) =
            (Array::new(grad, "grad")?.to_floats()?, Array::new(hess, "hess")?.to_floats()?);
        boost(handle, dtrain, [&grad, &hess].map(|all| all.as_slice().unwrap_or_default()))
    })
}

/// The same from `len` floats each, which go row by row.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterBoostOneIter(
    handle: BoosterHandle,
    dtrain: DMatrixHandle,
    grad: *mut f32,
    hess: *mut f32,
    len: bst_ulong,
) -> c_int {
    status(|| boost(handle, dtrain, [items(grad, len, "grad")?, items(hess, len, "hess")?]))
}

unsafe fn boost(
    handle: BoosterHandle,
    dtrain: DMatrixHandle,
    [grad, hess]: [&[f32]; 2],
) -> Result<()> {
    let (booster, matrix) = (Booster::of(handle)?, Matrix::of(dtrain)?);
    let n_rows = matrix.rows()?.n_rows();
    let (grad, hess) = (by_row(grad, n_rows)?, by_row(hess, n_rows)?);
    booster.write().train_on(matrix, false)?.step_with(grad, hess)
}

/// The metrics on `len` named matrices, as a line such as `[3]<tab>test-rmse:0.25`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterEvalOneIter(
    handle: BoosterHandle,
    iter: c_int,
    dmats: *mut DMatrixHandle,
    evnames: *mut *const c_char,
    len: bst_ulong,
    out_result: *mut *const c_char,
) -> c_int {
    status(|| {
        let (booster, mut line) = (Booster::of(handle)?, format!("[{iter}]"));
        for (&matrix, name) in
            items(dmats, len, "dmats")?.iter().zip(texts(evnames, len, "evnames")?)
        {
            for (metric, value) in scores(booster, Matrix::of(matrix)?, &name)? {
                write!(line, "\t{name}-{metric}:{value:.17}").map_err(Error::other)?;
            }
        }
        output(out_result, "out_result")?.write(booster.results.keep_text("scores", &line));
        Ok(())
    })
}

fn scores(booster: &Booster, matrix: &Matrix, name: &str) -> Result<Vec<(String, f64)>> {
    if let Some(session) = &mut booster.write().session {
        let set_idx = session.watch(matrix, name)?;
        let all = session.stepper.scores(set_idx)?.into_iter();
        return Ok(all.map(|series| (series.metric, series.values[0])).collect());
    }
    let (model, state) = (booster.model()?, booster.read());
    let named = state.params.iter().filter(|(name, _)| name == "eval_metric");
    let mut metrics: Vec<&str> = named.map(|(_, metric)| &**metric).collect();
    let default = model.objective().default_metric();
    if metrics.is_empty() {
        match state.param(&["disable_default_eval_metric"]).and_then(bool::parse) {
            Some(true) => return Ok(Vec::new()),
            _ => metrics.push(&default),
        }
    }
    let options =
        PredictOptions::new().all_rounds().threads(state.n_threads()).warnings(warnings());
    model.evaluate(&*matrix.rows()?, &metrics, &options)
}

/// The number of rounds that the model has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterBoostedRounds(handle: BoosterHandle, out: *mut c_int) -> c_int {
    status(|| {
        let state = Booster::of(handle)?.read();
        let of_session = state.session.as_ref().map(|session| session.stepper.n_rounds());
        let n_rounds = of_session.or(state.model.as_ref().map(|model| model.n_rounds()));
        output(out, "out")?.write(n_rounds.unwrap_or(0) as c_int);
        Ok(())
    })
}

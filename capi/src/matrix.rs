//! Making and freeing matrices.

use std::ffi::{c_char, c_int};
use std::path::Path;
use std::sync::{Arc, Mutex};

use hedgerow::formats::DataUri;
use hedgerow::threads::lock;
use hedgerow::{Dataset, Error, Result, files};
use serde::Deserialize;

use crate::array::{Array, Runs, dense, sparse};
use crate::call::{status, warnings};
use crate::pointers::{DMatrixHandle, Missing, bst_ulong, handle, items, json, output, text};
use crate::results::Results;

/// Rows that never change, so that a booster can tell by their address whether it has seen them.
pub(crate) type Rows = Arc<Dataset<'static>>;

#[derive(Clone)]
pub(crate) struct Contents {
    pub(crate) rows: Rows,
    pub(crate) feature_types: Vec<String>,
    /// A field that cannot be set until another is: queries' weights, or one end of survival times.
    pub(crate) waiting: Option<(&'static str, Vec<f32>)>,
}

pub(crate) struct Matrix {
    pub(crate) contents: Arc<Mutex<Contents>>,
    pub(crate) results: Results,
}

impl Matrix {
    pub(crate) unsafe fn of<'a>(pointer: DMatrixHandle) -> Result<&'a Self> {
        handle(pointer, "the matrix")
    }

    pub(crate) fn rows(&self) -> Result<Rows> {
        let contents = lock(&self.contents);
        match &contents.waiting {
            Some(("weight", weights)) => Err(Error::data(format!(
                "got {} weights for {} rows that have no groups",
                weights.len(),
                contents.rows.n_rows()
            ))),
            Some(_) => {
                Err(Error::data("set both label_lower_bound and label_upper_bound, or neither"))
            }
            None => Ok(Arc::clone(&contents.rows)),
        }
    }
}

#[derive(Deserialize)]
struct Config {
    #[serde(default)]
    missing: Missing,
}

unsafe fn create(
    out: *mut DMatrixHandle,
    read: impl FnOnce() -> Result<Dataset<'static>>,
) -> c_int {
    status(|| {
        let out = output(out, "out")?;
        let contents = Contents { rows: read()?.into(), feature_types: Vec::new(), waiting: None };
        let matrix = Matrix { contents: Arc::new(contents.into()), results: Results::default() };
        out.write(Box::into_raw(Box::new(matrix)).cast());
        Ok(())
    })
}

unsafe fn missing_in(config: *const c_char) -> Result<Missing> {
    Ok(json::<Config>(config, "config")?.missing)
}

/// Reads a file. `config` is such as `{"uri": "rows.csv?format=csv&label_column=0"}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromURI(
    config: *const c_char,
    out: *mut DMatrixHandle,
) -> c_int {
    #[derive(Deserialize)]
    struct Source {
        uri: String,
    }
    create(out, || {
        let data =
            DataUri::parse(&json::<Source>(config, "config")?.uri)?.read(None, 0, warnings())?;
        Ok(if data.schema().is_positional() { data.without_names() } else { data })
    })
}

/// Copies `nrow` rows of `ncol` values each. NaN and `missing` are missing values.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromMat(
    data: *const f32,
    nrow: bst_ulong,
    ncol: bst_ulong,
    missing: f32,
    out: *mut DMatrixHandle,
) -> c_int {
    create(out, || {
        let values = items(data, nrow.saturating_mul(ncol), "data")?.iter().copied();
        dense([nrow as usize, ncol as usize], values, Missing(missing))
    })
}

/// The same as `XGDMatrixCreateFromMat`. `nthread` is unused, since one thread copies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromMat_omp(
    data: *const f32,
    nrow: bst_ulong,
    ncol: bst_ulong,
    missing: f32,
    out: *mut DMatrixHandle,
    nthread: c_int,
) -> c_int {
    let _ = nthread;
    XGDMatrixCreateFromMat(data, nrow, ncol, missing, out)
}

/// Copies an array. `data` is its `__array_interface__` as JSON, and `config` such as `{"missing": NaN}`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromDense(
    data: *const c_char,
    config: *const c_char,
    out: *mut DMatrixHandle,
) -> c_int {
    create(out, || Ok(Array::new(data, "data")?.features(missing_in(config)?)?.into_owned()))
}

/// Copies sparse rows, from three arrays as `XGDMatrixCreateFromDense` takes one. `ncol` may be 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromCSR(
    indptr: *const c_char,
    indices: *const c_char,
    data: *const c_char,
    ncol: bst_ulong,
    config: *const c_char,
    out: *mut DMatrixHandle,
) -> c_int {
    create(out, || sparse(Runs::Rows, [indptr, indices, data], ncol, missing_in(config)?))
}

/// The same for sparse columns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixCreateFromCSC(
    indptr: *const c_char,
    indices: *const c_char,
    data: *const c_char,
    nrow: bst_ulong,
    config: *const c_char,
    out: *mut DMatrixHandle,
) -> c_int {
    create(out, || sparse(Runs::Columns, [indptr, indices, data], nrow, missing_in(config)?))
}

/// Copies the rows at `len` positions. With `allow_groups`, a matrix that has groups loses them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSliceDMatrixEx(
    handle: DMatrixHandle,
    idxset: *const c_int,
    len: bst_ulong,
    out: *mut DMatrixHandle,
    allow_groups: c_int,
) -> c_int {
    create(out, || {
        let rows = Matrix::of(handle)?.rows()?;
        if allow_groups == 0 && rows.targets().groups().is_some() {
            return Err(Error::data("a slice has no groups; set allow_groups, and set them again"));
        }
        let position = |&idx: &c_int| {
            usize::try_from(idx).map_err(|_| Error::data(format!("there is no row {idx}")))
        };
        rows.select(
            &items(idxset, len, "idxset")?.iter().map(position).collect::<Result<Vec<_>>>()?,
        )
    })
}

/// The same, for a matrix that has no groups.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSliceDMatrix(
    handle: DMatrixHandle,
    idxset: *const c_int,
    len: bst_ulong,
    out: *mut DMatrixHandle,
) -> c_int {
    XGDMatrixSliceDMatrixEx(handle, idxset, len, out, 0)
}

/// Saves a matrix in hedgerow's own format, for `XGDMatrixCreateFromURI`. `silent` is unused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixSaveBinary(
    handle: DMatrixHandle,
    fname: *const c_char,
    silent: c_int,
) -> c_int {
    let _ = silent;
    status(|| {
        let bytes = Matrix::of(handle)?.rows()?.to_bytes()?;
        files::write_atomically(Path::new(text(fname, "fname")?), |out| Ok(out.write_all(&bytes)?))
    })
}

/// Frees a matrix. A booster that was trained on it may go on being used.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGDMatrixFree(handle: DMatrixHandle) -> c_int {
    status(|| Matrix::of(handle).map(|_| drop(Box::from_raw(handle.cast::<Matrix>()))))
}

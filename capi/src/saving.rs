//! Saving and loading models, by file and by buffer.

use std::ffi::{c_char, c_int, c_void};

use hedgerow::{Error, Model, Result};
use serde::Deserialize;

use crate::booster::Booster;
use crate::call::{status, warnings};
use crate::pointers::{BoosterHandle, bst_ulong, items, json, output, text};

/// The attribute in which a serialised booster has its parameters, as JSON.
const PARAMS: &str = "hedgerow_params";

/// Replaces the model with that in a file of any format that hedgerow reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterLoadModel(handle: BoosterHandle, fname: *const c_char) -> c_int {
    status(|| {
        let (booster, model) = (Booster::of(handle)?, Model::load(text(fname, "fname")?)?);
        booster.write().load(model);
        Ok(())
    })
}

/// The same from `len` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterLoadModelFromBuffer(
    handle: BoosterHandle,
    buf: *const c_void,
    len: bst_ulong,
) -> c_int {
    status(|| {
        let (booster, model) =
            (Booster::of(handle)?, Model::from_bytes(items(buf.cast(), len, "buf")?)?);
        booster.write().load(model);
        Ok(())
    })
}

/// Saves the model: as XGBoost's for `.json` and `.ubj`, and by default in hedgerow's own format.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSaveModel(handle: BoosterHandle, fname: *const c_char) -> c_int {
    status(|| Booster::of(handle)?.whole_model()?.save_with(text(fname, "fname")?, &warnings()))
}

/// The model's bytes. `config` is `{"format": "ubj"}`, or "json", "hedgerow" or "onnx".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSaveModelToBuffer(
    handle: BoosterHandle,
    config: *const c_char,
    out_len: *mut bst_ulong,
    out_dptr: *mut *const c_char,
) -> c_int {
    #[derive(Deserialize)]
    struct Config {
        format: String,
    }
    give_bytes(handle, out_len, out_dptr, |booster| {
        let (model, Config { format }) = (booster.whole_model()?, json(config, "config")?);
        model
            .export_warning()
            .filter(|_| format != "hedgerow")
            .into_iter()
            .for_each(|loss| warnings().warn(loss));
        model.to_bytes_as(&format)
    })
}

/// The model and its parameters, for `XGBoosterUnserializeFromBuffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterSerializeToBuffer(
    handle: BoosterHandle,
    out_len: *mut bst_ulong,
    out_dptr: *mut *const c_char,
) -> c_int {
    give_bytes(handle, out_len, out_dptr, |booster| {
        let mut model = booster.whole_model()?;
        let params = serde_json::to_string(&booster.read().params).map_err(Error::other)?;
        model.set_attribute(PARAMS, Some(&params));
        model.to_bytes()
    })
}

/// Replaces the model and its parameters. Of XGBoost's own such bytes, it takes only the model.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoosterUnserializeFromBuffer(
    handle: BoosterHandle,
    buf: *const c_void,
    len: bst_ulong,
) -> c_int {
    status(|| {
        let (booster, mut model) =
            (Booster::of(handle)?, Model::from_bytes(items(buf.cast(), len, "buf")?)?);
        let params = model.attributes().get(PARAMS).map(|text| serde_json::from_str(text));
        let params = params.transpose().map_err(Error::other)?;
        if params.is_none() {
            warnings().warn(
                "these bytes give the model alone; set its parameters again to train it further",
            );
        }
        model.set_attribute(PARAMS, None);
        let mut state = booster.write();
        state.params = params.unwrap_or_default();
        state.load(model);
        Ok(())
    })
}

unsafe fn give_bytes(
    handle: BoosterHandle,
    out_len: *mut bst_ulong,
    out_dptr: *mut *const c_char,
    write: impl FnOnce(&Booster) -> Result<Vec<u8>>,
) -> c_int {
    status(|| {
        let booster = Booster::of(handle)?;
        let mut bytes = write(booster)?;
        output(out_len, "out_len")?.write(bytes.len() as u64);
        // Programs print JSON as a C string.
        bytes.push(0);
        output(out_dptr, "out_dptr")?.write(booster.results.keep("bytes", bytes).cast());
        Ok(())
    })
}

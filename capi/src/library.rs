//! The functions that take no handle.

use std::ffi::{c_char, c_int};
use std::sync::atomic::Ordering::Relaxed;

use hedgerow::{Error, threads};
use serde::Deserialize;

use crate::call::{LAST_ERROR, LOG, VERBOSITY, status, warnings};
use crate::pointers::{json, output};

/// The release of XGBoost whose functions these are. Any of the pointers may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBoostVersion(major: *mut c_int, minor: *mut c_int, patch: *mut c_int) {
    for (pointer, number) in [(major, 3), (minor, 4), (patch, 1)] {
        if let Ok(out) = output(pointer, "") {
            out.write(number);
        }
    }
}

/// Why this thread's latest call to fail did so.
#[unsafe(no_mangle)]
pub extern "C" fn XGBGetLastError() -> *const c_char {
    LAST_ERROR.try_with(|last| last.borrow().as_ptr()).unwrap_or(c"".as_ptr())
}

/// Has warnings go to `callback`, from any thread, in place of standard error.
#[unsafe(no_mangle)]
pub extern "C" fn XGBRegisterLogCallback(
    callback: Option<unsafe extern "C" fn(*const c_char)>,
) -> c_int {
    status(|| {
        *threads::lock(&LOG) = Some(callback.ok_or_else(|| Error::other("callback is null"))?);
        Ok(())
    })
}

/// Takes `{"verbosity": 0}`, which silences warnings in every thread, or a level up to 3.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBSetGlobalConfig(config: *const c_char) -> c_int {
    #[derive(Deserialize)]
    struct Config {
        verbosity: Option<usize>,
        #[serde(flatten)]
        others: serde_json::Map<String, serde_json::Value>,
    }
    status(|| {
        let Config { verbosity, others } = json(config, "config")?;
        verbosity.into_iter().for_each(|level| VERBOSITY.store(level, Relaxed));
        others.keys().for_each(|name| warnings().warn(format!("setting {name}: unused")));
        Ok(())
    })
}

/// The settings, as JSON.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn XGBGetGlobalConfig(out_config: *mut *const c_char) -> c_int {
    let all = [
        cr#"{"verbosity":0}"#,
        cr#"{"verbosity":1}"#,
        cr#"{"verbosity":2}"#,
        cr#"{"verbosity":3}"#,
    ];
    status(|| {
        output(out_config, "out_config")?.write(all[VERBOSITY.load(Relaxed).min(3)].as_ptr());
        Ok(())
    })
}

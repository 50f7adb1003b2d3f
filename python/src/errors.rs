//! The library's errors as Python exceptions.

use std::io;
use std::path::Path;

use hedgerow::{Error, ParamValue};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::{PyErr, PyResult, create_exception};

use crate::phrases;

create_exception!(
    hedgerow,
    XGBoostError,
    PyValueError,
    "A parameter, some data or a model will not do."
);

create_exception!(
    hedgerow,
    WorkerLost,
    XGBoostError,
    "A worker has died or fallen silent. Its `args` are the message and that worker's rank."
);

/// Converts the library's results to Python's.
pub(crate) trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for hedgerow::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

/// The value that an argument's `word` stands for.
pub(crate) fn parse_choice<T: ParamValue>(argument: &str, word: &str) -> hedgerow::Result<T> {
    let refusal = || Error::data(format!("{argument} is {word:?}; expected {}", T::expected()));
    T::parse(word).ok_or_else(refusal)
}

fn exception(error: Error) -> PyErr {
    let message = phrases::added_to(error.to_string());
    if let Some(rank) = hedgerow::cluster::lost_worker(&error) {
        return WorkerLost::new_err((message, rank));
    }
    match error {
        Error::Io(cause) => cause.into(),
        Error::File { path, cause, .. } => match *cause {
            Error::Io(cause) => os_error(&cause, &path, message),
            _ => XGBoostError::new_err(message),
        },
        // What Python raised in a callback, such as KeyboardInterrupt, comes back as it was.
        Error::Other(cause) => {
            cause.downcast().map_or_else(|_| XGBoostError::new_err(message), |raised| *raised)
        }
        _ => XGBoostError::new_err(message),
    }
}

fn os_error(cause: &io::Error, path: &Path, message: String) -> PyErr {
    match cause.raw_os_error() {
        // Given an errno, OSError picks its own subclass. Windows' codes are not errnos.
        Some(errno) if cfg!(unix) => {
            let reason = cause.to_string().replace(&format!(" (os error {errno})"), "");
            PyOSError::new_err((errno, reason, path.as_os_str().to_owned()))
        }
        _ => io::Error::new(cause.kind(), message).into(),
    }
}

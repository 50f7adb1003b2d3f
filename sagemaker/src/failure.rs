//! Why a job failed, and whose fault that is.

use std::fmt::{self, Display};

use hedgerow::Error;
use serde::{Deserialize, Serialize};

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

/// Why a job failed. It displays as its class and then its message, as the platform expects.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    class: Class,
    message: String,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Class {
    User,
    Platform,
    Algorithm,
}

impl Failure {
    pub(crate) fn user(message: impl Display) -> Self {
        Self { class: Class::User, message: message.to_string() }
    }

    pub(crate) fn platform(message: impl Display) -> Self {
        Self { class: Class::Platform, message: message.to_string() }
    }

    pub(crate) fn algorithm(message: impl Display) -> Self {
        let message = format!("XGB train call failed with exception: {message}");
        Self { class: Class::Algorithm, message }
    }
}

/// For training, whose only files are its outputs.
impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let mut cause = &error;
        while let Error::File { cause: inner, .. } = cause {
            cause = inner;
        }
        match cause {
            Error::Param { .. } | Error::Data(_) | Error::Model(_) => Self::user(error),
            Error::Io(_) => Self::platform(error),
            _ if hedgerow::cluster::faulty_worker(cause).is_some() => Self::platform(error),
            _ => Self::algorithm(error),
        }
    }
}

impl Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:?}Error: {}", self.class, self.message)
    }
}

impl std::error::Error for Failure {}

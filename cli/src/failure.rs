//! The one way out: what a failure prints, and its exit status.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use hedgerow::Error;

use crate::console;

/// How a command ended. `as u8` gives its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Status {
    /// It did its job, or whoever read its output had seen enough.
    Success = 0,
    /// A file could not be read, used or written.
    Failed = 1,
    /// An argument or a parameter was wrong.
    WrongCall = 2,
    /// SIGINT stopped training, and what had been learned was saved.
    Interrupted = 130,
    /// The same for SIGTERM.
    Terminated = 143,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub(crate) type Outcome<T = ()> = Result<T, Failure>;

pub(crate) enum Failure {
    WrongCall(String),
    Job(Error),
    /// By a signal, of which the user has been told.
    Stopped(Status),
}

impl Failure {
    pub(crate) fn report(self) -> Status {
        let (status, message) = match self {
            Self::WrongCall(message) => (Status::WrongCall, message),
            Self::Stopped(status) => return status,
            Self::Job(error) => (status_of(&error), error.to_string()),
        };
        if status != Status::Success {
            console::note(format_args!("error: {message}"));
        }
        status
    }
}

fn status_of(error: &Error) -> Status {
    match error {
        Error::File { cause, .. } => status_of(cause),
        Error::Io(error) if error.kind() == ErrorKind::BrokenPipe => Status::Success,
        Error::Param { .. } => Status::WrongCall,
        _ => Status::Failed,
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Job(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Job(error.into())
    }
}

//! The errors of a command: what each prints, and its exit status.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use hedgerow::Error;

use crate::console;

/// How a command ended. `as u8` gives its exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub enum Status {
    /// The command succeeded, or the reader of its output closed the pipe.
    Success = 0,
    /// A file could not be read, used or written.
    Failed = 1,
    /// An argument or a parameter was wrong.
    Usage = 2,
    /// SIGHUP stopped training, and what had been learned was saved.
    HungUp = 129,
    /// SIGINT stopped training, and what had been learned was saved.
    Interrupted = 130,
    /// SIGTERM stopped training, and what had been learned was saved.
    Terminated = 143,
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(status as u8)
    }
}

pub(crate) type CliResult<T = ()> = Result<T, CliError>;

pub(crate) enum CliError {
    /// A wrong argument, with the message to print.
    Usage(String),
    /// An error from the `hedgerow` crate, or from I/O.
    Library(Error),
    /// An error whose message has already been printed.
    Reported(Status),
}

impl CliError {
    /// The message to print. There is none for a closed pipe or an error already reported.
    pub(crate) fn problem(&self) -> Option<String> {
        match self {
            Self::Usage(message) => Some(message.clone()),
            Self::Library(error) if status_of(error) != Status::Success => Some(error.to_string()),
            Self::Library(_) | Self::Reported(_) => None,
        }
    }

    /// Prints the message, and returns the exit status.
    pub(crate) fn report(self) -> Status {
        if let Some(problem) = self.problem() {
            console::note(format_args!("error: {problem}"));
        }
        match self {
            Self::Usage(_) => Status::Usage,
            Self::Library(error) => status_of(&error),
            Self::Reported(status) => status,
        }
    }
}

fn status_of(error: &Error) -> Status {
    match error {
        Error::File { cause, .. } => status_of(cause),
        Error::Io(error) if error.kind() == ErrorKind::BrokenPipe => Status::Success,
        Error::Param { .. } => Status::Usage,
        _ => Status::Failed,
    }
}

impl From<Error> for CliError {
    fn from(error: Error) -> Self {
        Self::Library(error)
    }
}

impl From<io::Error> for CliError {
    fn from(error: io::Error) -> Self {
        Self::Library(error.into())
    }
}

//! The one error type. A message says what arrived and what would work.

use std::fmt::Display;
use std::path::PathBuf;

/// A result whose error is hedgerow's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Anything that can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is unknown, or its value is invalid.
    #[error("parameter {name}: {problem}")]
    #[non_exhaustive]
    Param {
        /// The name as the caller spelled it.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The data cannot be used.
    #[error("{0}")]
    Data(String),
    /// A model is damaged, or cannot do what was asked of it.
    #[error("{0}")]
    Model(String),
    /// An I/O operation failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Another error, met while reading or writing a file.
    #[error("{}: {cause}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// What went wrong with it.
        cause: Box<Error>,
    },
    /// A plugin or a callback failed.
    #[error(transparent)]
    Other(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// An error about the parameter `name`.
    pub fn param(name: impl Display, problem: impl Display) -> Self {
        Self::Param { name: name.to_string(), problem: problem.to_string() }
    }

    /// An error about the data.
    pub fn data(problem: impl Display) -> Self {
        Self::Data(problem.to_string())
    }

    /// An error about a model.
    pub fn model(problem: impl Display) -> Self {
        Self::Model(problem.to_string())
    }

    /// Wraps any other error, or a message.
    pub fn other(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        Self::Other(cause.into())
    }

    /// Names the file that this error is about.
    pub fn in_file(self, path: impl Into<PathBuf>) -> Self {
        Self::File { path: path.into(), cause: Box::new(self) }
    }
}

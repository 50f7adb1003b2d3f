//! An HTTP server for hedgerow models, with SageMaker's routes. `docs/serving.md` describes them.
//!
//! ```no_run
//! use hedgerow_serve::{Options, Server};
//!
//! let model = hedgerow::Model::load("price.hedgerow")?;
//! Server::from_model(model, Options::default()).run("127.0.0.1", 8080)?;
//! # Ok::<(), hedgerow::Error>(())
//! ```
//!
//! A request passes through `listen`, `routes` and `invoke`. That reads it with `body` and
//! `request`, scores it with `ensemble`, and writes the result with `fields` and `response`. A few
//! rows are scored on the connection's thread. Anything larger goes to the worker `pool`, so that
//! connections never wait behind it.

mod body;
mod class;
mod content_type;
mod ensemble;
mod error;
mod fields;
mod invoke;
mod listen;
mod metrics;
mod model_store;
mod options;
mod pool;
mod request;
mod response;
mod routes;
mod state;

use std::path::{Path, PathBuf};
use std::time::Duration;

use hedgerow::{Error, Model, Result};

pub use content_type::ContentType;
pub use options::Options;

use ensemble::Ensemble;
use model_store::ModelStore;
use routes::Served;

/// An HTTP server that has its models and options, and is ready to [`run`](Self::run).
#[must_use]
pub struct Server {
    served: Served,
    options: Options,
}

impl Server {
    /// Serves one model.
    pub fn from_model(model: Model, options: Options) -> Self {
        Self { served: Served::Single(Ok(Ensemble::new(model).into())), options }
    }

    /// Serves the model in a file, or those in a folder as an ensemble.
    pub fn from_path(path: &Path, options: Options) -> Result<Self> {
        let ensemble = Ensemble::load(&ensemble::model_files(path, &options)?)?;
        Ok(Self { served: Served::Single(Ok(ensemble.into())), options })
    }

    /// Serves no model, and answers each request with `cause`, as SageMaker's container does.
    pub fn from_load_error(cause: &Error, options: Options) -> Self {
        Self { served: Served::Single(Err(cause.to_string())), options }
    }

    /// Starts with no model, and loads models from within `folder` on `POST /models`.
    pub fn multi_model(folder: impl Into<PathBuf>, options: Options) -> Self {
        Self { served: Served::Multi(ModelStore::new(folder.into(), &options)), options }
    }

    /// Listens at `host` and `port`, and prints the address on standard error. On SIGTERM or Ctrl-C
    /// it finishes the requests in flight, and returns.
    pub fn run(self, host: &str, port: u16) -> Result<()> {
        if !(Duration::from_millis(100)..=Duration::from_secs(86_400))
            .contains(&self.options.timeout)
        {
            return Err(Error::param("timeout", "expected at least 0.1 s, and at most a day"));
        }
        let timeout = self.options.timeout;
        listen::run((host, port), routes::router(self.served, self.options)?, timeout)
    }
}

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
//! connections never wait behind it. `reload` swaps in a new model between requests.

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
mod reload;
mod request;
mod response;
mod routes;
mod state;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use hedgerow::{Error, Model, Result};

pub use content_type::ContentType;
pub use options::Options;

use ensemble::Ensemble;
use model_store::ModelStore;
use reload::{CurrentModel, Source};
use routes::Served;
use state::AppState;

/// An HTTP server that has its models and options, and is ready to [`run`](Self::run).
#[must_use]
pub struct Server {
    served: Served,
    source: Option<Source>,
    options: Options,
}

impl Server {
    /// Serves one model.
    pub fn from_model(model: Model, options: Options) -> Self {
        let served = Served::Single(CurrentModel::new(Ok(Ensemble::new(model).into())));
        Self { served, source: None, options }
    }

    /// Serves the model in a file, or those in a folder as an ensemble. SIGHUP reloads them.
    pub fn from_path(path: &Path, options: Options) -> Result<Self> {
        let mut source = Source::new(path);
        let served = Served::Single(CurrentModel::new(Ok(source.load(&options)?.into())));
        Ok(Self { served, source: Some(source), options })
    }

    /// Serves no model, and answers each request with `cause`, as SageMaker's container does.
    pub fn from_load_error(cause: &Error, options: Options) -> Self {
        let served = Served::Single(CurrentModel::new(Err(cause.to_string())));
        Self { served, source: None, options }
    }

    /// Starts with no model, and loads models from within `folder` on `POST /models`.
    pub fn multi_model(folder: impl Into<PathBuf>, options: Options) -> Self {
        Self {
            served: Served::Multi(ModelStore::new(folder.into(), &options)),
            source: None,
            options,
        }
    }

    /// Listens at `host` and `port`, and prints the address on standard error. On SIGTERM or Ctrl-C
    /// it finishes the requests in flight, and returns.
    pub fn run(self, host: &str, port: u16) -> Result<()> {
        if !(Duration::from_millis(100)..=Duration::from_secs(86_400))
            .contains(&self.options.timeout)
        {
            return Err(Error::param("timeout", "expected at least 0.1 s, and at most a day"));
        }
        let app = Arc::new(AppState::start(self.options)?);
        let reloads = match (&self.served, self.source) {
            (Served::Single(current), Some(source)) => {
                Some(source.reload_in_background(Arc::clone(current), Arc::clone(&app))?)
            }
            _ => None,
        };
        let on_hangup = || match &reloads {
            Some(requests) => _ = requests.try_send(()),
            None => {
                app.options.warnings.warn("SIGHUP is ignored, since there is nothing to reload")
            }
        };
        let router = routes::router(self.served, Arc::clone(&app));
        listen::run((host, port), router, app.options.timeout, on_hangup)
    }
}

//! The workers that run a command together. Usually this process is the only one.
//!
//! Invariant: all workers make the same exchanges in the same order. An option that only some of
//! them have may decide what is written or printed, but not what is computed. Options that affect
//! the computation are agreed on first, as `SharedOptions`.

mod options;
mod transport;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hedgerow::{Collective, Solo};

pub(crate) use options::WorkerOptions;

use crate::error::{CliError, CliResult};
use transport::Connection;

/// This process's connection to the other workers, if it was given `--peers` or `--mpi`.
#[derive(Clone)]
pub(crate) struct Workers(Option<Rc<Connection>>);

impl Workers {
    /// Joins the other workers, if any, runs `command`, and sends them the reason if it fails.
    pub(crate) fn run(
        options: &WorkerOptions,
        command: impl FnOnce(Self) -> CliResult,
    ) -> CliResult {
        let Some(connection) = transport::connect(options)?.map(Rc::new) else {
            return command(Self(None));
        };
        let result = command(Self(Some(Rc::clone(&connection)))).map_err(|error| {
            // The error is printed first, since under MPI closing a failed job ends the process.
            let (problem, status) = (error.problem(), error.report());
            problem.inspect(|problem| connection.collective.abort(problem));
            CliError::Reported(status)
        });
        (connection.close)();
        result
    }

    /// The workers' collective, which is [`Solo`] for a command that runs alone.
    pub(crate) fn collective(&self) -> &dyn Collective {
        self.0.as_ref().map_or(&Solo, |connection| &*connection.collective)
    }

    /// The collective for datasets to keep, if there are several workers.
    pub(crate) fn cluster(&self) -> Option<Arc<dyn Collective>> {
        let collective = self.0.as_ref().map(|connection| Arc::clone(&connection.collective));
        collective.filter(|collective| collective.n_workers() > 1)
    }

    /// The bytes that this worker has sent to the others so far.
    pub(crate) fn bytes_sent(&self) -> u64 {
        self.0.as_ref().map_or(0, |connection| (connection.bytes_sent)())
    }

    /// Whether this is the worker that saves the model and prints the results.
    pub(crate) fn is_leader(&self) -> bool {
        self.collective().rank() == 0
    }

    /// `path`, with this worker's rank in place of `{rank}`.
    pub(crate) fn with_rank(&self, path: &Path) -> PathBuf {
        match (&self.0, path.to_str()) {
            (Some(connection), Some(text)) => {
                text.replace("{rank}", &connection.collective.rank().to_string()).into()
            }
            _ => path.to_owned(),
        }
    }
}

//! The workers that run a command together. Usually there is only this one.
//!
//! Invariant: all make the same exchanges in the same order. So an option that only some have may
//! decide what is written or printed, but what is computed follows from what `terms` has settled.

mod meter;
mod options;
mod transport;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use hedgerow::{Collective, Solo};

pub(super) use meter::Meter;
pub(crate) use options::TeamOptions;

use crate::failure::{Failure, Outcome};
use transport::Link;

#[derive(Clone)]
pub(crate) struct Team(Option<Rc<Link>>);

impl Team {
    /// Joins the other workers, if there are any, and tells them if the `command` fails.
    pub(crate) fn run(options: &TeamOptions, command: impl FnOnce(Self) -> Outcome) -> Outcome {
        let Some(link) = transport::connect(options)?.map(Rc::new) else {
            return command(Self(None));
        };
        let outcome = command(Self(Some(Rc::clone(&link)))).map_err(|failure| {
            // Reported first, since under MPI closing a failed job ends the process.
            let (problem, status) = (failure.problem(), failure.report());
            problem.inspect(|problem| link.collective.abort(problem));
            Failure::Reported(status)
        });
        (link.close)();
        outcome
    }

    /// The workers' collective, which is [`Solo`] for a command that runs alone.
    pub(crate) fn collective(&self) -> &dyn Collective {
        self.0.as_ref().map_or(&Solo, |link| &*link.collective)
    }

    /// The collective for datasets to keep, if there are several workers.
    pub(crate) fn cluster(&self) -> Option<Arc<dyn Collective>> {
        let collective = self.0.as_ref().map(|link| Arc::clone(&link.collective));
        collective.filter(|collective| collective.n_workers() > 1)
    }

    /// Whether this is the worker that saves the model and prints the results.
    pub(crate) fn is_leader(&self) -> bool {
        self.collective().rank() == 0
    }

    /// `path`, with this worker's rank in place of `{rank}`.
    pub(crate) fn own_path(&self, path: &Path) -> PathBuf {
        match (&self.0, path.to_str()) {
            (Some(link), Some(text)) => {
                text.replace("{rank}", &link.collective.rank().to_string()).into()
            }
            _ => path.to_owned(),
        }
    }
}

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

use hedgerow::{Collective, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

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

    pub(super) fn collective(&self) -> Option<Arc<dyn Collective>> {
        let collective = self.0.as_ref().map(|link| Arc::clone(&link.collective));
        collective.filter(|collective| collective.n_workers() > 1)
    }

    /// Whether this is the worker that saves the model and prints the results.
    pub(crate) fn is_leader(&self) -> bool {
        self.collective().is_none_or(|collective| collective.rank() == 0)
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

    /// Every worker's `value`, in rank order. Every worker must call this together.
    pub(super) fn exchange<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        let Some(collective) = self.collective() else { return Ok(vec![value]) };
        let all = collective.allgather(serde_json::to_vec(&value).map_err(Error::other)?)?;
        let decode = |(rank, bytes): (usize, &Vec<u8>)| {
            let problem = |_| format!("worker {rank} runs another release of hedgerow");
            serde_json::from_slice(bytes).map_err(problem).map_err(Error::other)
        };
        all.iter().enumerate().map(decode).collect()
    }
}

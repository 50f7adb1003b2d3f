//! From a parameter such as `device=cuda:1` to a backend, and back to the CPU if that fails.

use std::sync::atomic::{AtomicBool, Ordering};

use super::{HistogramBackend, find};
use crate::params::ParamReader;
use crate::{Context, Error, Result};

/// Where a plugin was asked to work. The default is the CPU, on which it needs no backend's help.
#[derive(Default)]
pub struct Device {
    /// As the user wrote it: `device=cuda:1`.
    setting: String,
    backend: Option<Box<dyn HistogramBackend>>,
    has_failed: AtomicBool,
}

impl Device {
    /// The name of the processor that runs the program.
    pub const HOST: &'static str = "cpu";

    /// The device that the parameter `param` names: a backend, and after a colon whatever that
    /// backend takes, such as a card's number.
    pub fn named(param: &str, value: &str, params: &ParamReader) -> Result<Self> {
        let name = value.split_once(':').map_or(value, |(name, _)| name);
        if name == Self::HOST {
            return Ok(Self::default());
        }
        let plugin = find::<dyn HistogramBackend>(name).map_err(|error| match error {
            Error::Param { problem, .. } => Error::param(param, problem),
            other => other,
        })?;
        let mut backend = plugin.create(params)?;
        let refusal = |problem| Error::param(param, format!("got {value:?}; {problem}"));
        backend.set_device(value).map_err(refusal)?;
        Ok(Self { setting: format!("{param}={value}"), backend: Some(backend), ..Self::default() })
    }

    /// The backend, unless this is the CPU or the backend has been given up.
    pub fn backend(&self) -> Option<&dyn HistogramBackend> {
        self.backend.as_deref().filter(|_| !self.has_failed.load(Ordering::Relaxed))
    }

    /// Has the backend do some `work` on `n_values` values. Nothing means that the CPU is to do it.
    pub fn attempt<T>(
        &self,
        n_values: usize,
        context: &Context,
        work: impl FnOnce(&dyn HistogramBackend) -> Result<T>,
    ) -> Result<Option<T>> {
        match self.backend().filter(|backend| backend.suits(n_values)).map(work).transpose() {
            Err(failure) => self.give_up(failure, context).map(|()| None),
            done => done,
        }
    }

    /// Warns that the CPU takes over after the backend's `failure`, or returns that as the job's
    /// error if the backend is not optional.
    pub fn give_up(&self, failure: Error, context: &Context) -> Result<()> {
        let setting = &self.setting;
        if !self.backend.as_ref().is_some_and(|backend| backend.is_optional()) {
            return Err(Error::other(format!("{setting}: {failure}")));
        }
        self.has_failed.store(true, Ordering::Relaxed);
        context.warn(format!("{setting}: {failure}; carrying on with the CPU"));
        Ok(())
    }
}

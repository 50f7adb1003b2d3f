//! Turns a parameter such as `device=cuda:1` into a backend, with the CPU backend as its fallback.

use std::sync::atomic::{AtomicBool, Ordering};

use super::backend::HistogramBackend;
use super::needs::Needs;
use super::registry::find;
use crate::params::ParamReader;
use crate::{Context, Error, Result};

/// The backends that a `device` parameter selects, both found in the registry: the CPU's, and an
/// *accelerator* if the parameter names any other.
#[derive(Default)]
pub struct Device {
    param: String,
    /// The parameter's value, such as `cuda:1`.
    value: String,
    accelerator: Option<Box<dyn HistogramBackend>>,
    /// Absent from a build without updaters, which can still compute metrics.
    cpu: Option<Box<dyn HistogramBackend>>,
    has_failed: AtomicBool,
}

impl Device {
    /// The name under which the CPU backend is registered.
    pub const CPU: &'static str = "cpu";

    /// The device that the parameter `param` selects. `value` is a backend's name, optionally
    /// followed by a colon and text for that backend, such as a card's number.
    pub fn named(param: &str, value: &str, params: &ParamReader) -> Result<Self> {
        let cpu = find::<dyn HistogramBackend>(Self::CPU).ok().map(|cpu| cpu.create(params));
        let (param, value, cpu) = (param.to_owned(), value.to_owned(), cpu.transpose()?);
        let mut device = Self { param, value, cpu, ..Self::default() };
        if device.backend_name() != Self::CPU {
            device.accelerator = Some(device.create_accelerator(params)?);
        }
        Ok(device)
    }

    fn backend_name(&self) -> &str {
        self.value.split_once(':').map_or(&self.value, |(name, _)| name)
    }

    fn create_accelerator(&self, params: &ParamReader) -> Result<Box<dyn HistogramBackend>> {
        let Self { param, value, .. } = self;
        let plugin = find::<dyn HistogramBackend>(self.backend_name());
        let plugin = plugin.map_err(|error| match error {
            Error::Param { problem, .. } => Error::param(param, problem),
            other => other,
        })?;
        let mut backend = plugin.create(params)?;
        let refusal = |problem| Error::param(param, format!("got {value:?}; {problem}"));
        backend.set_device(value).map_err(refusal)?;
        Ok(backend)
    }

    /// The CPU backend, which does whatever the accelerator does not.
    pub fn cpu(&self) -> Result<&dyn HistogramBackend> {
        self.cpu.as_deref().ok_or_else(|| {
            let reason = find::<dyn HistogramBackend>(Self::CPU).err();
            reason.unwrap_or_else(|| Error::other("the updater's device was never configured"))
        })
    }

    /// The accelerator, unless there is none or the job has [fallen back](Self::fall_back).
    pub fn accelerator(&self) -> Option<&dyn HistogramBackend> {
        self.accelerator.as_deref().filter(|_| !self.has_failed.load(Ordering::Relaxed))
    }

    /// Checks the backends against a job's `needs`. An [optional](HistogramBackend::is_optional)
    /// accelerator that lacks a capability gives way to the CPU with a warning.
    pub fn check(&self, needs: &Needs<'_>) -> Result<()> {
        if let Some(backend) = self.accelerator()
            && let Some(unmet) = needs.first_unmet(backend.capabilities())
        {
            let (data, subject) = (needs.data, "this backend");
            if !backend.is_optional() {
                let alternative = needs.alternatives::<dyn HistogramBackend>(&self.param);
                return Err(self.error(Error::other(needs.refusal(subject, unmet, alternative))));
            }
            // A backend that would have declined the data anyway is dropped without a warning.
            if backend.suits(data.n_rows().saturating_mul(data.n_features())) {
                self.fall_back(Error::other(needs.problem(subject, unmet)), needs.context)?;
            }
            self.has_failed.store(true, Ordering::Relaxed);
        }
        let check = |cpu: &dyn HistogramBackend| {
            needs.check::<dyn HistogramBackend>(Self::CPU, cpu.capabilities())
        };
        self.cpu.as_deref().map_or(Ok(()), check)
    }

    /// Runs `work` on the accelerator, for data of `n_values` values. Returns `None` if the caller
    /// should use the CPU: there is no accelerator, or it declines the data, or it is optional and
    /// has failed.
    pub fn attempt<T>(
        &self,
        n_values: usize,
        context: &Context,
        work: impl FnOnce(&dyn HistogramBackend) -> Result<T>,
    ) -> Result<Option<T>> {
        match self.accelerator().filter(|backend| backend.suits(n_values)).map(work).transpose() {
            Err(failure) => self.fall_back(failure, context).map(|()| None),
            done => done,
        }
    }

    /// Stops using the accelerator after its `failure`, with a warning. If the accelerator is not
    /// optional, returns the failure as the job's error instead.
    pub fn fall_back(&self, failure: Error, context: &Context) -> Result<()> {
        let error = self.error(failure);
        if !self.accelerator.as_ref().is_some_and(|backend| backend.is_optional()) {
            return Err(error);
        }
        self.has_failed.store(true, Ordering::Relaxed);
        context.warn(format!("{error}; carrying on with the CPU"));
        Ok(())
    }

    fn error(&self, failure: Error) -> Error {
        Error::other(format!("{}={}: {failure}", self.param, self.value))
    }
}

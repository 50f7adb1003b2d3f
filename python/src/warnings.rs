//! The library's warnings as Python's.

use hedgerow::Warnings;
use pyo3::prelude::*;

use crate::errors::OrRaise;

/// Runs `work` with the GIL released, and then issues its warnings and raises its error.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(Warnings) -> hedgerow::Result<T> + Send,
) -> PyResult<T> {
    let warnings = PendingWarnings::new();
    let result = py.detach(|| work(warnings.destination()));
    warnings.issue(py)?;
    result.or_raise()
}

/// Holds the warnings that any thread gives, until the calling thread can issue them. That is
/// where Python's filters, and the line to blame, are to be found.
pub(crate) struct PendingWarnings {
    destination: Warnings,
    take: Box<dyn Fn() -> Vec<String> + Send + Sync>,
}

impl PendingWarnings {
    pub(crate) fn new() -> Self {
        let (destination, take) = Warnings::collected();
        Self { destination, take: Box::new(take) }
    }

    /// Where the library should send them.
    pub(crate) fn destination(&self) -> Warnings {
        self.destination.clone()
    }

    /// Issues those held so far. It fails if a filter turns one into an exception.
    pub(crate) fn issue(&self, py: Python<'_>) -> PyResult<()> {
        for message in (self.take)() {
            py.import("hedgerow._warnings")?.call_method1("warn", (message,))?;
        }
        Ok(())
    }

    /// Calls `warn` with each of those held so far.
    pub(crate) fn issue_through(&self, warn: &Bound<'_, PyAny>) -> PyResult<()> {
        (self.take)().into_iter().try_for_each(|message| warn.call1((message,)).map(drop))
    }
}

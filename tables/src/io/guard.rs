//! Turns the panics of third-party decoders on damaged files into errors.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use hedgerow_core::{Error, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// Guards the decoder of one binary format. It holds the name that messages use for such a file.
#[derive(Clone, Copy)]
pub(crate) struct PanicGuard(pub(crate) &'static str);

impl PanicGuard {
    pub(crate) fn damaged(self, cause: impl Display) -> Error {
        Error::data(format!("the {} is damaged or cut short: {cause}", self.0))
    }

    /// Runs one step of the decoder. A panic in it becomes an error, and is not printed.
    ///
    /// The step must not use the thread pool, or work stealing could run unrelated code under the
    /// guard.
    pub(crate) fn run<T>(self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        static HOOKED: Once = Once::new();
        // Only the process-wide hook can silence a panic. Unguarded panics go to the previous hook.
        HOOKED.call_once(|| {
            let report = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                if cfg!(panic = "abort") || !IS_GUARDED.get() {
                    report(info);
                }
            }));
        });
        let was_guarded = IS_GUARDED.replace(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(step));
        IS_GUARDED.set(was_guarded);
        outcome.unwrap_or_else(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
            Err(self.damaged(text.unwrap_or("it cannot be decoded")))
        })
    }
}

//! Keeps the panics of other people's decoders on damaged files from reaching the caller.

use std::cell::Cell;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use hedgerow_core::{Error, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

/// A binary format, by the name that messages give its files.
#[derive(Clone, Copy)]
pub(crate) struct Guard(pub(crate) &'static str);

impl Guard {
    pub(crate) fn damaged(self, cause: impl Display) -> Error {
        Error::data(format!("the {} is damaged or cut short: {cause}", self.0))
    }

    /// Runs a step of the format's decoder. A panic in it becomes an error, and is not printed.
    ///
    /// The step must not use the thread pool, or this thread might take up other work meanwhile.
    pub(crate) fn run<T>(self, step: impl FnOnce() -> Result<T>) -> Result<T> {
        static HOOKED: Once = Once::new();
        // Only the process's hook can keep a panic quiet. Any other panic goes to the one it had.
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

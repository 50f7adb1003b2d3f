//! What surrounds every call: errors and panics become a status, and warnings go to the log.

use std::cell::RefCell;
use std::ffi::{CString, c_char, c_int};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hedgerow::{Result, Warnings, threads};

thread_local! {
    pub(crate) static LAST_ERROR: RefCell<CString> = RefCell::default();
}

pub(crate) static LOG: Mutex<Option<unsafe extern "C" fn(*const c_char)>> = Mutex::new(None);
pub(crate) static VERBOSITY: AtomicUsize = AtomicUsize::new(1);

/// Runs the body of a function, and gives its status.
pub(crate) fn status(body: impl FnOnce() -> Result<()>) -> c_int {
    let message = match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => return 0,
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let text = panic.downcast_ref::<String>().map(String::as_str);
            let text = text.or(panic.downcast_ref::<&str>().copied());
            format!("internal error: {}", text.unwrap_or("no reason given"))
        }
    };
    // A thread that is ending has nowhere to keep the message.
    let _ = LAST_ERROR.try_with(|last| last.replace(c_string(&message)));
    -1
}

/// `text` for C, which would end it at its first zero.
pub(crate) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

pub(crate) fn warnings() -> Warnings {
    Warnings::new(|message| {
        let log = *threads::lock(&LOG);
        match log {
            _ if VERBOSITY.load(Relaxed) == 0 => {}
            // SAFETY: the caller registered this function to be given text.
            Some(log) => unsafe { log(c_string(message).as_ptr()) },
            None => Warnings::default().warn(message),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        assert_eq!(status(|| panic!("it\0broke")), -1);
        assert_eq!(LAST_ERROR.take().as_c_str(), c"internal error: it\\0broke");
    }
}

//! Handles Ctrl-C and SIGTERM by stopping training after the current round.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, thread};

use hedgerow::{Callback, Flow, History, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::Status;

/// A repeat within this time is not a second signal, since programs such as `timeout` send one
/// twice.
const REPEAT_WINDOW: Duration = Duration::from_millis(500);

/// A callback that stops training on a signal. It holds that signal's exit status, or 0 before any.
#[derive(Clone)]
pub(crate) struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// Installs the handlers: a first signal is recorded, and a second ends the process at once.
    pub(crate) fn listen() -> io::Result<Self> {
        let (status, is_fatal) = (Arc::default(), Arc::<AtomicBool>::default());
        for (signal, requested) in [(SIGINT, Status::Interrupted), (SIGTERM, Status::Terminated)] {
            flag::register_conditional_default(signal, Arc::clone(&is_fatal))?;
            flag::register_usize(signal, Arc::clone(&status), requested as usize)?;
        }
        let interrupt = Self(status);
        let watched = interrupt.clone();
        thread::Builder::new().spawn(move || {
            while watched.requested() == 0 {
                thread::sleep(REPEAT_WINDOW / 5);
            }
            thread::sleep(REPEAT_WINDOW);
            is_fatal.store(true, Ordering::SeqCst);
        })?;
        Ok(interrupt)
    }

    /// The exit status for the signal that has arrived, or 0 if none has.
    pub(crate) fn requested(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

/// Converts a value of [`Interrupt::requested`], which may be another worker's, to a [`Status`].
pub(crate) fn status(requested: usize) -> Option<Status> {
    [Status::Interrupted, Status::Terminated].into_iter().find(|&one| one as usize == requested)
}

impl Callback for Interrupt {
    fn after_round(&mut self, _: &History) -> Result<Flow> {
        Ok(if self.requested() == 0 { Flow::Continue } else { Flow::Stop })
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

//! Ctrl-C and SIGTERM, which end training after the round in hand.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, thread};

use hedgerow::{Callback, Flow, History, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::error::Status;

/// Programs such as `timeout` send one signal twice, so only a later one counts as a second.
const REPEAT_WINDOW: Duration = Duration::from_millis(500);

/// The status that a signal has asked for, or 0.
#[derive(Clone)]
pub(crate) struct Interrupt(Arc<AtomicUsize>);

impl Interrupt {
    /// From now on, a first signal is noted, and a second ends the process at once.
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

    /// The number of the status that a signal has asked for, or 0.
    pub(crate) fn requested(&self) -> usize {
        self.0.load(Ordering::SeqCst)
    }
}

/// How the command is to end, if a signal has `requested` for that.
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

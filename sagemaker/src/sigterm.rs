//! SIGTERM, which a container's first process would ignore if it had no handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGTERM;
use signal_hook::flag;

use crate::failure::{Failure, Outcome};

/// As a shell reports a process that SIGTERM has ended.
const TERMINATED: i32 = 143;

pub(crate) struct Sigterm {
    is_fatal: Arc<AtomicBool>,
    has_arrived: Arc<AtomicBool>,
}

impl Sigterm {
    /// From now on, the signal ends the process at once.
    pub(crate) fn listen() -> Outcome<Self> {
        let (is_fatal, has_arrived) = (Arc::new(AtomicBool::new(true)), Arc::default());
        flag::register_conditional_shutdown(SIGTERM, TERMINATED, Arc::clone(&is_fatal))
            .and_then(|_| flag::register(SIGTERM, Arc::clone(&has_arrived)))
            .map_err(Failure::platform)?;
        Ok(Self { is_fatal, has_arrived })
    }

    /// From now on, the signal is only recorded.
    pub(crate) fn defer(&self) {
        self.is_fatal.store(false, Ordering::SeqCst);
    }

    pub(crate) fn has_arrived(&self) -> bool {
        self.has_arrived.load(Ordering::SeqCst)
    }
}

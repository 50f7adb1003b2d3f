//! SIGTERM, which a container's first process would ignore if it had no handler.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use hedgerow::files;
use signal_hook::consts::SIGTERM;
use signal_hook::{flag, low_level};

use crate::failure::{Failure, Outcome};

/// As a shell reports a process that SIGTERM has ended.
const TERMINATED: i32 = 143;
const POLL_INTERVAL: Duration = Duration::from_millis(20);

#[derive(Clone, Default)]
pub(crate) struct Sigterm {
    has_arrived: Arc<AtomicBool>,
    is_deferred: Arc<AtomicBool>,
}

impl Sigterm {
    /// From now on, the signal removes the temporary files and ends the process.
    pub(crate) fn listen() -> Outcome<Self> {
        let sigterm = Self::default();
        let watched = sigterm.clone();
        flag::register(SIGTERM, Arc::clone(&sigterm.has_arrived)).map_err(Failure::platform)?;
        let watch = move || {
            while !watched.has_arrived.load(Ordering::SeqCst) {
                thread::sleep(POLL_INTERVAL);
            }
            if !watched.asks_to_stop() {
                files::remove_temporary_files_and(|| low_level::exit(TERMINATED));
            }
        };
        thread::Builder::new().spawn(watch).map_err(Failure::platform)?;
        Ok(sigterm)
    }

    /// From now on, the signal only [asks training to stop](Self::asks_to_stop).
    pub(crate) fn defer(&self) {
        self.is_deferred.store(true, Ordering::SeqCst);
    }

    pub(crate) fn asks_to_stop(&self) -> bool {
        self.is_deferred.load(Ordering::SeqCst) && self.has_arrived.load(Ordering::SeqCst)
    }
}

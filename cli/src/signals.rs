//! Handles Ctrl-C, SIGTERM and SIGHUP. A signal removes the temporary files and ends the process,
//! except that the first one in training only stops the job after the current round.

use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use std::{io, thread};

use hedgerow::{Callback, Flow, History, Result, files};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::{flag, low_level};

use crate::error::{CliResult, Status};

/// The signals that stop a command, and the exit status of a training job that each stops.
const SIGNALS: &[(c_int, Status)] = &[
    (SIGINT, Status::Interrupted),
    (SIGTERM, Status::Terminated),
    #[cfg(unix)]
    (signal_hook::consts::SIGHUP, Status::HungUp),
];
const POLL_INTERVAL: Duration = Duration::from_millis(20);
/// A repeat within this time is not a second signal, since programs such as `timeout` send one
/// twice.
const REPEAT_WINDOW: Duration = Duration::from_millis(500);

/// The number of the latest signal, or 0 before any.
static ARRIVED: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
/// The same, but cleared once training has taken the first.
static PENDING: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);
static IS_TRAINING: AtomicBool = AtomicBool::new(false);

/// Runs a `command` that writes files, with every signal handled.
pub(crate) fn handled(command: impl FnOnce() -> CliResult) -> CliResult {
    listen_except(None)?;
    let result = command();
    exit_if_arrived();
    result
}

/// Installs the handlers, except for a signal that is `taken` by another. A signal that the process
/// was started ignoring stays ignored, as SIGHUP must under `nohup`.
pub(crate) fn listen_except(taken: Option<c_int>) -> io::Result<()> {
    let signals = SIGNALS.iter().map(|&(signal, _)| signal);
    signals
        .filter(|&signal| Some(signal) != taken && !is_ignored(signal))
        .try_for_each(register)?;
    let wait = || {
        while PENDING.load(Ordering::SeqCst) == 0 {
            thread::sleep(POLL_INTERVAL);
        }
    };
    let watch = move || {
        wait();
        if IS_TRAINING.load(Ordering::SeqCst) {
            thread::sleep(REPEAT_WINDOW);
            PENDING.store(0, Ordering::SeqCst);
            wait();
        }
        die_of_signal();
    };
    thread::Builder::new().spawn(watch).map(drop)
}

/// Ends the process if a signal has arrived outside training. Call it before trusting the end of an
/// input, since the same Ctrl-C may have killed the program that was writing it.
pub(crate) fn exit_if_arrived() {
    if !IS_TRAINING.load(Ordering::SeqCst) {
        die_of_signal();
    }
}

fn die_of_signal() {
    if let signal @ 1.. = arrived() {
        files::remove_temporary_files_and(|| {
            drop(low_level::emulate_default_handler(signal as c_int));
        });
    }
}

/// The number of the signal that has arrived, or 0 if none has.
pub(crate) fn arrived() -> usize {
    ARRIVED.load(Ordering::SeqCst)
}

/// The exit status for a value of [`arrived`], which may be another worker's.
pub(crate) fn status(arrived: usize) -> Option<Status> {
    SIGNALS.iter().find(|(signal, _)| *signal as usize == arrived).map(|&(_, status)| status)
}

fn register(signal: c_int) -> io::Result<()> {
    flag::register_usize(signal, Arc::clone(&ARRIVED), signal as usize)?;
    flag::register_usize(signal, Arc::clone(&PENDING), signal as usize).map(drop)
}

#[cfg(unix)]
#[expect(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with a null action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut current) == 0
            && current.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
fn is_ignored(_: c_int) -> bool {
    false
}

/// A callback that stops training on a signal.
#[derive(Clone, Copy)]
pub(crate) struct StopOnSignal(());

impl StopOnSignal {
    /// From now on, only a second signal ends the process.
    pub(crate) fn new() -> io::Result<Self> {
        exit_if_arrived();
        IS_TRAINING.store(true, Ordering::SeqCst);
        // A script's background job starts out ignoring SIGINT, and `kill -INT` should still stop it.
        register(SIGINT).map(Self)
    }
}

impl Callback for StopOnSignal {
    fn after_round(&mut self, _: &History) -> Result<Flow> {
        Ok(if arrived() == 0 { Flow::Continue } else { Flow::Stop })
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

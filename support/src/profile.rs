//! Measures where the time of a process goes, by phase.
//!
//! Code marks its phases with [`enter`], which costs next to nothing until [`Profile::start`].
//! Threads may be in different phases at once. Each moment is shared equally among the threads that
//! are in one, so the phases' seconds add up to the time on the clock.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use serde::Serialize;

use crate::threads::lock;

/// The phase of the time in which no thread is in another.
const OTHER: &str = "other";

static IS_ON: AtomicBool = AtomicBool::new(false);
static RECORDING: Mutex<Option<Recording>> = Mutex::new(None);

thread_local! {
    static CURRENT: Cell<Option<&'static str>> = const { Cell::new(None) };
}

/// What a process did over some time.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Profile {
    /// The seconds of each phase.
    pub seconds: BTreeMap<&'static str, f64>,
    /// An item for each tree that was grown on a device.
    pub trees: Vec<Traffic>,
}

/// What passed between the host and a device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes sent to the device.
    pub bytes_up: u64,
    /// Bytes read back.
    pub bytes_down: u64,
    /// Times that the host waited for the device.
    pub waits: u64,
    /// Kernels that were run.
    pub dispatches: u64,
    /// Nodes whose whole histogram was read because their shortlist did not settle their split.
    pub fallbacks: u64,
    /// Rows summed into histograms.
    pub rows_summed: u64,
}

struct Recording {
    profile: Profile,
    n_threads: BTreeMap<&'static str, u32>,
    since: Instant,
    /// The traffic since the last tree ended.
    traffic: Traffic,
}

impl Profile {
    /// Starts recording, for every thread of the process.
    pub fn start() {
        let (profile, n_threads, traffic) = Default::default();
        *lock(&RECORDING) = Some(Recording { profile, n_threads, since: Instant::now(), traffic });
        IS_ON.store(true, Ordering::Relaxed);
    }

    /// What has been recorded since the start, or since the last call of this.
    pub fn take() -> Self {
        switch(None, None);
        lock(&RECORDING)
            .as_mut()
            .map(|recording| std::mem::take(&mut recording.profile))
            .unwrap_or_default()
    }
}

/// Keeps its thread in a phase until it is dropped.
#[derive(Debug)]
#[must_use]
pub struct Phase {
    /// This phase and the one that it interrupts, unless nothing is being recorded.
    names: Option<(&'static str, Option<&'static str>)>,
}

/// Puts this thread in the phase of this `name`.
#[inline]
pub fn enter(name: &'static str) -> Phase {
    let enter = || {
        let outer = CURRENT.replace(Some(name));
        switch(outer, Some(name));
        (name, outer)
    };
    Phase { names: IS_ON.load(Ordering::Relaxed).then(enter) }
}

/// Runs `work` in the phase of this `name`.
#[inline]
pub fn during<T>(name: &'static str, work: impl FnOnce() -> T) -> T {
    let _phase = enter(name);
    work()
}

impl Drop for Phase {
    #[inline]
    fn drop(&mut self) {
        if let Some((name, outer)) = self.names {
            CURRENT.set(outer);
            switch(Some(name), outer);
        }
    }
}

/// Adds to the traffic of the tree that is being grown.
pub fn count_traffic(add: impl FnOnce(&mut Traffic)) {
    record(|recording| add(&mut recording.traffic));
}

/// Ends a tree that was grown on a device.
pub fn end_tree() {
    record(|recording| recording.profile.trees.push(std::mem::take(&mut recording.traffic)));
}

fn record(change: impl FnOnce(&mut Recording)) {
    if IS_ON.load(Ordering::Relaxed) {
        lock(&RECORDING).as_mut().map(change);
    }
}

/// Shares out the time so far, and then moves one thread `from` a phase `to` another.
fn switch(from: Option<&'static str>, to: Option<&'static str>) {
    record(|Recording { profile, n_threads, since, .. }| {
        let now = Instant::now();
        let seconds = (now - std::mem::replace(since, now)).as_secs_f64();
        let n_busy: u32 = n_threads.values().sum();
        if n_busy == 0 {
            *profile.seconds.entry(OTHER).or_default() += seconds;
        }
        for (&name, &n) in n_threads.iter().filter(|&(_, &n)| n > 0) {
            *profile.seconds.entry(name).or_default() += seconds * f64::from(n) / f64::from(n_busy);
        }
        if let Some(n) = from.and_then(|name| n_threads.get_mut(name)) {
            *n = n.saturating_sub(1);
        }
        if let Some(name) = to {
            *n_threads.entry(name).or_default() += 1;
        }
    });
}

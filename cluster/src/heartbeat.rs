//! Heartbeats, and the clock by which a worker's silence is measured.

use std::time::{Duration, Instant};

use hedgerow_core::{Error, Result};

/// How long a worker may be silent, unless a job sets its own limit.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// How often the heartbeat thread polls for messages.
pub(crate) const TICK: Duration = Duration::from_millis(20);

const HEARTBEATS_PER_TIMEOUT: u32 = 8;
const MAX_HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);
const MIN_TIMEOUT: Duration = Duration::from_millis(100);
/// Longer timeouts are capped at this, about 34 years, so that no deadline overflows.
const MAX_TIMEOUT: Duration = Duration::from_secs(1 << 30);

/// Caps `timeout`, and fails if it is too short for heartbeats to meet.
pub(crate) fn checked_timeout(timeout: Duration) -> Result<Duration> {
    if timeout < MIN_TIMEOUT {
        let [got, least] = [timeout, MIN_TIMEOUT].map(|time| time.as_secs_f64());
        return Err(Error::param("timeout", format!("got {got} s; expected at least {least} s")));
    }
    Ok(timeout.min(MAX_TIMEOUT))
}

/// A clock that nearly stops while this process is suspended, so that a worker that resumes does
/// not time out all the others.
#[derive(Debug)]
pub(crate) struct HeartbeatClock {
    pub(crate) timeout: Duration,
    /// The time for which this process has been running.
    pub(crate) now: Duration,
    last_tick: Instant,
    next_heartbeat: Duration,
}

impl HeartbeatClock {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            now: Duration::ZERO,
            last_tick: Instant::now(),
            next_heartbeat: Duration::ZERO,
        }
    }

    /// Advances the clock, and returns the wall time since the last tick.
    pub(crate) fn tick(&mut self) -> Duration {
        let elapsed = self.last_tick.elapsed();
        self.last_tick += elapsed;
        self.now += elapsed.min(self.timeout / 4);
        elapsed
    }

    /// Whether a heartbeat is due. If so, the next one is scheduled.
    pub(crate) fn take_due_heartbeat(&mut self) -> bool {
        let is_due = self.now >= self.next_heartbeat;
        if is_due {
            self.next_heartbeat =
                self.now + MAX_HEARTBEAT_INTERVAL.min(self.timeout / HEARTBEATS_PER_TIMEOUT);
        }
        is_due
    }

    /// The time by which a worker that was heard from just now must be heard from again.
    pub(crate) fn deadline(&self) -> Duration {
        self.now + self.timeout
    }
}

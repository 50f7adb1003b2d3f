//! Heartbeats, and the clock by which a worker's silence is measured.

use std::time::{Duration, Instant};

use hedgerow_core::{Error, Result};

/// How often the watching thread looks for news.
pub(crate) const TICK: Duration = Duration::from_millis(20);

const BEATS_PER_TIMEOUT: u32 = 8;
const LONGEST_BEAT: Duration = Duration::from_secs(1);
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(100);
/// Any longer is as good as for ever, and would overflow a clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(1 << 30);

/// `timeout`, if heartbeats can keep to it.
pub(crate) fn checked_timeout(timeout: Duration) -> Result<Duration> {
    if timeout < SHORTEST_TIMEOUT {
        let [got, least] = [timeout, SHORTEST_TIMEOUT].map(|time| time.as_secs_f64());
        return Err(Error::param("timeout", format!("got {got} s; expected at least {least} s")));
    }
    Ok(timeout.min(LONGEST_TIMEOUT))
}

/// A clock that all but stands still while this process does, so that a worker that wakes from
/// being frozen does not find all the others long silent.
#[derive(Debug)]
pub(crate) struct Watch {
    pub(crate) timeout: Duration,
    /// The time for which this process has been running.
    pub(crate) now: Duration,
    last_tick: Instant,
    next_beat: Duration,
}

impl Watch {
    pub(crate) fn new(timeout: Duration) -> Self {
        Self { timeout, now: Duration::ZERO, last_tick: Instant::now(), next_beat: Duration::ZERO }
    }

    /// Moves the clock on, and gives the real time since it last was.
    pub(crate) fn tick(&mut self) -> Duration {
        let gap = self.last_tick.elapsed();
        self.last_tick += gap;
        self.now += gap.min(self.timeout / 4);
        gap
    }

    /// Whether a heartbeat is due, which is then taken as sent.
    pub(crate) fn take_beat(&mut self) -> bool {
        let is_due = self.now >= self.next_beat;
        if is_due {
            self.next_beat = self.now + LONGEST_BEAT.min(self.timeout / BEATS_PER_TIMEOUT);
        }
        is_due
    }

    /// When a worker that has just been heard from must be heard from again.
    pub(crate) fn deadline(&self) -> Duration {
        self.now + self.timeout
    }
}

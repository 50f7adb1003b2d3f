//! The thread that sends this worker's heartbeats and its last word, and listens for the others'.
//!
//! Closing a socket that has unread bytes resets it, which can destroy what was last sent. So a
//! worker that leaves says so, and then reads on until each peer hangs up, which that does once it
//! needs nothing more from the leaver.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::fault::Cause;
use crate::ledger::{Ending, Ledger};
use crate::watch::{TICK, Watch};

/// What the monitor knows that an exchange needs.
#[derive(Debug)]
pub(super) struct Status {
    pub(super) ledger: Ledger,
    pub(super) timeout: Duration,
    /// By rank, the last step that each worker is known to have begun.
    n_begun: Vec<AtomicU64>,
    millis_awake: AtomicU64,
}

impl Status {
    pub(super) fn new(rank: usize, n_workers: usize, timeout: Duration) -> Self {
        let n_begun = (0..n_workers).map(|_| AtomicU64::new(0)).collect();
        Self { ledger: Ledger::new(rank), timeout, n_begun, millis_awake: AtomicU64::new(0) }
    }

    pub(super) fn n_workers(&self) -> usize {
        self.n_begun.len()
    }

    pub(super) fn has_begun(&self, rank: usize, step: u64) -> bool {
        self.n_begun[rank].load(Ordering::Relaxed) >= step
    }

    /// The time on the monitor's [`Watch`].
    pub(super) fn now(&self) -> Duration {
        Duration::from_millis(self.millis_awake.load(Ordering::Relaxed))
    }
}

/// On the wire it is MessagePack, after its length in two bytes.
#[derive(Serialize, Deserialize)]
enum Signal {
    Alive { n_begun: u64 },
    LastWord(Ending),
}

/// The control connection to one worker.
pub(super) struct Line {
    rank: usize,
    stream: TcpStream,
    unparsed: Vec<u8>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Live {
        deadline: Duration,
    },
    /// It waits for this worker to finish that step.
    Leaving {
        last_step: u64,
    },
    /// If it wakes, it is to find this worker's last word, and learn that it was the one at fault.
    Silent,
    Closed,
}

impl Line {
    /// The worker may still be joining others, so its first heartbeat may take `join_timeout`.
    pub(super) fn new(rank: usize, stream: TcpStream, join_timeout: Duration) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        let state = State::Live { deadline: join_timeout };
        Ok(Self { rank, stream, unparsed: Vec::new(), state })
    }

    /// A failure shows as the end of the stream, or at the other end as silence.
    fn send(&mut self, signal: &Signal) {
        let body = rmp_serde::to_vec(signal).unwrap_or_default();
        let _ = self.stream.write_all(&[&(body.len() as u16).to_le_bytes(), &body[..]].concat());
    }

    /// Takes in all that has come, and gives whether more may.
    fn receive(&mut self, status: &Status, watch: &Watch) -> bool {
        const MAX_BYTES_PER_TICK: u64 = 1 << 16;
        let read = (&self.stream).take(MAX_BYTES_PER_TICK).read_to_end(&mut self.unparsed);
        while let Some((length, rest)) = self.unparsed.split_first_chunk()
            && let Some(body) = rest.get(..usize::from(u16::from_le_bytes(*length)))
        {
            let (n_begun, state) = match rmp_serde::from_slice(body) {
                Ok(Signal::Alive { n_begun }) => {
                    (n_begun, State::Live { deadline: watch.deadline() })
                }
                Ok(Signal::LastWord(ending)) => {
                    let last_step = ending.last_step;
                    status.ledger.record(ending);
                    (last_step, State::Leaving { last_step })
                }
                Err(_) => return false,
            };
            self.unparsed.drain(..length.len() + body.len());
            status.n_begun[self.rank].fetch_max(n_begun, Ordering::Relaxed);
            self.state = state;
        }
        read.map_or_else(|error| super::is_not_ready(&error), |n| n as u64 == MAX_BYTES_PER_TICK)
    }

    fn attend(&mut self, status: &Status, watch: &Watch, has_slept: bool) {
        let ledger = &status.ledger;
        let is_open = matches!(self.state, State::Live { .. }) && self.receive(status, watch);
        match self.state {
            State::Live { .. } if !is_open => {
                match has_slept {
                    // It has given this worker up, and its last word was lost.
                    true => ledger.lose(ledger.rank, Cause::Silent(watch.timeout)),
                    false => ledger.lose(self.rank, Cause::Dead),
                }
                self.state = State::Closed;
            }
            State::Live { deadline } if watch.now >= deadline => {
                ledger.lose(self.rank, Cause::Silent(watch.timeout));
                self.state = State::Silent;
            }
            State::Leaving { last_step }
                if ledger.n_done() >= last_step || ledger.last_word().is_some() =>
            {
                let _ = self.stream.shutdown(Shutdown::Write);
                self.state = State::Closed;
            }
            _ => {}
        }
    }
}

/// Returns when this worker has left the job, and every other has heard of it or is gone.
pub(super) fn run(mut lines: Vec<Line>, status: &Status) {
    let mut watch = Watch::new(status.timeout);
    let mut has_left = false;
    let is_live = |line: &Line| matches!(line.state, State::Live { .. });
    loop {
        let has_slept = watch.tick() > status.timeout;
        status.millis_awake.store(watch.now.as_millis() as u64, Ordering::Relaxed);
        lines.iter_mut().for_each(|line| line.attend(status, &watch, has_slept));
        match status.ledger.last_word() {
            Some(_) if has_left => {}
            Some(word) => {
                let signal = Signal::LastWord(word.clone());
                lines.iter_mut().for_each(|line| line.send(&signal));
                has_left = true;
            }
            None if watch.take_beat() => {
                let signal = Signal::Alive { n_begun: status.ledger.n_begun() };
                lines.iter_mut().filter(|line| is_live(line)).for_each(|line| line.send(&signal));
            }
            None => {}
        }
        if has_left && !lines.iter().any(is_live) {
            return;
        }
        thread::park_timeout(TICK);
    }
}

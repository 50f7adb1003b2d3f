//! The thread that sends this worker's heartbeats and exit notice, and receives the other workers'.
//!
//! Closing a socket that has unread bytes resets it, which can destroy what was last sent. So an
//! exiting worker sends its notice, and then keeps reading until each peer hangs up. A peer does
//! that once it needs no more data from the exiting worker.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpStream};
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::socket::is_not_ready;
use crate::fault::Cause;
use crate::heartbeat::{HeartbeatClock, TICK};
use crate::step_state::{ExitNotice, StepState};

/// The state that the monitor thread shares with the thread that exchanges data.
#[derive(Debug)]
pub(super) struct MonitorState {
    pub(super) steps: StepState,
    pub(super) timeout: Duration,
    /// By rank, the last step that each worker is known to have begun.
    n_begun: Vec<AtomicU64>,
    millis_awake: AtomicU64,
}

impl MonitorState {
    pub(super) fn new(rank: usize, n_workers: usize, timeout: Duration) -> Self {
        let n_begun = (0..n_workers).map(|_| AtomicU64::new(0)).collect();
        Self { steps: StepState::new(rank), timeout, n_begun, millis_awake: AtomicU64::new(0) }
    }

    pub(super) fn n_workers(&self) -> usize {
        self.n_begun.len()
    }

    pub(super) fn has_begun(&self, rank: usize, step: u64) -> bool {
        self.n_begun[rank].load(Ordering::Relaxed) >= step
    }

    /// The time on the monitor's [`HeartbeatClock`].
    pub(super) fn now(&self) -> Duration {
        Duration::from_millis(self.millis_awake.load(Ordering::Relaxed))
    }
}

/// A message on a control connection. It is sent as MessagePack, after its length in two bytes.
#[derive(Serialize, Deserialize)]
enum ControlMessage {
    Alive {
        n_begun: u64,
    },
    #[serde(rename = "LastWord")]
    Exit(ExitNotice),
}

/// The control connection to one worker.
pub(super) struct ControlConnection {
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
    /// The peer has sent its exit notice, and waits for this worker to finish `last_step`.
    Leaving {
        last_step: u64,
    },
    /// The peer timed out. The connection stays open, so that if the peer resumes it reads this
    /// worker's exit notice and learns that it was the one at fault.
    Silent,
    Closed,
}

impl ControlConnection {
    /// The peer may still be joining other workers, so its first heartbeat may take `join_timeout`.
    pub(super) fn new(rank: usize, stream: TcpStream, join_timeout: Duration) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        let state = State::Live { deadline: join_timeout };
        Ok(Self { rank, stream, unparsed: Vec::new(), state })
    }

    /// Ignores a write error, which shows up here as the end of the stream, or at the peer as
    /// silence.
    fn send(&mut self, message: &ControlMessage) {
        let body = rmp_serde::to_vec(message).unwrap_or_default();
        let _ = self.stream.write_all(&[&(body.len() as u16).to_le_bytes(), &body[..]].concat());
    }

    /// Handles every message that has arrived, and returns whether the connection is still open.
    fn receive(&mut self, shared: &MonitorState, clock: &HeartbeatClock) -> bool {
        const MAX_BYTES_PER_TICK: u64 = 1 << 16;
        let read = (&self.stream).take(MAX_BYTES_PER_TICK).read_to_end(&mut self.unparsed);
        while let Some((length, rest)) = self.unparsed.split_first_chunk()
            && let Some(body) = rest.get(..usize::from(u16::from_le_bytes(*length)))
        {
            let (n_begun, state) = match rmp_serde::from_slice(body) {
                Ok(ControlMessage::Alive { n_begun }) => {
                    (n_begun, State::Live { deadline: clock.deadline() })
                }
                Ok(ControlMessage::Exit(notice)) => {
                    let last_step = notice.last_step;
                    shared.steps.record(notice);
                    (last_step, State::Leaving { last_step })
                }
                Err(_) => return false,
            };
            self.unparsed.drain(..length.len() + body.len());
            shared.n_begun[self.rank].fetch_max(n_begun, Ordering::Relaxed);
            self.state = state;
        }
        read.map_or_else(|error| is_not_ready(&error), |n| n as u64 == MAX_BYTES_PER_TICK)
    }

    fn poll(&mut self, shared: &MonitorState, clock: &HeartbeatClock, was_suspended: bool) {
        let steps = &shared.steps;
        let is_open = matches!(self.state, State::Live { .. }) && self.receive(shared, clock);
        match self.state {
            State::Live { .. } if !is_open => {
                match was_suspended {
                    // The peer timed this worker out, and its exit notice was lost.
                    true => steps.record_loss(steps.rank, Cause::Silent(clock.timeout)),
                    false => steps.record_loss(self.rank, Cause::Dead),
                }
                self.state = State::Closed;
            }
            State::Live { deadline } if clock.now >= deadline => {
                steps.record_loss(self.rank, Cause::Silent(clock.timeout));
                self.state = State::Silent;
            }
            State::Leaving { last_step }
                if steps.n_done() >= last_step || steps.own_notice().is_some() =>
            {
                let _ = self.stream.shutdown(Shutdown::Write);
                self.state = State::Closed;
            }
            _ => {}
        }
    }
}

/// The monitor's loop. It ends when this worker has left the job, and every peer has hung up or is
/// lost.
pub(super) fn run(mut controls: Vec<ControlConnection>, shared: &MonitorState) {
    let mut clock = HeartbeatClock::new(shared.timeout);
    let mut has_left = false;
    let is_live = |control: &ControlConnection| matches!(control.state, State::Live { .. });
    loop {
        let was_suspended = clock.tick() > shared.timeout;
        shared.millis_awake.store(clock.now.as_millis() as u64, Ordering::Relaxed);
        controls.iter_mut().for_each(|control| control.poll(shared, &clock, was_suspended));
        match shared.steps.own_notice() {
            Some(_) if has_left => {}
            Some(notice) => {
                let message = ControlMessage::Exit(notice.clone());
                controls.iter_mut().for_each(|control| control.send(&message));
                has_left = true;
            }
            None if clock.take_due_heartbeat() => {
                let message = ControlMessage::Alive { n_begun: shared.steps.n_begun() };
                controls
                    .iter_mut()
                    .filter(|control| is_live(control))
                    .for_each(|control| control.send(&message));
            }
            None => {}
        }
        if has_left && !controls.iter().any(is_live) {
            return;
        }
        thread::park_timeout(TICK);
    }
}

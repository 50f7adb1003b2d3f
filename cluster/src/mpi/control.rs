//! Heartbeats and exit notices over MPI, as small point-to-point messages between all ranks.

use std::sync::Arc;
use std::time::{Duration, Instant};

use mpi::request::{Request, StaticScope};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, Destination, MatchedReceiveVec, Source};
use mpi::{Rank, Tag};

use super::shared::Shared;
use crate::fault::Cause;
use crate::heartbeat::{HeartbeatClock, TICK};

/// A worker's stage of shutdown. Each message's tag is its sender's stage. An empty message is a
/// heartbeat, and any other is an exit notice.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Stage {
    Working,
    /// The worker has nothing more to save or to print.
    Closing,
    /// The worker knows that all are closing, and sends nothing more.
    Closed,
}

struct Peer {
    rank: usize,
    /// The highest tag received from this peer, or `Tag::MAX` once it is lost.
    stage: Tag,
    deadline: Duration,
    /// Sends to this peer that have not completed.
    sending: Vec<Request<'static, [u8]>>,
}

pub(super) struct ControlChannel {
    shared: Arc<Shared>,
    clock: HeartbeatClock,
    next_tick: Instant,
    stage: Stage,
    has_sent_exit_notice: bool,
    peers: Vec<Peer>,
}

impl ControlChannel {
    pub(super) fn new(shared: Arc<Shared>, timeout: Duration) -> Self {
        let clock = HeartbeatClock::new(timeout);
        let peer = |rank| Peer { rank, stage: 0, deadline: clock.deadline(), sending: Vec::new() };
        let others = (0..shared.n_workers).filter(|&rank| rank != shared.steps.rank);
        let (peers, next_tick) = (others.map(peer).collect(), Instant::now());
        Self { shared, clock, next_tick, stage: Stage::Working, has_sent_exit_notice: false, peers }
    }

    /// Sends any heartbeat or exit notice that is due, and receives the peers'. Does nothing if it
    /// ran less than half a tick ago.
    pub(super) fn poll(&mut self) {
        if Instant::now() < self.next_tick {
            return;
        }
        self.next_tick = Instant::now() + TICK / 2;
        self.clock.tick();
        self.send_exit_notice();
        if self.stage < Stage::Closed && self.clock.take_due_heartbeat() {
            self.send(&[]);
        }
        let (world, steps) = (SimpleCommunicator::world(), &self.shared.steps);
        for peer in &mut self.peers {
            let sending = peer.sending.drain(..).filter_map(|request| request.test().err());
            peer.sending = sending.collect();
            let process = world.process_at_rank(peer.rank as Rank);
            while let Some(message) = process.immediate_matched_probe() {
                let (notice, shared) = message.matched_receive_vec::<u8>();
                rmp_serde::from_slice(&notice).into_iter().for_each(|notice| steps.record(notice));
                (peer.stage, peer.deadline) = (peer.stage.max(shared.tag()), self.clock.deadline());
            }
            if peer.stage < Stage::Closed as Tag && self.clock.now >= peer.deadline {
                steps.record_loss(peer.rank, Cause::Silent(self.clock.timeout));
                peer.stage = Tag::MAX;
            }
        }
    }

    pub(super) fn announce(&mut self, stage: Stage) {
        self.send_exit_notice();
        if stage > self.stage {
            self.stage = stage;
            self.send(&[]);
        }
    }

    /// Whether every other worker is lost, or has reached `stage` and has no sends to it pending.
    pub(super) fn all_have_reached(&self, stage: Stage) -> bool {
        let has_reached = |peer: &Peer| peer.stage >= stage as Tag && peer.sending.is_empty();
        self.peers.iter().all(|peer| peer.stage == Tag::MAX || has_reached(peer))
    }

    fn send_exit_notice(&mut self) {
        if let Some(notice) = self.shared.steps.own_notice().filter(|_| !self.has_sent_exit_notice)
        {
            // The buffer is leaked: this happens once in a process, and MPI may read it until the
            // exit.
            self.send(rmp_serde::to_vec(notice).unwrap_or_default().leak());
            self.has_sent_exit_notice = true;
        }
    }

    fn send(&mut self, bytes: &'static [u8]) {
        let (world, tag) = (SimpleCommunicator::world(), self.stage as Tag);
        for peer in &mut self.peers {
            let process = world.process_at_rank(peer.rank as Rank);
            peer.sending.push(process.immediate_send_with_tag(StaticScope, bytes, tag));
        }
    }
}

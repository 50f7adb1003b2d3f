//! One step of an exchange: a message to every other worker, and one from each.
//!
//! The calling thread does all the I/O. It cycles through the sockets, and moves what each takes or
//! gives without blocking, so large messages that cross cannot deadlock. When no socket is ready,
//! it sleeps on one from which data is still due.

use std::io::{self, BufRead, BufReader, ErrorKind, IoSlice, Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use bytemuck::{Zeroable, bytes_of, bytes_of_mut};
use hedgerow_core::{Error, Result};

use super::inbox::Inbox;
use super::monitor::MonitorState;
use super::socket::is_not_ready;
use crate::fault::Cause;
use crate::operation::{Header, Operation};

/// The most bytes in one write. A cap lets the peer start reading, and keeps the data in cache.
const MAX_WRITE_BYTES: usize = 256 << 10;
/// How long to poll before sleeping, since waking costs more than so short a wait.
const SPIN_TIME: Duration = Duration::from_micros(100);
/// The longest sleep on one socket, while others may have become ready.
const POLL_INTERVAL: Duration = Duration::from_millis(2);

const HEADER_BYTES: usize = size_of::<Header>();

/// The data connection to one worker.
#[derive(Debug)]
pub(super) struct DataConnection {
    pub(super) rank: usize,
    /// The buffer lets one system call read a small message with its header. Large reads bypass it.
    stream: BufReader<TcpStream>,
    chunk: Vec<i64>,
}

impl DataConnection {
    pub(super) fn new(rank: usize, stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(POLL_INTERVAL))?;
        stream.set_nonblocking(true)?;
        Ok(Self { rank, stream: BufReader::new(stream), chunk: Vec::new() })
    }

    /// Blocks until there is something to read, or for [`POLL_INTERVAL`].
    fn wait(&mut self) -> io::Result<()> {
        self.stream.get_ref().set_nonblocking(false)?;
        let filled = self.stream.fill_buf().map(drop);
        self.stream.get_ref().set_nonblocking(true).and(filled)
    }
}

/// The progress of one step's outgoing and incoming message on one connection. Counts include
/// headers.
struct Transfer<'a> {
    link: &'a mut DataConnection,
    body: &'a [u8],
    n_sent: usize,
    received: Header,
    n_received: usize,
    /// Whether the socket failed. The monitor finds the cause, since the peer may have left because
    /// of another.
    is_broken: bool,
}

impl Transfer<'_> {
    fn is_sending(&self) -> bool {
        self.n_sent < HEADER_BYTES + self.body.len()
    }

    fn is_receiving(&self) -> bool {
        let n_read = self.n_received.checked_sub(HEADER_BYTES);
        n_read.is_none_or(|n_read| (n_read as u64) < self.received.n_bytes)
    }

    fn is_open(&self) -> bool {
        self.is_sending() || self.is_receiving()
    }

    /// The bytes that a read or write moved. An error or the end of the stream marks the transfer
    /// broken.
    fn moved(&mut self, outcome: io::Result<usize>) -> usize {
        let outcome =
            outcome.and_then(|n| if n > 0 { Ok(n) } else { Err(ErrorKind::Other.into()) });
        self.is_broken |= outcome.as_ref().is_err_and(|error| !is_not_ready(error));
        outcome.unwrap_or(0)
    }

    fn send(&mut self, operation: Operation) {
        let header = Header { operation, n_bytes: self.body.len() as u64 };
        let header = &bytes_of(&header)[self.n_sent.min(HEADER_BYTES)..];
        let body = &self.body[self.n_sent.saturating_sub(HEADER_BYTES)..];
        let parts = [header, &body[..body.len().min(MAX_WRITE_BYTES)]].map(IoSlice::new);
        let outcome = self.link.stream.get_mut().write_vectored(&parts);
        self.n_sent += self.moved(outcome);
    }

    fn receive(&mut self, operation: Operation, own_rank: usize, inbox: &mut Inbox) -> Result<()> {
        let rank = self.link.rank;
        if self.n_received < HEADER_BYTES {
            let unread = &mut bytes_of_mut(&mut self.received)[self.n_received..];
            let outcome = self.link.stream.read(unread);
            self.n_received += self.moved(outcome);
            if self.n_received < HEADER_BYTES {
                return Ok(());
            }
            operation.check(own_rank, self.received.operation, rank)?;
            let n_bytes = self.received.n_bytes;
            if !usize::try_from(n_bytes).is_ok_and(|n_bytes| inbox.fits(rank, n_bytes)) {
                return Err(Error::other(format!(
                    "worker {rank} sent {n_bytes} bytes, which is wrong when it {operation}"
                )));
            }
        }
        if self.is_receiving() {
            let position = [self.n_received - HEADER_BYTES, self.received.n_bytes as usize];
            let outcome = inbox.read(rank, &mut self.link.stream, &mut self.link.chunk, position);
            self.n_received += self.moved(outcome);
        }
        Ok(())
    }
}

/// Sends `body_for(rank)` to each other worker, and receives their messages into `inbox`.
/// `describe` builds the operation from the step's number. Returns the bytes sent and received.
pub(super) fn run<'a>(
    links: &'a mut [DataConnection],
    shared: &MonitorState,
    describe: impl FnOnce(u64) -> Operation,
    body_for: impl Fn(usize) -> &'a [u8],
    mut inbox: Inbox,
) -> Result<[usize; 2]> {
    let steps = &shared.steps;
    let step = steps.begin_step()?;
    let operation = describe(step);
    let start = |link: &'a mut DataConnection| {
        let (body, received) = (body_for(link.rank), Header::zeroed());
        Transfer { link, body, n_sent: 0, received, n_received: 0, is_broken: false }
    };
    let mut transfers: Vec<Transfer> = links.iter_mut().map(start).collect();
    let (mut moved, mut last_moved, mut stuck_since) = ([0, 0], Instant::now(), None);
    while transfers.iter().any(Transfer::is_open) {
        for transfer in transfers.iter_mut().filter(|one| one.is_sending() && !one.is_broken) {
            transfer.send(operation);
        }
        for transfer in transfers.iter_mut().filter(|one| one.is_receiving() && !one.is_broken) {
            let received = transfer.receive(operation, steps.rank, &mut inbox);
            received.inspect_err(|error| steps.leave(Cause::failed(error)))?;
        }
        let add =
            |[sent, got]: [usize; 2], one: &Transfer| [sent + one.n_sent, got + one.n_received];
        let total = transfers.iter().fold([0, 0], add);
        if total != moved {
            (moved, last_moved, stuck_since) = (total, Instant::now(), None);
        } else if last_moved.elapsed() > SPIN_TIME {
            check_links(&transfers, shared, step, &mut stuck_since);
            steps.check(step)?;
            wait(&mut transfers, last_moved.elapsed());
        }
    }
    steps.finish_step();
    Ok(moved)
}

/// Records the loss of a worker that has reached this step but moves no data, as when a firewall
/// has dropped an idle connection.
fn check_links(
    transfers: &[Transfer],
    shared: &MonitorState,
    step: u64,
    since: &mut Option<Duration>,
) {
    let is_stuck = |one: &&Transfer| one.is_broken || shared.has_begun(one.link.rank, step);
    let Some(stuck) = transfers.iter().filter(|one| one.is_open()).find(is_stuck) else { return };
    let now = shared.now();
    // Wait a little longer than the monitor, whose diagnosis is better if the worker is frozen.
    if now - *since.get_or_insert(now) > shared.timeout + shared.timeout / 4 {
        shared.steps.record_loss(stuck.link.rank, Cause::CutOff { from: shared.steps.rank });
    }
}

fn wait(transfers: &mut [Transfer], idle: Duration) {
    match transfers.iter_mut().find(|one| one.is_receiving() && !one.is_broken) {
        Some(transfer) => {
            transfer.is_broken = transfer.link.wait().is_err_and(|error| !is_not_ready(&error));
        }
        None => thread::sleep(POLL_INTERVAL.min(idle / 4)),
    }
}

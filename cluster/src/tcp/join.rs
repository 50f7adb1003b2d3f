//! Connects every worker to every other.
//!
//! Each worker calls all the others, so a pair has two connections. The one from the higher rank
//! carries data. The one from the lower rank carries heartbeats, which thus never queue behind
//! data.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::{TcpListener, TcpStream, ToSocketAddrs};
use std::sync::mpsc::{self, Sender};
use std::thread;
use std::time::{Duration, Instant};

use hedgerow_core::{Error, Result};

use super::handshake::{self, HANDSHAKE_TIMEOUT, PendingConnection, REFUSED};
use super::options::Options;
use super::socket::is_closed;
use crate::fault::{Cause, Fault};

const POLL_INTERVAL: Duration = Duration::from_millis(2);
const FIRST_RETRY_DELAY: Duration = Duration::from_millis(5);
const MAX_RETRY_DELAY: Duration = Duration::from_millis(250);
/// Beyond this many unauthenticated connections, the oldest is dropped. A real worker calls again.
const MAX_PENDING: usize = 128;
/// A worker that all have refused keeps listening this long, so that they see the mismatch too.
const LINGER: Duration = MAX_RETRY_DELAY.saturating_mul(3);

/// The connections to one other worker.
pub(super) struct Peer {
    pub(super) rank: usize,
    pub(super) data: TcpStream,
    pub(super) control: TcpStream,
}

/// A [`Peer`] whose connections may not both be made yet.
struct JoiningPeer {
    rank: usize,
    /// This worker's connection to the peer, or why the last attempt failed.
    outgoing: io::Result<TcpStream>,
    incoming: Option<TcpStream>,
    was_connected: bool,
}

/// Waits up to `timeout` for both connections to every other worker, and returns them in rank
/// order.
pub(super) fn join(
    listener: &TcpListener,
    options: &Options,
    timeout: Duration,
) -> Result<Vec<Peer>> {
    let (report, calls) = mpsc::channel();
    let start_connecting = |rank| {
        let (options, report) = (options.clone(), report.clone());
        // The thread is detached, since a DNS lookup cannot be cancelled.
        thread::Builder::new()
            .spawn(move || connect_with_retries(&options, rank, &report))
            .map(drop)
    };
    let others = (0..options.peers.len()).filter(|&rank| rank != options.rank);
    others.clone().try_for_each(start_connecting)?;
    let mut joining: Vec<JoiningPeer> = others.map(JoiningPeer::new).collect();
    let idx_of = |rank: usize| rank - usize::from(rank > options.rank);
    let mut deadline = Instant::now() + timeout;
    let mut pending = VecDeque::new();
    while !joining.iter().all(JoiningPeer::is_connected) {
        if Instant::now() >= deadline {
            return Err(join_error(&joining, options, timeout));
        }
        if let Ok((rank, call)) = calls.recv_timeout(POLL_INTERVAL) {
            let one = &mut joining[idx_of(rank)];
            // Keep an earlier refusal, which explains more than a later failure to connect.
            if call.is_ok() || !one.has_refused() {
                one.outgoing = call;
            }
        }
        for (rank, stream) in accept_pending(listener, &mut pending, options) {
            joining[idx_of(rank)].incoming = Some(stream);
        }
        // Until the job starts, a worker may exit and be restarted.
        for one in &mut joining {
            one.was_connected |= one.is_connected();
            one.incoming.take_if(|stream| is_closed(stream));
            if one.outgoing.as_ref().is_ok_and(is_closed) {
                one.outgoing = Err(io::Error::other("it came and went"));
                start_connecting(one.rank)?;
            }
        }
        // If only some peers refuse, keep waiting: they are the misconfigured ones, and may be
        // restarted.
        if joining.iter().all(JoiningPeer::has_refused) {
            deadline = deadline.min(Instant::now() + LINGER);
        }
    }
    let connected = |JoiningPeer { rank, outgoing, incoming, .. }| {
        let (outgoing, incoming) = (outgoing.ok()?, incoming?);
        let (data, control) =
            if rank < options.rank { (outgoing, incoming) } else { (incoming, outgoing) };
        Some(Peer { rank, data, control })
    };
    Ok(joining.into_iter().filter_map(connected).collect())
}

impl JoiningPeer {
    fn new(rank: usize) -> Self {
        let outgoing = Err(io::Error::other("no worker answers there"));
        Self { rank, outgoing, incoming: None, was_connected: false }
    }

    fn is_connected(&self) -> bool {
        self.outgoing.is_ok() && self.incoming.is_some()
    }

    fn has_refused(&self) -> bool {
        self.outgoing.as_ref().is_err_and(|error| error.kind() == REFUSED)
    }
}

/// Calls the worker `rank` with backoff, and reports each attempt, until one succeeds or the
/// receiver is dropped.
fn connect_with_retries(
    options: &Options,
    rank: usize,
    report: &Sender<(usize, io::Result<TcpStream>)>,
) {
    let mut pause = FIRST_RETRY_DELAY;
    loop {
        let call = call(options, rank);
        let is_done = call.is_ok();
        if report.send((rank, call)).is_err() || is_done {
            return;
        }
        thread::sleep(pause);
        pause = MAX_RETRY_DELAY.min(pause * 2);
    }
}

/// Makes one attempt to connect. The name is resolved each time, since its DNS record may be new.
fn call(options: &Options, rank: usize) -> io::Result<TcpStream> {
    let mut problem = io::Error::other("its name has no address");
    for address in options.peers[rank].to_socket_addrs()? {
        let attempt = TcpStream::connect_timeout(&address, HANDSHAKE_TIMEOUT).and_then(|stream| {
            // Connecting to an unbound local port can pick that same port as the source, and so
            // succeed.
            if stream.local_addr()? == address {
                return Err(ErrorKind::ConnectionRefused.into());
            }
            handshake::call(&stream, options, rank)?;
            stream.set_nonblocking(true).map(|()| stream)
        });
        match attempt {
            Err(error) if error.kind() != REFUSED => problem = error,
            answered => return answered,
        }
    }
    Err(problem)
}

/// Accepts new connections, polls all the `pending` ones, and returns those that have proved a
/// rank.
fn accept_pending(
    listener: &TcpListener,
    pending: &mut VecDeque<PendingConnection>,
    options: &Options,
) -> Vec<(usize, TcpStream)> {
    let arrivals = listener.incoming().take(MAX_PENDING / 8).map_while(io::Result::ok);
    pending.extend(arrivals.flat_map(PendingConnection::new));
    pending.drain(..pending.len().saturating_sub(MAX_PENDING));
    let mut authenticated = Vec::new();
    for mut connection in std::mem::take(pending) {
        match connection.poll(options) {
            Ok(Some(rank)) => authenticated.push((rank, connection.stream)),
            Ok(None) => pending.push_back(connection),
            Err(_) => {}
        }
    }
    authenticated
}

fn join_error(joining: &[JoiningPeer], options: &Options, timeout: Duration) -> Error {
    let describe = |one: &JoiningPeer| {
        let (rank, address) = (one.rank, &options.peers[one.rank]);
        match &one.outgoing {
            Ok(_) => format!("worker {rank} at {address} (it answers, but cannot reach this one)"),
            Err(problem) => format!("worker {rank} at {address} ({problem})"),
        }
    };
    let refusers: Vec<_> = joining.iter().filter(|one| one.has_refused()).map(describe).collect();
    if !refusers.is_empty() {
        return Error::other(format!("cannot join {}", refusers.join(", ")));
    }
    // Blame first the workers that never connected. One that connected and left may only have timed
    // out waiting for the same absent worker.
    let all_were_connected = joining.iter().all(|one| one.was_connected);
    let is_absent =
        |one: &&JoiningPeer| !one.is_connected() && one.was_connected == all_were_connected;
    let absent: Vec<&JoiningPeer> = joining.iter().filter(is_absent).collect();
    let names: Vec<_> = absent.iter().copied().map(describe).collect();
    let message = format!("waited {} s in vain for {}", timeout.as_secs_f64(), names.join(", "));
    let rank = absent.first().map_or(options.rank, |one| one.rank);
    Fault { rank, cause: Cause::Absent(message) }.into()
}

//! How two workers prove to each other that they know the token, without sending it.
//!
//! ```text
//! caller   -> greeting: version, workers, both ranks, a fresh nonce
//! listener -> greeting of its own
//! caller   -> HMAC(token, "caller", both greetings)
//! listener -> HMAC(token, "listener", both greetings), or zeros if the caller's was wrong
//! ```
//!
//! The caller sends its proof first, so an unauthenticated caller gets nothing to test guessed
//! tokens against. Every message has a fixed size.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

use bytemuck::{Pod, Zeroable, bytes_of, bytes_of_mut};
use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::options::Options;
use super::socket::is_not_ready;

/// The longest that either side waits for the other.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
/// The error kind for a worker of another job. No socket operation returns this kind.
pub(super) const REFUSED: ErrorKind = ErrorKind::InvalidData;

const MAGIC: [u8; 8] = *b"HEDGETCP";
/// The protocol's version. All numbers are in native byte order, so this also detects a different
/// order.
const VERSION: u64 = 2;

type Proof = [u8; 32];
const NO_PROOF: Proof = [0; 32];
const CALLER: &[u8] = b"caller";
const LISTENER: &[u8] = b"listener";

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Greeting {
    magic: [u8; 8],
    version: u64,
    n_workers: u64,
    from: u64,
    to: u64,
    nonce: [u8; 32],
}

impl Greeting {
    fn new(options: &Options, to: u64) -> io::Result<Self> {
        let mut nonce = [0; 32];
        getrandom::fill(&mut nonce).map_err(|cause| io::Error::other(cause.to_string()))?;
        let (n_workers, from) = (options.peers.len() as u64, options.rank as u64);
        Ok(Self { magic: MAGIC, version: VERSION, n_workers, from, to, nonce })
    }

    /// Why `theirs` is not the greeting of the expected worker of the same job, or `None` if it is.
    fn mismatch(&self, theirs: &Self) -> Option<String> {
        if theirs.version != self.version {
            Some("it runs a release of hedgerow that cannot work with this one".to_owned())
        } else if theirs.n_workers != self.n_workers {
            Some(format!(
                "it has {} peers, and this worker has {}",
                theirs.n_workers, self.n_workers
            ))
        } else if (theirs.from, theirs.to) != (self.to, self.from) {
            Some(format!("it is worker {}; all need the peers in one order", theirs.from))
        } else {
            None
        }
    }
}

/// The HMAC that proves `role`. `greetings` are the caller's and then the listener's.
fn mac(options: &Options, role: &[u8], greetings: &[Greeting; 2]) -> io::Result<Hmac<Sha256>> {
    let mac = Hmac::<Sha256>::new_from_slice(&options.token).map_err(io::Error::other)?;
    Ok(mac.chain_update(role).chain_update(bytes_of(greetings)))
}

/// Performs the caller's half of the handshake with the worker `rank`. If that worker belongs to
/// another job, the error's kind is [`REFUSED`].
pub(super) fn call(mut stream: &TcpStream, options: &Options, rank: usize) -> io::Result<()> {
    let refusal = |problem: String| io::Error::new(REFUSED, problem);
    let mut receive = move |bytes: &mut [u8]| {
        stream.read_exact(bytes).map_err(|_| io::Error::other("no worker answers there"))
    };
    stream.set_read_timeout(Some(HANDSHAKE_TIMEOUT))?;
    let (own, mut theirs) = (Greeting::new(options, rank as u64)?, Greeting::zeroed());
    stream.write_all(bytes_of(&own))?;
    receive(bytes_of_mut(&mut theirs))?;
    if theirs.magic != MAGIC {
        return Err(io::Error::other("another kind of program answers there"));
    }
    if let Some(mismatch) = own.mismatch(&theirs) {
        return Err(refusal(mismatch));
    }
    stream.write_all(&mac(options, CALLER, &[own, theirs])?.finalize().into_bytes())?;
    let mut proof = NO_PROOF;
    receive(&mut proof)?;
    let verdict = mac(options, LISTENER, &[own, theirs])?.verify_slice(&proof);
    verdict.map_err(|_| refusal("its token is not this worker's; all need the same".to_owned()))
}

/// An accepted connection that has not finished its handshake. It is polled, and never blocks.
pub(super) struct PendingConnection {
    pub(super) stream: TcpStream,
    accepted_at: Instant,
    /// The caller's greeting, and then this worker's.
    greetings: [Greeting; 2],
    proof: Proof,
    n_read: usize,
}

impl PendingConnection {
    pub(super) fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let (greetings, proof) = Zeroable::zeroed();
        Ok(Self { stream, accepted_at: Instant::now(), greetings, proof, n_read: 0 })
    }

    /// Advances the listener's half of the handshake, and returns the caller's rank once it is
    /// proved. After an error, drop the connection.
    pub(super) fn poll(&mut self, options: &Options) -> io::Result<Option<usize>> {
        const GREETED: usize = size_of::<Greeting>();
        while self.n_read < GREETED + size_of::<Proof>() {
            let unread = match self.n_read.checked_sub(GREETED) {
                None => &mut bytes_of_mut(&mut self.greetings[0])[self.n_read..],
                Some(n_read) => &mut self.proof[n_read..],
            };
            match self.stream.read(unread) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(n_read) => self.n_read += n_read,
                Err(error)
                    if is_not_ready(&error) && self.accepted_at.elapsed() < HANDSHAKE_TIMEOUT =>
                {
                    return Ok(None);
                }
                Err(error) => return Err(error),
            }
            if self.n_read == GREETED {
                self.greet(options)?;
            }
        }
        if mac(options, CALLER, &self.greetings)?.verify_slice(&self.proof).is_err() {
            self.stream.write_all(&NO_PROOF)?;
            return Err(REFUSED.into());
        }
        self.stream.write_all(&mac(options, LISTENER, &self.greetings)?.finalize().into_bytes())?;
        Ok(Some(self.greetings[0].from as usize))
    }

    fn greet(&mut self, options: &Options) -> io::Result<()> {
        let [theirs, own] = &mut self.greetings;
        if theirs.magic != MAGIC {
            return Err(REFUSED.into());
        }
        *own = Greeting::new(options, theirs.from)?;
        // A worker of another job gets a reply too, so that it can report what differs.
        self.stream.write_all(bytes_of(own))?;
        let is_peer = theirs.from < own.n_workers && theirs.from != own.from;
        match is_peer && own.mismatch(theirs).is_none() {
            true => Ok(()),
            false => Err(REFUSED.into()),
        }
    }
}

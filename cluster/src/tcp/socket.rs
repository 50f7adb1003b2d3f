//! Helpers for nonblocking sockets.

use std::io::{self, ErrorKind};
use std::net::TcpStream;

/// Whether `error` says only that a socket is to be tried again later.
pub(super) fn is_not_ready(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

/// Whether the other end has closed the connection. No byte is consumed.
pub(super) fn is_closed(stream: &TcpStream) -> bool {
    stream.peek(&mut [0]).map_or_else(|error| !is_not_ready(&error), |n_bytes| n_bytes == 0)
}

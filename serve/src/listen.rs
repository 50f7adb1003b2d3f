//! Accepts connections, limits how long they may stall, and drains them on shutdown.

use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hedgerow::{Error, Result};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncWriteExt, copy, sink};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;

/// Connections beyond this number wait to be accepted.
const MAX_CONNECTIONS: usize = 10_000;
const MAX_HEAD_BYTES: usize = 64 << 10;
/// SageMaker and Kubernetes both kill a process 30 s after asking it to stop.
const DRAIN_TIME: Duration = Duration::from_secs(25);
/// How long to discard input before closing. Closing a socket with unread bytes resets it, which
/// could destroy the response.
const LINGER_TIME: Duration = Duration::from_secs(2);
const SLOW_HEAD: &[u8] =
    b"HTTP/1.1 408 Request Timeout\r\nconnection: close\r\ncontent-length: 0\r\n\r\n";

pub(crate) fn run(
    (host, port): (&str, u16),
    router: Router,
    stall_timeout: Duration,
    on_hangup: impl Fn(),
) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
    let served = runtime.block_on(async {
        let stop = stop_signal(on_hangup)?;
        let listener = TcpListener::bind((host, port)).await;
        let listener = listener
            .map_err(|cause| Error::other(format!("cannot listen at {host}:{port}: {cause}")))?;
        let _ = writeln!(io::stderr(), "listening at http://{}", listener.local_addr()?);
        let (drain, draining) = watch::channel(());
        tokio::select! {
            () = accept(listener, router, stall_timeout, draining) => {}
            () = stop => {}
        }
        drain.send_replace(());
        let _ = timeout(DRAIN_TIME, drain.closed()).await;
        Ok(())
    });
    runtime.shutdown_background();
    served
}

async fn accept(
    listener: TcpListener,
    router: Router,
    stall_timeout: Duration,
    draining: watch::Receiver<()>,
) {
    let permits = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    while let Ok(permit) = Arc::clone(&permits).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            // Most likely there are no file descriptors left, until some connection ends.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let (router, draining) = (router.clone(), draining.clone());
        tokio::spawn(async move {
            serve_connection(stream, router, stall_timeout, draining).await;
            drop(permit);
        });
    }
}

async fn serve_connection(
    stream: TcpStream,
    router: Router,
    stall_timeout: Duration,
    mut draining: watch::Receiver<()>,
) {
    let _ = stream.set_nodelay(true);
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(stall_timeout));
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(stall_timeout)
        .max_header_size(MAX_HEAD_BYTES)
        .serve_connection(TokioIo::new(Box::pin(stream)), TowerToHyperService::new(router));
    let (ended, is_draining) = tokio::select! {
        ended = &mut connection => (ended, false),
        _ = draining.changed() => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            ((&mut connection).await, true)
        }
    };
    let parts = connection.into_parts();
    let mut stream = parts.io.into_inner();
    // A client that has sent nothing since its last request is idle, and gets no 408.
    if ended.is_err_and(|error| error.is_timeout()) && !parts.read_buf.is_empty() {
        let _ = stream.write_all(SLOW_HEAD).await;
    }
    let _ = stream.shutdown().await;
    if !is_draining {
        let _ = timeout(LINGER_TIME, copy(&mut stream, &mut sink())).await;
    }
}

/// Resolves on SIGTERM or SIGINT, and until then calls `on_hangup` for each SIGHUP. The handlers are
/// installed before this returns, since a container's first process ignores signals that have none.
#[cfg(unix)]
fn stop_signal(on_hangup: impl Fn()) -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut term, mut int) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        loop {
            tokio::select! {
                _ = term.recv() => break,
                _ = int.recv() => break,
                Some(()) = hangup.recv() => on_hangup(),
            }
        }
    })
}

#[cfg(windows)]
fn stop_signal(_: impl Fn()) -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
    })
}

//! Connects to the other workers over TCP or MPI, if this build has that transport.

use std::sync::Arc;

use hedgerow::Collective;

use super::options::WorkerOptions;
use crate::error::CliResult;

/// A `Cluster` as a collective and closures, since a build with no transport lacks that trait.
pub(super) struct Connection {
    pub(super) collective: Arc<dyn Collective>,
    pub(super) bytes_sent: Box<dyn Fn() -> u64>,
    pub(super) close: Box<dyn Fn()>,
}

pub(super) fn connect(options: &WorkerOptions) -> CliResult<Option<Connection>> {
    match options.rank {
        Some(rank) => over_tcp(options, rank).map(Some),
        None => options.mpi.then(|| over_mpi(options)).transpose(),
    }
}

#[cfg(feature = "cluster")]
fn connection(cluster: Arc<impl hedgerow::cluster::Cluster + 'static>) -> Connection {
    let (metered, closed) = (Arc::clone(&cluster), Arc::clone(&cluster));
    Connection {
        collective: cluster,
        bytes_sent: Box::new(move || metered.traffic().bytes_sent),
        close: Box::new(move || closed.close()),
    }
}

#[cfg(feature = "cluster")]
fn over_tcp(options: &WorkerOptions, rank: usize) -> CliResult<Connection> {
    use hedgerow::cluster::tcp::{Listener, Options};

    const TOKEN: &str = "HEDGEROW_CLUSTER_TOKEN";
    let Some(token) = std::env::var_os(TOKEN).filter(|token| !token.is_empty()) else {
        return Err(crate::error::CliError::Usage(format!(
            "--peers needs the same secret in {TOKEN} for every worker; `openssl rand -hex 32` \
             makes one"
        )));
    };
    let peers: Vec<&str> = options.peers.iter().map(|peer| peer.trim()).collect();
    let tcp_options = Options::new(rank, &peers, token.into_encoded_bytes());
    let tcp_options = options.timeout.into_iter().fold(tcp_options, Options::timeout);
    let tcp_options = options.join_timeout.into_iter().fold(tcp_options, Options::join_timeout);
    tcp_options.check()?;
    let listener = match &options.listen {
        Some(address) => Listener::bind(address)?,
        None => Listener::bind(peers[rank]).map_err(|error| {
            hedgerow::Error::other(format!("{error}; check --rank, or name an address by --listen"))
        })?,
    };
    Ok(connection(listener.connect(&tcp_options)?))
}

#[cfg(feature = "mpi")]
fn over_mpi(options: &WorkerOptions) -> CliResult<Connection> {
    use hedgerow::cluster::{DEFAULT_TIMEOUT, mpi::MpiCluster};

    Ok(connection(MpiCluster::start(options.timeout.unwrap_or(DEFAULT_TIMEOUT))?))
}

#[cfg(not(feature = "cluster"))]
fn over_tcp(_: &WorkerOptions, _: usize) -> CliResult<Connection> {
    feature_missing("--peers", "cluster")
}

#[cfg(not(feature = "mpi"))]
fn over_mpi(_: &WorkerOptions) -> CliResult<Connection> {
    feature_missing("--mpi", "mpi")
}

#[cfg(not(feature = "mpi"))]
fn feature_missing(flag: &str, feature: &str) -> CliResult<Connection> {
    let problem = format!("this build has no {flag}; make one with `--features {feature}`");
    Err(crate::error::CliError::Usage(problem))
}

//! Connecting to the other workers, by the transports that this build has.

use std::sync::Arc;

use hedgerow::Collective;

use super::TeamOptions;
use crate::failure::Outcome;

/// A cluster, in terms that a build with no transport has too.
pub(super) struct Link {
    pub(super) collective: Arc<dyn Collective>,
    pub(super) bytes_sent: Box<dyn Fn() -> u64>,
    pub(super) close: Box<dyn Fn()>,
}

pub(super) fn connect(options: &TeamOptions) -> Outcome<Option<Link>> {
    match options.rank {
        Some(rank) => over_tcp(options, rank).map(Some),
        None => options.mpi.then(|| over_mpi(options)).transpose(),
    }
}

#[cfg(feature = "cluster")]
fn link(cluster: Arc<impl hedgerow::cluster::Cluster + 'static>) -> Link {
    let (metered, closed) = (Arc::clone(&cluster), Arc::clone(&cluster));
    Link {
        collective: cluster,
        bytes_sent: Box::new(move || metered.traffic().bytes_sent),
        close: Box::new(move || closed.close()),
    }
}

#[cfg(feature = "cluster")]
fn over_tcp(options: &TeamOptions, rank: usize) -> Outcome<Link> {
    use hedgerow::cluster::tcp::{Listener, Options};

    const TOKEN: &str = "HEDGEROW_CLUSTER_TOKEN";
    let Some(token) = std::env::var_os(TOKEN).filter(|token| !token.is_empty()) else {
        return Err(crate::failure::Failure::WrongCall(format!(
            "--peers needs the same secret in {TOKEN} for every worker; `openssl rand -hex 32` \
             makes one"
        )));
    };
    let peers: Vec<&str> = options.peers.iter().map(|peer| peer.trim()).collect();
    let place = Options::new(rank, &peers, token.into_encoded_bytes());
    let place = options.timeout.into_iter().fold(place, Options::timeout);
    let place = options.join_timeout.into_iter().fold(place, Options::join_timeout);
    place.check()?;
    let listener = match &options.listen {
        Some(address) => Listener::bind(address)?,
        None => Listener::bind(peers[rank]).map_err(|error| {
            hedgerow::Error::other(format!("{error}; check --rank, or name an address by --listen"))
        })?,
    };
    Ok(link(listener.connect(&place)?))
}

#[cfg(feature = "mpi")]
fn over_mpi(options: &TeamOptions) -> Outcome<Link> {
    use hedgerow::cluster::{DEFAULT_TIMEOUT, mpi::MpiCluster};

    Ok(link(MpiCluster::start(options.timeout.unwrap_or(DEFAULT_TIMEOUT))?))
}

#[cfg(not(feature = "cluster"))]
fn over_tcp(_: &TeamOptions, _: usize) -> Outcome<Link> {
    lacking("--peers", "cluster")
}

#[cfg(not(feature = "mpi"))]
fn over_mpi(_: &TeamOptions) -> Outcome<Link> {
    lacking("--mpi", "mpi")
}

#[cfg(not(feature = "mpi"))]
fn lacking(flag: &str, feature: &str) -> Outcome<Link> {
    let problem = format!("this build has no {flag}; make one with `--features {feature}`");
    Err(crate::failure::Failure::WrongCall(problem))
}

//! The hosts of a job. All meet on one port to say what data they have, and the workers of those
//! that have any regroup on the next.

use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hedgerow::Collective;
use hedgerow::cluster::tcp::{Listener, Options, TcpCluster};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::failure::{Failure, Outcome};
use crate::layout::{Resources, variable};

const MEETING_PORT: usize = 9099;
/// A host's further workers take the ports after it.
const TRAINING_PORT: usize = 9100;
/// For a name to resolve, and for a host to come.
const PATIENCE: Duration = Duration::from_secs(15 * 60);
const TOKEN: &str = "HEDGEROW_CLUSTER_TOKEN";

pub(crate) struct Hosts {
    /// Sorted as text.
    pub(crate) names: Vec<String>,
    pub(crate) own_idx: usize,
    token: String,
}

/// A worker: its host, and its number there.
pub(crate) type Seat = (usize, usize);

impl Hosts {
    pub(crate) fn new(Resources { current_host, hosts: mut names }: Resources) -> Outcome<Self> {
        names.sort_unstable();
        names.dedup();
        let absent = || {
            Failure::platform(format!(
                "the current host, {current_host:?}, is not among the hosts {names:?}"
            ))
        };
        let own_idx = names.iter().position(|name| *name == current_host).ok_or_else(absent)?;
        let identity = ["TRAINING_JOB_ARN", "TRAINING_JOB_NAME"].map(variable);
        let token = variable(TOKEN).unwrap_or_else(|| format!("sagemaker {identity:?} {names:?}"));
        Ok(Self { names, own_idx, token })
    }

    /// Waits for all the hosts, unless this is the only one.
    pub(crate) fn meet(&self) -> Outcome<Option<Arc<TcpCluster>>> {
        let peers = self.names.iter().map(|name| format!("{name}:{MEETING_PORT}"));
        self.connect(peers.collect(), self.own_idx)
    }

    /// Connects the worker at `rank` to the rest of those in `seats`, unless it is the only one.
    pub(crate) fn regroup(&self, seats: &[Seat], rank: usize) -> Outcome<Option<Arc<TcpCluster>>> {
        let is_one_host = seats.iter().all(|seat| seat.0 == self.own_idx);
        let address = |&(host_idx, worker_idx): &Seat| {
            let name = if is_one_host { "127.0.0.1" } else { &self.names[host_idx] };
            format!("{name}:{}", TRAINING_PORT + worker_idx)
        };
        self.connect(seats.iter().map(address).collect(), rank)
    }

    fn connect(&self, peers: Vec<String>, rank: usize) -> Outcome<Option<Arc<TcpCluster>>> {
        if peers.len() == 1 {
            return Ok(None);
        }
        // The others' names are looked up again until they answer.
        wait_for_name(&peers[rank])?;
        let options = Options::new(rank, &peers, &*self.token).join_timeout(PATIENCE);
        let joined = Listener::bind(&peers[rank]).and_then(|listener| listener.connect(&options));
        joined.map(Some).map_err(Failure::platform)
    }
}

fn wait_for_name(address: &str) -> Outcome {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(200));
    while let Err(cause) = address.to_socket_addrs() {
        if started.elapsed() > PATIENCE {
            return Err(Failure::platform(format!("{address} does not resolve: {cause}")));
        }
        thread::sleep(pause);
        pause = Duration::from_secs(30).min(pause * 2);
    }
    Ok(())
}

/// Everyone's `value`, in rank order. All must call this together.
pub(crate) fn exchange<T: Serialize + DeserializeOwned>(
    cluster: Option<&TcpCluster>,
    value: T,
) -> Outcome<Vec<T>> {
    let Some(cluster) = cluster else { return Ok(vec![value]) };
    let all = cluster.allgather(serde_json::to_vec(&value).map_err(Failure::algorithm)?)?;
    all.iter().map(|bytes| serde_json::from_slice(bytes).map_err(Failure::algorithm)).collect()
}

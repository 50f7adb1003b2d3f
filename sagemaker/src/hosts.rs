//! The hosts of a job. All connect on one port to exchange their numbers of rows. Then the workers
//! of the hosts that have rows connect on the next ports, to train.

use std::net::ToSocketAddrs;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use hedgerow::cluster::tcp::{Listener, Options};
use hedgerow::{Collective, Solo};

use crate::failure::{Failure, Outcome};
use crate::layout::{Resources, variable};

const HOSTS_PORT: usize = 9099;
/// A host's further workers take the ports after it.
const TRAINING_PORT: usize = 9100;
/// How long to wait for a name to resolve, and for a host to start.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15 * 60);
const TOKEN: &str = "HEDGEROW_CLUSTER_TOKEN";

pub(crate) struct Hosts {
    /// Sorted as text.
    pub(crate) names: Vec<String>,
    pub(crate) own_idx: usize,
    token: String,
}

/// A worker's place: the position of its host, and its number on that host.
pub(crate) type WorkerSlot = (usize, usize);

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
    pub(crate) fn connect_hosts(&self) -> Outcome<Arc<dyn Collective>> {
        let peers = self.names.iter().map(|name| format!("{name}:{HOSTS_PORT}"));
        self.connect(peers.collect(), self.own_idx)
    }

    /// Connects the worker at `rank` to the rest of those in `slots`, unless it is the only one.
    pub(crate) fn connect_workers(
        &self,
        slots: &[WorkerSlot],
        rank: usize,
    ) -> Outcome<Arc<dyn Collective>> {
        let is_one_host = slots.iter().all(|slot| slot.0 == self.own_idx);
        let address = |&(host_idx, worker_idx): &WorkerSlot| {
            let name = if is_one_host { "127.0.0.1" } else { &self.names[host_idx] };
            format!("{name}:{}", TRAINING_PORT + worker_idx)
        };
        self.connect(slots.iter().map(address).collect(), rank)
    }

    fn connect(&self, peers: Vec<String>, rank: usize) -> Outcome<Arc<dyn Collective>> {
        if peers.len() == 1 {
            return Ok(Arc::new(Solo));
        }
        // The others' names are looked up again until they answer.
        wait_for_name(&peers[rank])?;
        let options = Options::new(rank, &peers, &*self.token).join_timeout(JOIN_TIMEOUT);
        let joined = Listener::bind(&peers[rank]).and_then(|listener| listener.connect(&options));
        Ok(joined.map_err(Failure::platform)?)
    }
}

fn wait_for_name(address: &str) -> Outcome {
    let (started, mut pause) = (Instant::now(), Duration::from_millis(200));
    while let Err(cause) = address.to_socket_addrs() {
        if started.elapsed() > JOIN_TIMEOUT {
            return Err(Failure::platform(format!("{address} does not resolve: {cause}")));
        }
        thread::sleep(pause);
        pause = Duration::from_secs(30).min(pause * 2);
    }
    Ok(())
}

//! The arguments that make a command one worker of several.

use std::time::Duration;

use clap::{ArgGroup, Args};

use crate::options::seconds;

#[derive(Args)]
#[command(next_help_heading = "Several workers (each runs the command on its own DATA)")]
#[command(group = ArgGroup::new("transport").args(["peers", "mpi"]))]
pub(crate) struct WorkerOptions {
    /// Every worker's address, in rank order. All need the same secret in HEDGEROW_CLUSTER_TOKEN
    #[arg(long, value_name = "HOST:PORT,...", value_delimiter = ',', requires = "rank")]
    pub(super) peers: Vec<String>,
    /// This worker's position in --peers, from 0. Worker 0 saves the model and prints the results
    #[arg(long, value_name = "I", requires = "peers", conflicts_with = "mpi")]
    pub(super) rank: Option<usize>,
    /// Listen here, if the others reach this worker at an address that is not its own
    #[arg(long, value_name = "HOST:PORT", requires = "peers", conflicts_with = "mpi")]
    pub(super) listen: Option<String>,
    /// Be one of the workers that mpirun has started. {rank} in DATA, --valid or --predictions
    /// stands for the rank, here and with --peers
    #[arg(long)]
    pub(super) mpi: bool,
    /// End the job if a worker sends no heartbeat for this long. Slow workers still do [default:
    /// 120]
    #[arg(long, value_name = "SECONDS", value_parser = seconds, requires = "transport")]
    pub(super) timeout: Option<Duration>,
    /// Wait this long for the other workers to start [default: --timeout]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    #[arg(requires = "peers", conflicts_with = "mpi")]
    pub(super) join_timeout: Option<Duration>,
}

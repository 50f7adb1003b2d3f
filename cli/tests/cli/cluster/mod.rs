//! Workers that are real processes, on loopback.
#![cfg(all(unix, feature = "cluster"))]

mod faults;
mod joining;
#[cfg(feature = "mpi")]
mod mpi;
mod same_bytes;

use std::fs;
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Command;

use crate::process::{Process, signal, wait_for};
use crate::{Finished, Scratch};

const TOKEN: &str = "HEDGEROW_CLUSTER_TOKEN";
/// A job with string categories and classes, missing values and sampling. The rows are sorted by
/// species.
const JOB: &str = "--label species subsample=0.7 colsample_bynode=0.6 max_depth=3 nthread=1";

/// The addresses of a job's workers.
///
/// Each port is held by an idle connection to a listener that has since closed. So the system gives
/// it to nobody else, and yet a worker can listen on it.
struct Peers {
    addresses: Vec<SocketAddr>,
    _holders: Vec<[TcpStream; 2]>,
}

impl Peers {
    fn new(n_workers: usize) -> Self {
        let reserve = |_| {
            let listener = TcpListener::bind("127.0.0.1:0").unwrap();
            let address = listener.local_addr().unwrap();
            let holders = [TcpStream::connect(address).unwrap(), listener.accept().unwrap().0];
            drop(listener);
            // A process that another test is starting may briefly have a copy of the listener.
            wait_for(|| TcpStream::connect(address).err());
            (address, holders)
        };
        let (addresses, _holders) = (0..n_workers).map(reserve).unzip();
        Self { addresses, _holders }
    }

    fn command(&self, scratch: &Scratch, rank: usize, job: &str) -> Command {
        let peers: Vec<String> = self.addresses.iter().map(SocketAddr::to_string).collect();
        let mut command =
            scratch.command(&format!("{job} --peers {} --rank {rank}", peers.join(",")));
        command.env(TOKEN, "a secret");
        command
    }

    fn start(&self, scratch: &Scratch, rank: usize, job: &str) -> Process {
        Process::start(&mut self.command(scratch, rank, job))
    }
}

impl Scratch {
    /// Cuts the penguins into `part-0.csv` and so on, of uneven sizes. With more than two, the
    /// second has only the header, and with five, the fourth has nothing at all.
    fn split_rows(&self, n_workers: usize) {
        let text = String::from_utf8(self.read("penguins.csv")).unwrap();
        let lines: Vec<&str> = text.split_inclusive('\n').collect();
        let starts: &[usize] = match n_workers {
            1 => &[1],
            2 => &[1, 60],
            3 => &[1, 250, 250],
            _ => &[1, 2, 2, 170, 170],
        };
        for (rank, &start) in starts.iter().enumerate() {
            let rows = &lines[start..starts.get(rank + 1).copied().unwrap_or(lines.len())];
            let header = if rank == 3 { "" } else { lines[0] };
            self.write(&format!("part-{rank}.csv"), header.to_owned() + &rows.concat());
        }
    }

    /// Splits the penguins' features among `strip-0.csv` and so on, each with the label.
    fn split_columns(&self, n_workers: usize) {
        let starts = [&[1, 2, 5, 6, 7][..n_workers], &[8]].concat();
        for (rank, ends) in starts.windows(2).enumerate() {
            let strip =
                |cells: Vec<&str>| [&cells[..1], &cells[ends[0]..ends[1]]].concat().join(",");
            self.rewrite_penguins(&format!("strip-{rank}.csv"), strip);
        }
    }

    /// Starts a worker for each of `jobs`, the last first.
    fn start_workers(&self, jobs: &[impl AsRef<str>]) -> (Peers, Vec<Process>) {
        let peers = Peers::new(jobs.len());
        let start = |rank: usize| peers.start(self, rank, jobs[rank].as_ref());
        let mut workers: Vec<Process> = (0..jobs.len()).rev().map(start).collect();
        workers.reverse();
        (peers, workers)
    }

    #[track_caller]
    fn run_workers(&self, jobs: &[impl AsRef<str>], status: i32) -> Vec<Finished> {
        let (_peers, workers) = self.start_workers(jobs);
        workers.into_iter().map(|worker| worker.expect(status)).collect()
    }

    fn n_logged(&self) -> usize {
        fs::read_to_string(self.path().join("log")).unwrap_or_default().lines().count()
    }

    fn wait_for_rounds(&self, n_rounds: usize) {
        wait_for(|| (self.n_logged() >= n_rounds).then_some(()));
    }

    /// Checks that `m` is the model that one process trains in `n_rounds`.
    #[track_caller]
    fn assert_single_process_model(&self, n_rounds: usize) {
        self.succeed(&format!("train penguins.csv {JOB} --rounds {n_rounds} -o alone"));
        assert!(self.read("m") == self.read("alone"));
    }
}

/// A job on the `part-` files, which saves a checkpoint and a line of the log after every round.
fn resumable(n_rounds: usize) -> String {
    format!(
        "train part-{{rank}}.csv {JOB} --rounds {n_rounds} -o m --log log --checkpoint saved \
         --checkpoint-every 1"
    )
}

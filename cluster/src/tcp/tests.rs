//! Workers that are threads, on loopback ports that each test has bound.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use hedgerow_core::{Collective, Reduce, Result};

use super::join::{self, Peer};
use super::{Listener, Options, TcpCluster};
use crate::{Cluster, lost_worker};

const TOKEN: &str = "a secret";
const LONG: Duration = Duration::from_secs(60);

fn bind(n_workers: usize) -> Vec<(Listener, Options)> {
    let listeners: Vec<_> =
        (0..n_workers).map(|_| Listener::bind("127.0.0.1:0").unwrap()).collect();
    let peers: Vec<_> = listeners.iter().map(Listener::address).collect();
    let options = (0..n_workers).map(|rank| Options::new(rank, &peers, TOKEN).timeout(LONG));
    listeners.into_iter().zip(options).collect()
}

fn each<T: Send>(
    workers: Vec<(Listener, Options)>,
    work: impl Fn(Listener, Options) -> T + Sync,
) -> Vec<T> {
    thread::scope(|scope| {
        let spawn = |(listener, options)| scope.spawn(|| work(listener, options));
        let threads: Vec<_> = workers.into_iter().map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn on_cluster<T: Send>(n_workers: usize, work: impl Fn(Arc<TcpCluster>) -> T + Sync) -> Vec<T> {
    each(bind(n_workers), |listener, options| work(listener.connect(&options).unwrap()))
}

fn count(cluster: &TcpCluster) -> Result<i64> {
    let mut values = [1];
    cluster.allreduce(&mut values, Reduce::Sum).map(|()| values[0])
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T>, part: &str, lost: Option<usize>) {
    let error = result.unwrap_err();
    assert!(error.to_string().contains(part), "expected {part:?} in: {error}");
    assert_eq!(lost_worker(&error), lost);
}

#[test]
fn reductions_of_every_size_equal_a_plain_loop() {
    let value =
        |rank: usize, idx: usize| (idx as i64 + 1).wrapping_mul(i64::MAX / (rank as i64 + 2));
    for n_workers in [1, 2, 3, 5] {
        on_cluster(n_workers, |cluster| {
            for n_values in [0, 1, 2048, 8193, 16_384 * n_workers, 100_003] {
                let own: Vec<i64> = (0..n_values).map(|idx| value(cluster.rank(), idx)).collect();
                let (mut sums, mut largest) = (own.clone(), own);
                cluster.allreduce(&mut sums, Reduce::Sum).unwrap();
                cluster.allreduce(&mut largest, Reduce::Max).unwrap();
                for idx in 0..n_values {
                    let all = (0..n_workers).map(|rank| value(rank, idx));
                    assert_eq!(sums[idx], all.clone().fold(0, i64::wrapping_add));
                    assert_eq!(Some(largest[idx]), all.max());
                }
            }
        });
    }
}

#[test]
fn a_reduce_scatter_gives_each_worker_its_sums_and_sends_only_the_others_values() {
    let starts = [0, 70_001, 70_001, 70_010];
    on_cluster(3, |cluster| {
        let (rank, own) = (cluster.rank(), starts[cluster.rank()]..starts[cluster.rank() + 1]);
        let mut values: Vec<i64> = (0..70_010).map(|idx| idx << rank).collect();
        cluster.reduce_scatter(&mut values, &starts).unwrap();
        assert!(own.clone().all(|idx| values[idx] == 7 * idx as i64));
        assert_eq!(cluster.traffic().bytes_sent as usize, 8 * (70_010 - own.len()) + 2 * 32);
        assert_fails(cluster.reduce_scatter(&mut values, &[0, 9]), "one run", None);
    });
}

#[test]
fn messages_larger_than_any_socket_buffer_cross_and_outlive_their_sender() {
    let message = |rank: usize| vec![rank as u8; [20 << 20, 0, (12 << 20) + 1][rank]];
    let expected: Vec<_> = (0..3).map(message).collect();
    on_cluster(3, |cluster| {
        assert_eq!(cluster.broadcast(vec![cluster.rank() as u8], 2).unwrap(), [2]);
        assert!(cluster.allgather(message(cluster.rank())).unwrap() == expected);
    });
}

#[test]
fn a_large_reduction_sends_under_twice_its_size() {
    for traffic in on_cluster(4, |cluster| {
        cluster.allreduce(&mut vec![1; 100_000], Reduce::Sum).unwrap();
        cluster.traffic()
    }) {
        let n_bytes = 2 * 3 * (200_000 + 32);
        assert_eq!((traffic.bytes_sent, traffic.bytes_received), (n_bytes, n_bytes));
        assert_eq!(traffic.n_exchanges, 1);
    }
}

#[test]
fn workers_out_of_step_get_an_error() {
    for n_values in [2, 100_000] {
        let results = on_cluster(3, |cluster| match cluster.rank() {
            2 => cluster.allreduce(&mut vec![0; n_values], Reduce::Sum),
            _ => count(&cluster).map(drop),
        });
        results.into_iter().for_each(|result| assert_fails(result, "out of step", None));
    }
    let mut results = on_cluster(2, |cluster| (cluster.rank() == 1).then(|| count(&cluster)));
    assert_fails(results.remove(1).unwrap(), "worker 0 has left", None);
}

#[test]
fn a_reason_reaches_workers_that_were_busy_until_its_sender_had_gone() {
    let gone = Barrier::new(2);
    on_cluster(3, |cluster| {
        assert_eq!(count(&cluster).unwrap(), 3);
        if cluster.rank() == 1 {
            cluster.abort(&"the disk is full");
            drop(cluster);
            gone.wait();
            return;
        }
        if cluster.rank() == 2 {
            gone.wait();
        }
        assert_fails(count(&cluster), "worker 1 failed: the disk is full", None);
    });
}

/// Runs three workers, of which worker 1 joins and then only does `act`. Returns the others'
/// results.
fn with_faulty_worker(
    timeout: Duration,
    act: impl Fn(&mut Vec<Peer>) + Sync,
) -> impl Iterator<Item = Result<i64>> {
    let (joined, done) = (Barrier::new(3), Barrier::new(3));
    let results = each(bind(3), |listener, options| {
        let peers = join::join(&listener.socket, &options, LONG);
        // Worker 1 must not leave while the others are joining, or they would wait for it to
        // restart.
        joined.wait();
        let mut peers = peers.unwrap();
        if options.rank == 1 {
            act(&mut peers);
            done.wait();
            return None;
        }
        let cluster = TcpCluster::start(options.rank, peers, timeout, timeout).unwrap();
        let result = count(&cluster);
        done.wait();
        Some(result)
    });
    results.into_iter().flatten()
}

#[test]
fn a_dead_or_silent_worker_is_named_by_all() {
    for result in with_faulty_worker(LONG, Vec::clear) {
        assert_fails(result, "worker 1 was lost: it died", Some(1));
    }
    for result in with_faulty_worker(Duration::from_secs(2), |_| {}) {
        assert_fails(result, "worker 1 was lost: it was frozen or out of reach for 2 s", Some(1));
    }
}

#[test]
fn garbage_from_a_worker_is_an_error() {
    let send_garbage = |peers: &mut Vec<Peer>| {
        peers.iter_mut().for_each(|peer| peer.data.write_all(&[0xff; 100]).unwrap());
    };
    for result in with_faulty_worker(LONG, send_garbage) {
        assert_fails(result, "worker 1 sent something that is no message", None);
    }
}

#[test]
fn workers_that_never_come_are_named() {
    let mut workers = bind(3);
    let (listener, options) = workers.remove(0);
    let result = listener.connect(&options.join_timeout(Duration::from_millis(100)));
    let absent = format!("(no worker answers there), worker 2 at {}", workers[1].0.address());
    assert_fails(result, &absent, Some(1));
}

#[test]
fn a_worker_of_another_job_is_told_what_differs_and_may_be_started_again() {
    type Change = fn(&mut Options);
    let changes: [(Change, &str); 2] = [
        (|options| options.token.push(b'!'), "its token is not this worker's"),
        (|options| options.peers.swap(0, 1), "it is worker 1; all need the peers in one order"),
    ];
    let counts = each(bind(3), |listener, options| {
        for (change, problem) in changes.iter().filter(|_| options.rank == 2) {
            let mut wrong = options.clone();
            change(&mut wrong);
            assert_fails(join::join(&listener.socket, &wrong, LONG).map(drop), problem, None);
        }
        count(&listener.connect(&options).unwrap()).unwrap()
    });
    assert_eq!(counts, [3; 3]);
}

#[test]
fn a_recorded_handshake_holds_no_token_and_admits_nobody() {
    let counts = each(bind(2), |listener, options| {
        if options.rank == 1 {
            // Calls worker 0 through a relay, which keeps the caller's half and withholds its proof.
            let relay = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            let caller = TcpStream::connect(relay.local_addr().unwrap()).unwrap();
            let mut recorded = [0; 72 + 32];
            thread::scope(|scope| {
                scope.spawn(|| super::handshake::call(&caller, &options, 0).unwrap_err());
                let (mut near, mut answer) = (relay.accept().unwrap().0, [0; 72]);
                let mut far = TcpStream::connect(&options.peers[0]).unwrap();
                near.read_exact(&mut recorded[..72]).unwrap();
                far.write_all(&recorded[..72]).unwrap();
                far.read_exact(&mut answer).unwrap();
                near.write_all(&answer).unwrap();
                near.read_exact(&mut recorded[72..]).unwrap();
            });
            assert!(!recorded.windows(TOKEN.len()).any(|bytes| bytes == TOKEN.as_bytes()));
            let (mut replay, mut answer) = (TcpStream::connect(&options.peers[0]).unwrap(), vec![]);
            replay.write_all(&recorded).unwrap();
            replay.read_to_end(&mut answer).unwrap();
            assert_eq!(answer[72..], [0; 32]);
        }
        count(&listener.connect(&options).unwrap()).unwrap()
    });
    assert_eq!(counts, [2; 2]);
}

//! Joining: unrelated connections, workers that never start, and workers with different options.

use std::io::Write;
use std::net::TcpStream;

use super::{JOB, Peers, Process, TOKEN, wait_for};
use crate::{Scratch, assert_has};

#[test]
fn unrelated_connections_and_a_wrong_token_do_not_harm_the_job() {
    let scratch = Scratch::new();
    scratch.split_rows(3);
    let (peers, job) = (Peers::new(3), format!("train part-{{rank}}.csv {JOB} --rounds 2 -o m"));
    let mut workers = vec![peers.start(&scratch, 0, &job), peers.start(&scratch, 1, &job)];
    let stray = |bytes: &[u8]| {
        let mut stream = wait_for(|| TcpStream::connect(peers.addresses[0]).ok());
        // The worker may close the connection before all the bytes are written.
        let _ = stream.write_all(bytes);
        stream
    };
    let oversized = [b"HEDGETCP", &[0xff; 1 << 20][..]].concat();
    let _kept_open = [b"GET / HTTP/1.1\r\n\r\n", &b"HEDGE"[..], &oversized].map(stray);
    let _silent: Vec<_> = (0..150).map(|_| stray(b"")).collect();

    let wrong_token = Process::start(peers.command(&scratch, 2, &job).env(TOKEN, "another secret"));
    assert_has(
        &wrong_token.expect(1).stderr,
        &["cannot join worker 0", "its token is not this worker's"],
    );
    workers.push(peers.start(&scratch, 2, &job));
    workers.into_iter().for_each(|worker| drop(worker.expect(0)));
    scratch.assert_single_process_model(2);
}

#[test]
fn workers_that_never_come_are_named() {
    let (scratch, peers) = (Scratch::new(), Peers::new(3));
    let alone = peers.start(&scratch, 1, "train penguins.csv --timeout 0.2").expect(1);
    let [first, last] = [0, 2].map(|rank| format!("worker {rank} at {}", peers.addresses[rank]));
    assert_has(&alone.stderr, &["waited 0.2 s in vain", &first, &last]);
}

#[test]
fn workers_that_disagree_are_all_told_at_the_start() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    for (command, odd, problem) in [
        ("train", "eta=0.1", "parameter eta: worker 0 has none, and worker 1 has 0.1"),
        ("train", "--holdout 0.5", "--holdout: worker 0 has none, and worker 1 has 0.5"),
        ("train", "--valid part-1.csv", "--valid: worker 0 has 0, and worker 1 has 1"),
        ("train", "objective=multi:softmax", "objective: worker 0 has none"),
        ("train", "dsplit=col", "dsplit: worker 0 has row, and worker 1 has col"),
        ("cv", "", "parameter folds"),
    ] {
        let jobs = [format!("train part-0.csv {JOB}"), format!("{command} part-1.csv {JOB} {odd}")];
        scratch.run_workers(&jobs, 2).iter().for_each(|one| assert_has(&one.stderr, &[problem]));
    }
}

#[test]
fn workers_that_would_count_one_file_twice_are_refused() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    let jobs = ["part-0.csv", "part-1.csv", "penguins.csv ./part-1.csv"];
    for worker in scratch.run_workers(&jobs.map(|data| format!("train {data} {JOB}")), 2) {
        assert_has(&worker.stderr, &["workers 1 and 2 would each read all of", "part-1.csv"]);
    }
}

#[test]
fn a_usage_error_does_not_wait_for_other_workers() {
    let (scratch, peers) = (Scratch::new(), Peers::new(2));
    let refusal = |command: &mut _| Process::start(command).expect(2).stderr;
    let command = |rank, more: &str| peers.command(&scratch, rank, &format!("train t.csv {more}"));
    assert_has(&refusal(command(0, "").env_remove(TOKEN)), &[TOKEN]);
    assert_has(&refusal(&mut command(2, "")), &["rank: got 2; expected less than 2"]);
    assert_has(&refusal(&mut command(0, "--peers 127.0.0.1")), &["expected HOST:PORT"]);
    assert_has(&refusal(&mut command(0, "--timeout 0")), &["expected at least 0.1 s"]);
    assert_has(&refusal(&mut scratch.command("train t.csv --rank 0")), &["--peers"]);
}

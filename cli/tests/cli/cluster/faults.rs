//! Workers that die, freeze, run slowly or fail.

use std::io::Write;
use std::thread;
use std::time::Duration;

use super::{JOB, resumable, signal};
use crate::{Scratch, assert_has};

#[test]
fn a_killed_or_frozen_worker_is_named_and_other_workers_resume_to_the_same_bytes() {
    // The first timeout is longer than the test waits: a death is seen at once.
    for (name, timeout, lost, problem) in
        [("KILL", 600, 0, "it died"), ("STOP", 3, 2, "it was frozen")]
    {
        let scratch = Scratch::new();
        scratch.split_rows(3);
        let job = format!("{} --timeout {timeout} --join-timeout 600", resumable(1_000_000));
        let (_peers, mut workers) = scratch.start_workers(&[&job; 3]);
        scratch.wait_for_rounds(2);
        let victim = workers.remove(lost);
        signal(name, victim.0.id());
        let message = format!("error: worker {lost} was lost: {problem}");
        workers.into_iter().for_each(|worker| assert_has(&worker.expect(1).stderr, &[&message]));
        if name == "STOP" {
            signal("CONT", victim.0.id());
            assert_has(&victim.expect(1).stderr, &[&message]);
        }

        scratch.split_rows(2);
        let n_rounds = scratch.n_logged() + 3;
        let resumed = scratch.run_workers(&[&resumable(n_rounds); 2], 0);
        assert_has(&resumed[0].stderr, &["resuming from the checkpoint"]);
        scratch.assert_single_process_model(n_rounds);
    }
}

#[test]
fn a_worker_that_reads_for_longer_than_the_timeout_is_waited_for() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    let job = |data| format!("train {data} {JOB} --rounds 2 -o m --timeout 3 --join-timeout 600");
    let (_peers, mut workers) = scratch.start_workers(&[job("part-0.csv"), job("-")]);
    thread::sleep(Duration::from_secs(5));
    workers[1].0.stdin.take().unwrap().write_all(&scratch.read("part-1.csv")).unwrap();
    workers.into_iter().for_each(|worker| drop(worker.expect(0)));
    scratch.assert_single_process_model(2);
}

#[test]
fn a_signal_to_one_worker_stops_all_and_worker_0_saves() {
    let scratch = Scratch::new();
    scratch.split_rows(3);
    let (_peers, workers) = scratch.start_workers(&[&resumable(1_000_000); 3]);
    scratch.wait_for_rounds(1);
    signal("TERM", workers[2].0.id());
    let all: Vec<_> = workers.into_iter().map(|worker| worker.expect(143)).collect();
    assert_has(&all[0].stderr, &["saved the model to m", "the same command resumes it"]);
    scratch.assert_single_process_model(scratch.n_logged());
}

#[test]
fn one_workers_failure_is_passed_on_with_its_reason() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    let job = |more: &str| format!("train {more} {JOB}");
    for (odd, status, problem) in
        [("absent.csv", 1, "absent.csv"), ("part-1.csv max_dpeth=2", 2, "parameter max_dpeth")]
    {
        let (_peers, mut workers) = scratch.start_workers(&[job("part-0.csv -o m"), job(odd)]);
        assert_has(&workers.remove(1).expect(status).stderr, &[problem]);
        assert_has(&workers.remove(0).expect(1).stderr, &["worker 1 failed: ", problem]);
    }
    assert!(!scratch.path().join("m").exists());
}

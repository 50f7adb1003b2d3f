//! Several hosts, each a process with a loopback address of its own.

use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::json;

use super::{JobFolder, MODEL, two_classes};
use crate::process::{Process, signal};
use crate::{Finished, assert_has};

const GIVEN: &str =
    "objective=binary:logistic max_depth=3 subsample=0.8 eval_metric=auc,f1 nthread=1";

/// Hosts that each have all the rows. The ports are fixed, so no two tests share an address.
fn hosts(n_hosts: u32, more: &str) -> Vec<JobFolder> {
    static N_TAKEN: AtomicU32 = AtomicU32::new(0);
    let ([.., high, low], first) =
        (std::process::id().to_be_bytes(), N_TAKEN.fetch_add(n_hosts, Ordering::Relaxed));
    let names: Vec<String> =
        (0..n_hosts).map(|idx| format!("127.{high}.{low}.{}", 100 + first + idx)).collect();
    let host = |name: &String| {
        let job = JobFolder::new(&format!("{GIVEN} {more}"));
        job.configure(
            "resource",
            json!({"current_host": name, "hosts": names.iter().rev().collect::<Vec<_>>()}),
        );
        job
    };
    names.iter().map(host).collect()
}

/// Gives each host only its rows of the two channels, from one end to the next.
fn shard(hosts: &[JobFolder], train: &[usize], validation: &[usize]) {
    for (idx, host) in hosts.iter().enumerate() {
        for (channel, ends) in [("train", train), ("validation", validation)] {
            host.set_channel(channel, "S3DistributionType", "ShardedByS3Key");
            host.remove(&format!("input/data/{channel}"));
            host.put(
                &format!("input/data/{channel}/{channel}.csv"),
                two_classes(ends[idx]..ends[idx + 1]),
            );
        }
    }
}

#[track_caller]
fn run(hosts: &[JobFolder], status: i32) -> Vec<Finished> {
    let started: Vec<Process> = hosts.iter().map(JobFolder::start).collect();
    started.into_iter().map(|host| host.expect(status)).collect()
}

/// Checks that only the host at `master` has printed and written, and as one host would have.
#[track_caller]
fn assert_as_one_host(hosts: &[JobFolder], master: usize, more: &str) -> Vec<Finished> {
    let (alone, all) = (JobFolder::new(&format!("{GIVEN} {more}")), run(hosts, 0));
    assert_eq!(all[master].stdout, alone.train().stdout);
    for folder in ["model", "output/data"] {
        for name in alone.names_in(folder).iter().map(|name| format!("{folder}/{name}")) {
            assert!(hosts[master].read(&name) == alone.read(&name), "{name}");
        }
        for idx in (0..hosts.len()).filter(|&idx| idx != master) {
            assert_eq!((&*all[idx].stdout, hosts[idx].names_in(folder).len()), ("", 0));
        }
    }
    all
}

#[test]
fn three_hosts_with_the_first_empty_train_as_one() {
    let hosts = hosts(3, "num_round=4");
    shard(&hosts, &[0, 0, 70, 300], &[300, 300, 390, 400]);
    assert_has(&assert_as_one_host(&hosts, 1, "num_round=4")[0].stderr, &["this host has no data"]);
    shard(&hosts, &[0, 0, 300, 300], &[300, 300, 400, 400]);
    assert_as_one_host(&hosts, 1, "num_round=4");
}

#[test]
fn f9_replicated_rows_count_once() {
    assert_as_one_host(&hosts(3, "num_round=4"), 0, "num_round=4");
}

#[test]
fn f10_every_row_counts_and_no_rows_at_all_is_an_error() {
    let hosts = hosts(3, "num_round=4");
    shard(&hosts, &[0, 0, 0, 0], &[300, 330, 360, 400]);
    run(&hosts, 1);
    hosts.iter().for_each(|host| {
        assert_has(&host.text("output/failure"), &["UserError: channel train has no data"])
    });
    shard(&hosts, &[0, 0, 100, 300], &[300, 350, 350, 400]);
    assert_as_one_host(&hosts, 1, "num_round=4");
}

#[test]
fn folds_over_hosts_give_one_file_of_predictions() {
    let more = "num_round=2 _kfold=2 _num_cv_round=2";
    let hosts = hosts(2, more);
    shard(&hosts, &[0, 100, 300], &[300, 380, 400]);
    assert_as_one_host(&hosts, 0, more);
}

#[test]
fn one_hosts_bad_row_is_every_hosts_failure() {
    let hosts = hosts(2, "num_round=1");
    shard(&hosts, &[0, 100, 300], &[300, 380, 400]);
    // A label is checked once training has begun, when the others see only that a worker failed.
    for (row, seen) in [("1,a,b,c,d", "UserError: "), ("7,1,1,1,1", "PlatformError: worker 1")] {
        hosts[1].put("input/data/train/odd.csv", row);
        run(&hosts, 1);
        for (host, class) in hosts.iter().zip([seen, "UserError: "]) {
            assert_has(&host.text("output/failure"), &[class, "odd.csv: line 1"]);
        }
    }
}

#[test]
fn all_hosts_stop_for_one_signal_and_resume_from_the_masters_checkpoint() {
    let endless = "eta=0.01 num_round=1000000 save_model_on_termination=true";
    let hosts: Vec<JobFolder> =
        hosts(2, endless).into_iter().map(JobFolder::with_checkpoints).collect();
    let started: Vec<Process> = hosts.iter().map(JobFolder::start).collect();
    hosts[0].wait_for_round(2);
    signal("TERM", started[1].0.id());
    started.into_iter().for_each(|host| drop(host.expect(0)));
    assert_eq!(hosts[1].newest_checkpoint(), None);

    let started: Vec<Process> = hosts.iter().map(JobFolder::start).collect();
    hosts[0].wait_for_round(hosts[0].model().n_rounds() + 2);
    signal("KILL", started[1].0.id());
    started.into_iter().for_each(|host| drop(host.finish()));
    assert_has(&hosts[0].text("output/failure"), &["PlatformError: worker 1 was lost"]);

    let given = format!("{GIVEN} eta=0.01 num_round={}", hosts[0].newest_checkpoint().unwrap() + 3);
    hosts.iter().for_each(|host| host.set(&given));
    assert_eq!(run(&hosts, 0)[0].stdout.lines().count(), 2);
    assert!(hosts[0].read(MODEL) == JobFolder::new(&given).bytes());
}

#[cfg(feature = "gpu")]
#[test]
fn f11_one_loader_and_one_loop_serve_a_cluster_on_a_gpu() {
    let more = "num_round=2 _kfold=2 csv_weights=1 tree_method=hist";
    let hosts = hosts(2, &format!("{more} use_dask_gpu_training=true gpu_software=true"));
    for finished in assert_as_one_host(&hosts, 0, more) {
        assert_eq!(finished.stderr, "");
    }
}

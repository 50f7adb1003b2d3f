//! Real processes, killed or told to stop in mid-training.
#![cfg(unix)]

use std::process::{Child, Command, Stdio};
use std::time::Duration;
use std::{fs, thread};

use crate::{Scratch, assert_has};

/// The rounds of the newest checkpoint in `saved`, or 0.
fn n_saved(scratch: &Scratch) -> usize {
    let names = fs::read_dir(scratch.path().join("saved")).into_iter().flatten().flatten();
    let rounds =
        |name: &str| name.strip_prefix("round-")?.strip_suffix(".checkpoint")?.parse().ok();
    names.filter_map(|entry| rounds(entry.file_name().to_str()?)).max().unwrap_or(0)
}

/// Starts a job, and returns when it has saved `n_rounds` or has ended.
fn start(scratch: &Scratch, job: &str, n_rounds: usize) -> Child {
    let mut child =
        scratch.command(job).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    while n_saved(scratch) < n_rounds && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_micros(200));
    }
    child
}

fn scores_in(log: &[u8]) -> Vec<(serde_json::Value, serde_json::Value)> {
    let lines = str::from_utf8(log).unwrap().lines();
    let lines = lines.map(|line| line.parse::<serde_json::Value>().unwrap());
    lines.map(|line| (line["round"].clone(), line["metrics"].clone())).collect()
}

#[test]
fn a_job_killed_at_many_points_always_resumes_to_the_same_bytes() {
    for sampling in [
        "eta=0.05 subsample=0.7 colsample_bynode=0.6",
        "eta=0.3 subsample=0.7 booster=dart rate_drop=0.1",
    ] {
        let scratch = Scratch::new();
        let job = format!(
            "train penguins.csv --label year --holdout 0.3 --rounds 400 --early-stopping 60 \
             -o m --log log max_depth=3 {sampling}"
        );
        assert_has(&scratch.succeed(&job).stderr, &["; kept "]);
        let (unbroken, scores) = (scratch.read("m"), scores_in(&scratch.read("log")));
        assert!(scores.len() < 400, "it should stop early");
        fs::remove_file(scratch.path().join("m")).unwrap();

        // A checkpoint every round keeps the job writing, so that many kills land in a write.
        let job = format!("{job} --checkpoint saved --checkpoint-every 1");
        let mut kill_points = Vec::new();
        for attempt in 0.. {
            let threads = format!("{job} nthread={}", 1 + attempt % 2);
            let mut child = start(&scratch, &threads, n_saved(&scratch) + attempt % 4);
            thread::sleep(Duration::from_micros(137 * (attempt % 11) as u64));
            child.kill().unwrap();
            let output = child.wait_with_output().unwrap();
            let stderr = String::from_utf8(output.stderr).unwrap();
            assert!(!stderr.contains("warning:") && !stderr.contains("error:"), "{stderr}");
            kill_points.push(n_saved(&scratch));
            if n_saved(&scratch) == scores.len() {
                break;
            }
        }
        kill_points.dedup();
        assert!(kill_points.len() >= 8, "{kill_points:?}");
        assert_has(&scratch.succeed(&job).stderr, &["resuming from the checkpoint"]);
        assert!(scratch.read("m") == unbroken, "{sampling}, killed at {kill_points:?}");
        assert_eq!(scores_in(&scratch.read("log")), scores);
    }
}

#[test]
fn a_signal_saves_the_model_so_far_and_a_checkpoint_of_it() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let scratch = Scratch::new();
        let job = |n_rounds: usize, more: &str| {
            format!("train penguins.csv --label year --rounds {n_rounds} subsample=0.5 {more}")
        };
        let child = start(&scratch, &job(1_000_000, "--checkpoint saved -o m"), 1);
        // The signal is sent twice, as `timeout` sends it.
        let kill = format!("kill {signal} {0} {0}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(status));
        assert_has(str::from_utf8(&output.stderr).unwrap(), &["the same command resumes it"]);

        scratch.succeed(&job(n_saved(&scratch), "-o unbroken"));
        assert!(scratch.read("m") == scratch.read("unbroken"));
    }
}

#[test]
fn a_refused_checkpoint_leaves_the_model_and_the_log_alone() {
    let scratch = Scratch::new();
    let job = "train penguins.csv --label species --rounds 3 --checkpoint saved --log log -o m";
    scratch.succeed(job);
    let before = ["m", "log"].map(|name| scratch.read(name));
    assert_has(str::from_utf8(&before[1]).unwrap(), &["{\"round\":2,", "\"train\":{\"mlogloss\":"]);
    let refused = scratch.run(&format!("{job} max_depth=2"));
    assert_eq!(refused.status, Some(1));
    assert_has(&refused.stderr, &["round-000003.checkpoint", "this one has max_depth=2"]);
    assert!(["m", "log"].map(|name| scratch.read(name)) == before);

    for (outputs, problem) in
        [("--log penguins.csv", "overwrite"), ("--log m -o ./m", "two outputs")]
    {
        let refused = scratch.run(&format!("train penguins.csv --label species {outputs}"));
        assert_eq!(refused.status, Some(2));
        assert_has(&refused.stderr, &[problem]);
    }
}

//! Workers under Open MPI's `mpirun`: the same model, and the same handling of faults, as over TCP.

use std::process::Command;

use super::{JOB, Process, resumable, signal};
use crate::{Scratch, assert_has};

/// Flags that keep the traffic on loopback, and allow more ranks than cores.
const FLAGS: &str = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 \
    --mca btl self,tcp --mca btl_tcp_if_include lo --mca oob_tcp_if_include lo \
    --mca mpi_yield_when_idle 1";

/// Each rank leaves its process's number in `pid-RANK`.
fn mpirun(scratch: &Scratch, n_workers: usize, job: &str) -> Process {
    let mut command = Command::new("mpirun");
    command
        .args(format!("{FLAGS} --host localhost:{n_workers} -np {n_workers}").split_whitespace());
    let script = r#"echo $$ > "pid-$OMPI_COMM_WORLD_RANK"; exec "$0" "$@" --mpi"#;
    command.args(["sh", "-c", script, env!("CARGO_BIN_EXE_hedgerow")]).args(job.split_whitespace());
    // Jobs that start together race to make a session folder that they would share.
    Process::start(command.current_dir(scratch.path()).env("TMPDIR", scratch.path()))
}

#[test]
fn uneven_shards_give_the_single_process_model() {
    let scratch = Scratch::new();
    for n_workers in [1, 2, 3, 5] {
        scratch.split_rows(n_workers);
        let job = format!("train part-{{rank}}.csv {JOB} --rounds {} -o m", 1 + n_workers);
        assert_has(&mpirun(&scratch, n_workers, &job).expect(0).stderr, &["read 344 rows"]);
        scratch.assert_single_process_model(1 + n_workers);
    }
    scratch.split_columns(3);
    mpirun(&scratch, 3, &format!("train strip-{{rank}}.csv {JOB} --rounds 2 -o m dsplit=col"))
        .expect(0);
    scratch.assert_single_process_model(2);
}

#[test]
fn a_killed_or_frozen_rank_is_named_and_other_ranks_resume_to_the_same_bytes() {
    // It is mpirun that sees a death, and names the rank.
    for (name, message) in [("KILL", "rank 2"), ("STOP", "worker 2 was lost: it was frozen")] {
        let scratch = Scratch::new();
        scratch.split_rows(3);
        let job = mpirun(&scratch, 3, &format!("{} --timeout 3", resumable(1_000_000)));
        scratch.wait_for_rounds(2);
        signal(name, String::from_utf8(scratch.read("pid-2")).unwrap());
        let ended = job.finish();
        assert_ne!(ended.status, Some(0));
        assert_has(&(ended.stdout + &ended.stderr), &[message]);

        scratch.split_rows(2);
        let n_rounds = scratch.n_logged() + 3;
        let resumed = mpirun(&scratch, 2, &resumable(n_rounds)).expect(0);
        assert_has(&resumed.stderr, &["resuming from the checkpoint"]);
        scratch.assert_single_process_model(n_rounds);
    }
}

#[test]
fn a_rank_that_reads_for_longer_than_the_timeout_is_waited_for() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    let (rows, pipe) = (scratch.read("part-1.csv"), scratch.path().join("part-1.csv"));
    std::fs::remove_file(&pipe).unwrap();
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let job =
        mpirun(&scratch, 2, &format!("train part-{{rank}}.csv {JOB} --rounds 2 -o m --timeout 3"));
    std::thread::spawn(move || {
        // This returns when the rank has opened the pipe.
        let mut pipe = std::fs::File::create(pipe).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(4));
        std::io::Write::write_all(&mut pipe, &rows).unwrap();
    });
    job.expect(0);
    scratch.assert_single_process_model(2);
}

#[test]
fn one_ranks_failure_ends_the_job_with_its_reason() {
    let scratch = Scratch::new();
    scratch.split_rows(2);
    let failed = mpirun(&scratch, 3, &format!("train part-{{rank}}.csv {JOB}")).expect(1);
    assert_has(&failed.stderr, &["error: part-2.csv: "]);
}

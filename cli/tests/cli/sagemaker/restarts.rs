//! Checkpoints and signals.

use std::fs;

use super::{BINARY, JobFolder, MODEL};
use crate::assert_has;
use crate::process::{Process, signal, wait_for};

const SAMPLED: &str = "objective=binary:logistic max_depth=3 subsample=0.7 colsample_bynode=0.7";
const ENDLESS: &str = "num_round=1000000 eta=0.001";

impl JobFolder {
    pub(super) fn newest_checkpoint(&self) -> Option<usize> {
        self.names_in("saved")
            .iter()
            .filter_map(|name| name.strip_prefix("xgboost-checkpoint.")?.parse().ok())
            .max()
    }

    pub(super) fn wait_for_round(&self, round: usize) {
        wait_for(|| self.newest_checkpoint().filter(|&newest| newest >= round));
    }
}

fn checkpoint_names(rounds: impl IntoIterator<Item = usize>) -> Vec<String> {
    let mut names: Vec<_> =
        rounds.into_iter().map(|round| format!("xgboost-checkpoint.{round}")).collect();
    names.sort();
    names
}

#[test]
fn f3_the_newest_five_are_kept_and_the_newest_sound_one_is_resumed() {
    let unbroken = JobFolder::new(&format!("{SAMPLED} num_round=14"));
    let log = unbroken.train().stdout;
    let job = JobFolder::new(&format!("{SAMPLED} num_round=12")).with_checkpoints();
    job.train();
    assert_eq!(job.names_in("saved"), checkpoint_names(7..12));

    job.put("saved/xgboost-checkpoint.11", "{damaged");
    fs::rename(
        job.path().join("saved/xgboost-checkpoint.10"),
        job.path().join("saved/xgboost-checkpoint_10.ubj"),
    )
    .unwrap();
    job.set(&format!("{SAMPLED} num_round=14"));
    let resumed = job.train();
    assert_has(
        &resumed.stderr,
        &["skipping", "checkpoint.11", "resuming from", "checkpoint_10.ubj"],
    );
    assert!(resumed.stdout.lines().eq(log.lines().skip(11)), "{}", resumed.stdout);
    assert!(job.read(MODEL) == unbroken.read(MODEL));

    job.remove("model");
    job.set(&format!("{SAMPLED} num_round=3"));
    assert_eq!(job.train().stdout, "");
    assert!(job.read(MODEL) == unbroken.read(MODEL));
}

#[test]
fn early_stopping_resumes_from_any_round_to_the_same_bytes() {
    for booster in ["eta=0.8", "eta=1 booster=dart rate_drop=0.3"]
        .map(|more| format!("{SAMPLED} {more}"))
        .into_iter()
        .chain(["objective=binary:logistic booster=gblinear eta=1 alpha=0.01".to_owned()])
    {
        let given = |n_rounds| format!("{booster} early_stopping_rounds=3 num_round={n_rounds}");
        let unbroken = JobFolder::new(&given(400));
        let n_rounds = unbroken.train().stdout.lines().count();
        assert!(n_rounds < 400, "{booster}");
        for n_done in [1, n_rounds - 3, n_rounds - 1, n_rounds] {
            let job = JobFolder::new(&given(n_done)).with_checkpoints();
            job.train();
            job.set(&given(400));
            assert_eq!(job.train().stdout.lines().count(), n_rounds - n_done, "{booster}");
            assert!(job.read(MODEL) == unbroken.read(MODEL), "{booster} from {n_done}");
        }
    }
}

#[test]
fn a_killed_job_resumes_to_the_same_bytes() {
    let job = JobFolder::new(&format!("{SAMPLED} {ENDLESS}")).with_checkpoints();
    for _ in 0..3 {
        let (n_before, training) = (job.newest_checkpoint().unwrap_or(0), job.start());
        job.wait_for_round(n_before + 3);
        signal("KILL", training.0.id());
        assert_eq!(training.finish().status, None);
    }
    let given = format!("{SAMPLED} eta=0.001 num_round={}", job.newest_checkpoint().unwrap() + 4);
    job.set(&given);
    assert_eq!(job.train().stdout.lines().count(), 3);
    assert!(job.read(MODEL) == JobFolder::new(&given).bytes());
}

#[test]
fn checkpoints_thin_out_as_the_model_grows() {
    let job = JobFolder::new(&format!("{BINARY} max_depth=1 num_round=600")).with_checkpoints();
    job.train();
    assert_eq!(job.names_in("saved"), checkpoint_names([413, 454, 499, 549, 599]));
}

#[test]
fn a_checkpoint_stays_while_it_is_being_uploaded() {
    let job = JobFolder::new(&format!("{BINARY} {ENDLESS} save_model_on_termination=true"))
        .with_checkpoints();
    job.put("saved/xgboost-checkpoint.0.sagemaker-uploading", "");
    let training = job.start();
    job.wait_for_round(8);
    let exists =
        |round: usize| job.path().join(format!("saved/xgboost-checkpoint.{round}")).exists();
    assert!(exists(0) && !exists(1));
    signal("TERM", training.0.id());
    training.expect(0);
    assert!(!exists(0));
}

#[test]
fn sigterm_saves_the_model_only_if_that_was_asked_for() {
    let stopped = |more: &str, status| {
        let job = JobFolder::new(&format!("{SAMPLED} {ENDLESS} {more}")).with_checkpoints();
        job.put("model/notes.txt", "not a model");
        let training: Process = job.start();
        job.wait_for_round(2);
        signal("TERM", training.0.id());
        (training.expect(status).stdout.lines().count(), job)
    };
    assert_eq!(stopped("", 143).1.names_in("model"), ["notes.txt"]);
    let (n_rounds, job) = stopped("save_model_on_termination=true", 0);
    assert_eq!(job.names_in("model"), ["notes.txt", "xgboost-model"]);
    assert!(
        job.read(MODEL)
            == JobFolder::new(&format!("{SAMPLED} eta=0.001 num_round={n_rounds}")).bytes()
    );
}

#[test]
fn an_earlier_jobs_models_are_never_served_with_these_and_go_only_when_a_job_finishes() {
    let job = JobFolder::new(&format!("{BINARY} num_round=1 _kfold=3"));
    job.put("model/xgboost-model.txt", "mine");
    job.train();
    job.set(&format!("{BINARY} num_round=1 _kfold=2"));
    job.train();
    assert_eq!(job.names_in("model"), ["xgboost-model-0", "xgboost-model-1", "xgboost-model.txt"]);
    job.set(&format!("{BINARY} num_round=1"));
    let finished = job.bytes();
    assert_eq!(job.names_in("model"), ["xgboost-model", "xgboost-model.txt"]);

    job.set(&format!("{BINARY} {ENDLESS} save_model_on_termination=true"));
    let job = job.with_checkpoints();
    let training = job.start();
    job.wait_for_round(2);
    signal("TERM", training.0.id());
    assert_has(&training.expect(0).stderr, &["an earlier job's models are in"]);
    assert!(job.model().n_rounds() > 2 && job.read("model/earlier/xgboost-model") == finished);
}

#[test]
fn the_checkpoint_of_another_job_is_refused() {
    let job = JobFolder::new(&format!("{BINARY} num_round=2")).with_checkpoints();
    job.train();
    job.remove("model");
    job.set(&format!("{BINARY} num_round=2 eta=0.1"));
    job.assert_fails("User", &["xgboost-checkpoint.1", "this one has eta=0.1"]);
    job.set(&format!("{BINARY} num_round=2"));
    job.put("input/data/train/rows.csv", super::two_classes(1..301));
    job.assert_fails("User", &["other training data", "empty its folder"]);
}

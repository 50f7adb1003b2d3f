//! Hyperparameters, channels and the other files, all of which are checked before any data is read.

use serde_json::json;

use super::{BINARY, JobFolder, MODEL, table, three_classes};
use crate::assert_has;
use crate::process::Process;

/// A job whose data would be an error of its own.
fn unreadable(hyperparameters: &str) -> JobFolder {
    JobFolder::of_file(hyperparameters, "text/csv", "no,numbers")
}

#[test]
fn wrong_hyperparameters_are_user_errors() {
    unreadable("eta=0.1").assert_fails("User", &["num_round: it is required"]);
    for (given, problem) in [
        ("max_dpeth=3", "the closest is max_depth"),
        ("eta=1.5", "at least 0, at most 1"),
        ("lambda=-1", "parameter lambda"),
        ("gamma=nan", "parameter gamma"),
        ("max_depth=2.5", "a whole number"),
        ("tree_method=Hist", "tree_method"),
        ("grow_policy=leafwise", "grow_policy"),
        ("eval_metric=rmse,loss", "eval_metric"),
        ("_tuning_objective_metric=auc", "validation:NAME"),
        ("predictor=fast", "cpu_predictor"),
        ("objective=multi:softprob", "num_class"),
        ("objective=binary:logistic num_class=2", "num_class"),
        ("objective=binary:logistic base_score=1", "base_score"),
        ("objective=reg:gamma eval_metric=auc", "auc does not suit"),
        ("eval_metric=aft-nloglik", "aft-nloglik does not suit"),
        ("booster=gblinear updater=shotgun,coord_descent", "updater"),
        ("updater=shotgun", "updater"),
        ("updater=grow_colmaker,grow_histmaker", "only one"),
        ("process_type=update updater=grow_colmaker", "update"),
        ("sagemaker_program=train.py", "script mode"),
    ] {
        unreadable(&format!("num_round=1 {given}")).assert_fails("User", &[problem]);
    }
}

#[test]
fn values_may_be_json_and_aliases_and_old_names_are_noted() {
    let plain =
        JobFolder::new(&format!("{BINARY} num_round=3 eta=0.5 max_cat_to_onehot=2")).bytes();
    let job = JobFolder::new("");
    let given = r#"{"objective": "\"binary:logistic\"", "max_depth": 3.0, "num_round": " 3 ", "eta": 0.1,
        "learning_rate": "5e-1", "save_model_on_termination": false, "sketch_eps": "0.5",
        "max_cat_to_onehot": "2", "sagemaker_region": "\"eu-west-2\""}"#;
    job.put("input/config/hyperparameters.json", given);
    assert_has(
        &job.train().stderr,
        &["the later, learning_rate, is used", "sketch_eps is obsolete"],
    );
    assert!(job.read(MODEL) == plain);
}

#[test]
fn wrong_channels_are_user_errors() {
    for (channel, key, value, problem) in [
        ("test", "ContentType", "text/csv", "\"test\" is unknown"),
        ("train", "ContentType", "application/json", "ContentType is"),
        ("train", "ContentType", "text/csv; label_size=0", "label_size"),
        ("train", "TrainingInputMode", "Stream", "TrainingInputMode"),
        ("train", "S3DistributionType", "Some", "S3DistributionType"),
    ] {
        let job = unreadable("num_round=1");
        job.set_channel(channel, key, value);
        job.assert_fails("User", &[problem]);
    }
    JobFolder::of_channels("num_round=1", "csv", &["validation"])
        .assert_fails("User", &["train is required"]);
    let piped = JobFolder::of_channels("num_round=1", "libsvm", &["train"]);
    piped.set_channel("train", "TrainingInputMode", "Pipe");
    piped.assert_fails("User", &["File for LIBSVM"]);
}

#[test]
fn a_broken_environment_is_a_platform_error() {
    let job = JobFolder::new("num_round=1");
    job.put("model", "a file where the folder should be");
    job.assert_fails("Platform", &["model"]);
    job.configure("resource", json!({"current_host": "algo-1", "hosts": []}));
    job.assert_fails("Platform", &["not among the hosts"]);
    job.put("input/config/inputdataconfig.json", "{");
    job.assert_fails("Platform", &["inputdataconfig.json"]);
    job.remove("input/config/hyperparameters.json");
    job.assert_fails("Platform", &["hyperparameters.json"]);
}

#[test]
fn variables_stand_in_for_what_the_layout_lacks() {
    let (job, empty) = (JobFolder::new("num_round=2"), crate::Scratch::new());
    let mut command = job.sagemaker("train");
    command
        .env("SAGEMAKER_BASE_DIR", empty.path())
        .env("SM_HOSTS", r#"["a"]"#)
        .env("SM_CURRENT_HOST", "a");
    command.envs([
        ("SM_INPUT_TRAINING_CONFIG_FILE", "input/config/hyperparameters.json"),
        ("SM_INPUT_DATA_CONFIG_FILE", "input/config/inputdataconfig.json"),
        ("SM_CHANNEL_TRAIN", "input/data/train"),
        ("SM_CHANNEL_VALIDATION", "input/data/validation"),
        ("SM_MODEL_DIR", "elsewhere"),
    ]);
    Process::start(&mut command).expect(0);
    assert!(job.read("elsewhere/xgboost-model") == job.bytes());
}

#[test]
fn every_breach_of_the_rules_for_gpu_clusters_is_named() {
    let job = JobFolder::of_channels(
        "num_round=1 use_dask_gpu_training=true",
        "recordio-protobuf",
        &["train"],
    );
    job.configure("resource", json!({"current_host": "algo-1", "hosts": ["algo-1", "algo-2"]}));
    job.set_channel("train", "TrainingInputMode", "Pipe");
    job.set_channel("train", "S3DistributionType", "ShardedByS3Key");
    job.assert_fails("User", &["tree_method", "File mode", "CSV or Parquet", "FullyReplicated"]);
}

#[test]
fn f12_valid_input_is_accepted() {
    for given in [
        "interaction_constraints=[[0,1],[2,3]] monotone_constraints=(1)",
        "tree_method=gpu_hist monotone_constraints=(1,0,-1,0)",
        "objective=multi:softprob num_class=3 eval_metric=auc",
        "objective=reg:tweedie eval_metric=tweedie-nloglik@1.2,tweedie-nloglik",
        "updater=grow_quantile_histmaker,prune",
        "updater=distcol",
        "eval_metric=mae",
    ] {
        let job = JobFolder::of_file(&format!("num_round=2 {given}"), "csv", three_classes(0..60));
        job.train();
        assert_eq!(job.model().n_rounds(), 2, "{given}");
    }
}

#[test]
fn f13_constraints_are_data_and_not_code() {
    unreadable("num_round=1 monotone_constraints=tuple([1])")
        .assert_fails("User", &["such as (1,0,-1)"]);
}

#[test]
fn f14_aft_trains_on_signed_times() {
    unreadable("num_round=1 objective=aft_loss_distribution").assert_fails("User", &["objective"]);
    let times =
        table(0..200, |[a, ..], noise| (1.0 + 9.0 * a) * if noise < 0.2 { -0.5 } else { 1.0 });
    let job = JobFolder::of_file(
        "num_round=20 objective=survival:aft aft_loss_distribution_scale=0.3",
        "csv",
        times,
    );
    job.train();
    let rows = hedgerow::Dataset::new(hedgerow::ndarray::array![
        [0.1f32, 0.5, 0.5, 0.5],
        [0.9, 0.5, 0.5, 0.5]
    ]);
    let times = job.model().predict(&rows.unwrap()).unwrap();
    assert!((times[[0, 0]] - 1.9).abs() < 0.5 && (times[[1, 0]] - 9.1).abs() < 1.5, "{times}");
}

#[test]
fn f22_a_training_fault_is_a_user_error_that_comes_first() {
    for (given, labels, problem) in [
        (BINARY, "2", "rows: line 2: the label is 2"),
        ("objective=multi:softmax num_class=2", "2", "the label is 2"),
        ("objective=count:poisson", "-1", "the label is -1"),
        ("objective=multi:softprob num_class=3 eval_metric=f1_binary", "2", "f1_binary"),
        ("objective=binary:logistic eval_metric=auc", "1", "auc needs every class"),
    ] {
        let job = JobFolder::of_file(
            &format!("num_round=1 {given}"),
            "csv",
            format!("1,5\n{labels},6\n"),
        );
        job.assert_fails("User", &[problem]);
    }
}

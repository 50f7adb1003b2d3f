//! `hedgerow train`.

use crate::{Scratch, assert_has};

#[test]
fn rows_with_no_label_are_left_out_and_counted() {
    let finished = Scratch::new().succeed("train penguins.csv --label sex --rounds 1");
    assert_has(&finished.stderr, &["11 rows have no label", "line 5", "on 333 rows"]);
}

#[test]
fn the_first_command_prints_a_good_held_out_score() {
    let finished = Scratch::new().succeed("train penguins.csv --label species --holdout 0.2");
    assert_has(&finished.stderr, &["344 rows", "objective=multi:softprob", "on 275 rows"]);
    let scores = finished.stdout.strip_prefix("held out (69 rows): mlogloss ").unwrap();
    let (_, rate) = scores.strip_suffix("%\n").unwrap().split_once(", error rate ").unwrap();
    assert!(rate.parse::<f64>().unwrap() < 8.0, "{scores}");
}

#[test]
fn the_model_depends_on_the_seed_and_not_on_the_threads() {
    let scratch = Scratch::new();
    let model = |params: &str| {
        scratch.succeed(&format!("train penguins.csv --label 0 --holdout 0.5 -o m {params}"));
        scratch.read("m")
    };
    assert!(model("nthread=1") == model("nthread=7"));
    assert!(model("seed=1") != model("seed=2"));
}

#[test]
fn csv_parquet_and_libsvm_give_the_same_predictions() {
    let scratch = Scratch::new();
    scratch.write("p.parquet", include_bytes!("../../../tables/tests/data/penguins.parquet"));
    scratch.rewrite_penguins("p.libsvm", |fields| {
        if fields[0] == "species" {
            return String::new();
        }
        let present = fields[2..6].iter().enumerate().filter(|(_, value)| **value != "NA");
        present.fold(fields[7].to_owned(), |line, (idx, value)| format!("{line} {idx}:{value}"))
    });
    let predictions = |data: &str, options: &str| {
        scratch.succeed(&format!("train {data} {options} --rounds 5 -o m"));
        scratch.succeed(&format!("predict m {data}")).stdout
    };
    let numeric = "--label year --ignore species --ignore island --ignore sex";
    let from_csv = predictions("penguins.csv", numeric);
    assert!(from_csv.lines().collect::<std::collections::HashSet<_>>().len() > 50);
    assert_eq!(predictions("p.parquet", numeric), from_csv);
    assert_eq!(predictions("p.libsvm", ""), from_csv);

    predictions("penguins.csv", "--label species --categorical year");
    let model = scratch.read("m");
    predictions("p.parquet", "--label species --categorical year");
    assert!(scratch.read("m") == model);
}

#[test]
fn training_on_from_a_model_gives_the_bytes_of_one_run() {
    let scratch = Scratch::new();
    scratch.succeed("train penguins.csv --label species subsample=0.7 --rounds 8 -o whole");
    scratch.succeed("train penguins.csv --label species subsample=0.7 --rounds 4 -o half");
    scratch.succeed("train penguins.csv subsample=0.7 --rounds 4 --from half -o both");
    assert!(scratch.read("both") == scratch.read("whole"));
}

#[test]
fn early_stopping_reports_the_score_of_the_model_that_it_saves() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "x,y\n0,0\n1,10\n");
    scratch.write("b.csv", "y,x\n2,0\n8,1\n");
    let trained = scratch.succeed("train a.csv --label y --valid b.csv --early-stopping 3 -o m");
    assert_has(&trained.stderr, &["trained 9 rounds", "kept 6 rounds"]);
    let score = trained.stdout.strip_prefix("b.csv (2 rows): rmse ").unwrap();
    assert_eq!(scratch.succeed("evaluate m b.csv").stdout, format!("rmse  {score}"));
}

#[test]
fn a_group_column_makes_a_ranker() {
    let scratch = Scratch::new();
    // The two ids are one number as floats. Only within a query does x put the labels in order.
    scratch.write("t.csv", "q,x,y\n900000001,1,2\n900000001,2,3\n900000002,3,0\n900000002,4,1\n");
    let trained = scratch.succeed("train t.csv --label y --group q -o m min_child_weight=0");
    assert!(trained.stderr.contains("objective=rank:ndcg"), "{}", trained.stderr);
    let scores = scratch.succeed("evaluate m t.csv --group q --json");
    assert_eq!(scores.stdout, "{\"ndcg@32\":1.0}\n");
}

#[test]
fn weights_and_base_margins_reach_the_model() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "x,w,start,y\n1,3,100,2\n1,1,200,6\n");
    scratch.succeed("train t.csv --label y --weight w --ignore start --rounds 0 -o m");
    assert_eq!(scratch.succeed("predict m t.csv").stdout, "prediction\n3\n3\n");
    let from_margins = scratch.succeed("predict m t.csv --base-margin start");
    assert_eq!(from_margins.stdout, "prediction\n100\n200\n");
}

#[test]
fn the_old_prefix_of_a_parameter_is_understood() {
    let scratch = Scratch::new();
    let job = "train penguins.csv --label year --rounds 2 --holdout 0.2";
    let params = ["max_depth=2", "seed=3", "objective=count:poisson"];
    scratch.succeed(&format!("{job} -o new {}", params.join(" ")));
    let log = scratch.succeed(&format!("{job} -o old bst:{}", params.join(" bst:"))).stderr;
    assert_has(&log, &["bst:max_depth: an old spelling"]);
    assert!(scratch.read("old") == scratch.read("new"));
    scratch.write("job.toml", "\"bst:max_depth\" = 2\nseed = 9");
    scratch.succeed(&format!("{job} -o mixed --config job.toml bst:seed=3 {}", params[2]));
    assert!(scratch.read("mixed") == scratch.read("new"));
}

#[test]
fn a_profile_has_the_seconds_of_each_phase_and_replaces_only_a_profile() {
    let scratch = Scratch::new();
    let job = "train penguins.csv --label species --holdout 0.2 -o m --profile";
    scratch.succeed(&format!("{job} p.json"));
    let started = std::time::Instant::now();
    scratch.succeed(&format!("{job} p.json"));
    let elapsed = started.elapsed().as_secs_f64();
    let profile: serde_json::Value = serde_json::from_slice(&scratch.read("p.json")).unwrap();
    assert_eq!(profile["trees"], serde_json::json!([]));
    let seconds = profile["seconds"].as_object().unwrap();
    let phases = "reading binning gradients histograms partition search margins evaluation saving";
    assert!(phases.split(' ').all(|phase| seconds[phase].as_f64() > Some(0.0)), "{profile}");
    assert!(seconds.values().filter_map(|one| one.as_f64()).sum::<f64>() < elapsed);
    assert_has(&scratch.run(&format!("{job} penguins.csv")).stderr, &["overwrite"]);
}

//! Slices of a model's rounds, parameters that change between rounds, and old spellings.

use hedgerow::{Dataset, Model, Output, Params, PredictOptions, Result, Training, Warnings};

use crate::support::{Table, assert_refused, assert_warned_once, params, predict, train};

const REGRESSION: &str = "reg:squarederror";

/// A model, and the warnings that training it gave.
fn run<'a>(training: Training<'a>, data: &Dataset<'a>) -> Result<(Model, Vec<String>)> {
    let (warnings, taken) = Warnings::collected();
    Ok((training.warnings(warnings).run(data)?.model, taken()))
}

#[test]
fn a_slice_predicts_as_its_rounds_do() {
    let data = Table::mixed(300, 1).dense("multi:softprob");
    for pairs in ["num_parallel_tree=2", "rate_drop=0.5"] {
        let model = train(&format!("objective=multi:softprob max_depth=3 {pairs}"), &data, 6);
        let of_rounds = |rounds| {
            let options = PredictOptions::new().output(Output::Margin).rounds(rounds);
            model.predict_with(&data, &options).unwrap()
        };
        let of_slice =
            |rounds, step| predict(&model.slice(rounds, step).unwrap(), &data, Output::Margin);
        assert_eq!(of_slice(2..5, 1), of_rounds(2..5), "{pairs}");
        let strided = of_rounds(1..2) + of_rounds(4..5) - of_rounds(0..0);
        assert!((of_slice(1..6, 3) - strided).iter().all(|error| error.abs() < 1e-5), "{pairs}");
        for (rounds, step) in [(2..2, 1), (0..7, 1), (0..6, 0)] {
            assert_refused(model.slice(rounds, step), &["model's 6"]);
        }
    }
}

#[test]
fn a_slice_forgets_the_best_round() {
    let data = Table::mixed(100, 2).dense(REGRESSION);
    let training = Training::new(&Params::new(), 4).validate_on("train", &data).early_stopping(2);
    let model = training.run(&data).unwrap().model;
    assert!(model.attributes().contains_key("best_iteration"));
    assert!(model.slice(0..2, 1).unwrap().attributes().is_empty());
}

#[test]
fn a_schedule_equals_a_job_for_each_round() {
    let [data, valid] = [3, 4].map(|seed| Table::mostly_missing(300, seed).sparse(REGRESSION));
    let decay = |round: usize| format!("eta={}", 0.5 / (round + 1) as f32);
    let schedules: [(&str, &dyn Fn(usize) -> String); 5] = [
        ("subsample=0.8", &decay),
        ("rate_drop=0.5", &decay),
        ("booster=gblinear", &decay),
        ("", &|round| format!("max_depth={} scale_pos_weight={}", round + 1, round + 1)),
        ("", &|round| format!("rate_drop={}", round as f32 / 8.0)),
    ];
    for (fixed, changes) in schedules {
        let mut expected = train(fixed, &data, 0);
        for round in 0..5 {
            let job = Training::new(&params(&format!("{fixed} {}", changes(round))), 1);
            expected = job.continue_from(expected).run(&data).unwrap().model;
        }
        let training = Training::new(&params(fixed), 5).validate_on("valid", &valid);
        let trained = training.schedule(|round| params(&changes(round))).run(&data).unwrap();
        assert!(trained.model.to_bytes().unwrap() == expected.to_bytes().unwrap(), "{fixed}");
        let score = expected.evaluate(&valid, &[], &PredictOptions::new()).unwrap()[0].1;
        assert!((trained.history.values("valid", "rmse").unwrap()[4] - score).abs() < 1e-6);
    }
}

#[test]
fn a_change_lasts_and_replaces_the_value_under_any_spelling() {
    let data = Table::mixed(200, 5).dense(REGRESSION).to_binned(64, 0).unwrap();
    let once = |round| params(if round == 0 { "eta=0.1" } else { "" });
    let training = Training::new(&params("learning_rate=0.9"), 3).schedule(once);
    let (model, warnings) = run(training, &data).unwrap();
    assert!(model.to_bytes().unwrap() == train("eta=0.1", &data, 3).to_bytes().unwrap());
    assert_eq!(warnings, [""; 0]);
}

#[test]
fn dropout_turned_on_after_the_best_round_leaves_that_model_alone() {
    let [data, valid] = [6, 7].map(|seed| Table::mixed(200, seed).dense(REGRESSION));
    let spoil =
        |round| params(if round == 2 { "rate_drop=1 eta=50 normalize_type=forest" } else { "" });
    let training = Training::new(&Params::new(), 9).validate_on("valid", &valid).early_stopping(2);
    let model = training.schedule(spoil).run(&data).unwrap().model;
    assert_eq!(model.predict(&valid).unwrap(), train("", &data, 2).predict(&valid).unwrap());
}

#[test]
fn a_change_that_cannot_work_says_so() {
    let data = Table::mixed(50, 8).dense(REGRESSION);
    let change =
        |pairs| run(Training::new(&Params::new(), 3).schedule(move |_| params(pairs)), &data);
    assert_refused(change("objective=reg:logistic"), &["objective", "between rounds"]);
    assert_refused(
        change("process_type=update updater=prune"),
        &["process_type", "between rounds"],
    );
    assert_refused(change("etta=0.1"), &["etta", "the closest is eta"]);
    assert_refused(change("eta=-1"), &["eta", "at least 0"]);
    assert_warned_once(&change("top_k=2").unwrap().1, &["top_k", "unused"]);
}

#[test]
fn an_old_spelling_trains_the_model_of_the_new_one_and_warns_once() {
    let data = Table::mixed(300, 9).dense(REGRESSION);
    for (old, new, note) in [
        ("objective=reg:linear", "", "taken as reg:squarederror"),
        ("bst:max_depth=2", "max_depth=2", "taken as max_depth"),
        ("sketch_eps=0.125", "max_bin=8", "taken as max_bin=8"),
        ("sketch_eps=0.125 max_bin=20", "max_bin=20", "sketch_eps"),
        ("updater=grow_skmaker", "tree_method=approx", "taken as grow_histmaker"),
        ("seed_per_iteration=1", "", "unused"),
    ] {
        hedgerow::check_param_names(&params(old)).unwrap();
        let (model, warnings) = run(Training::new(&params(old), 3), &data).unwrap();
        assert!(model.to_bytes().unwrap() == train(new, &data, 3).to_bytes().unwrap(), "{old}");
        assert_warned_once(&warnings, &[note]);
    }
    let (_, warnings) = run(Training::new(&params("silent=1 cache_opt=1"), 1), &data).unwrap();
    assert_eq!(warnings, [""; 0]);
}

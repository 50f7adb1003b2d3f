//! `_kfold` and `_num_cv_round`.

use super::{BINARY, JobFolder, as_libsvm, last_line, score, table, three_classes, two_classes};

const PREDICTIONS: &str = "output/data/predictions.csv";

fn predictions(job: &JobFolder) -> Vec<Vec<f64>> {
    let number = |text: &str| {
        assert_eq!(text.split_once('.').unwrap().1.len(), 6, "{text}");
        text.parse().unwrap()
    };
    job.text(PREDICTIONS).lines().map(|line| line.split(',').map(number).collect()).collect()
}

#[test]
fn f1_the_validation_score_on_noise_stays_at_chance() {
    let noise = |rows| table(rows, |_, noise| f64::from(noise < 0.5));
    let given = "objective=binary:logistic eval_metric=auc num_round=20 _kfold=4 _num_cv_round=2";
    let both = JobFolder::new(given);
    both.put("input/data/train/rows.csv", noise(0..600));
    both.put("input/data/validation/more.csv", noise(600..900));
    for job in [both, JobFolder::of_file(given, "csv", noise(0..900))] {
        let finished = job.train();
        let summaries: Vec<&str> =
            finished.stdout.lines().filter(|line| line.starts_with("[20]\t")).collect();
        assert_eq!((finished.stdout.lines().count(), summaries.len()), (8 * 20 + 3, 3));
        let [first, second, all] = [0, 1, 2].map(|idx| score(summaries[idx], "validation-auc"));
        assert!(
            (all - 0.5).abs() < 0.05 && (first + second - 2.0 * all).abs() < 3e-5,
            "{summaries:?}"
        );
        assert!(score(summaries[2], "train-auc") > 0.9);
        assert!(
            job.names_in("model").into_iter().eq((0..8).map(|idx| format!("xgboost-model-{idx}")))
        );
    }
}

#[test]
fn f4_folds_follow_the_seed_and_resume() {
    let given = |more: &str| format!("{BINARY} _kfold=3 _num_cv_round=2 subsample=0.8 {more}");
    let unbroken = JobFolder::new(&given("num_round=6 seed=1"));
    let summary = last_line(&unbroken.train()).to_owned();
    let labels =
        two_classes(0..400).lines().map(|line| line[..1].parse().unwrap()).collect::<Vec<f64>>();
    assert!(predictions(&unbroken).iter().map(|row| row[0]).eq(labels));

    let job = JobFolder::new(&given("num_round=2 seed=1")).with_checkpoints();
    job.train();
    assert_eq!(job.names_in("saved/model-5"), ["xgboost-checkpoint.0", "xgboost-checkpoint.1"]);
    job.set(&given("num_round=6 seed=1"));
    // The second time, every fold has finished already.
    for _ in 0..2 {
        assert_eq!(last_line(&job.train()), summary);
        assert!(
            [PREDICTIONS, "model/xgboost-model-4"]
                .iter()
                .all(|name| job.read(name) == unbroken.read(name))
        );
    }
    let other = JobFolder::new(&given("num_round=6 seed=2"));
    other.train();
    assert_ne!(other.text(PREDICTIONS), unbroken.text(PREDICTIONS));
}

#[test]
fn f5_the_summary_is_of_the_kept_rounds_and_queries_stay_whole() {
    let job = JobFolder::new("num_round=100 early_stopping_rounds=3 eval_metric=mae,rmse _kfold=2");
    let finished = job.train();
    let best = |idx: usize| {
        let model =
            hedgerow::Model::load(job.path().join(format!("model/xgboost-model-{idx}"))).unwrap();
        model.attributes()["best_score"].parse::<f64>().unwrap()
    };
    let summary = last_line(&finished);
    assert!(
        (score(summary, "validation-rmse") - (best(0) + best(1)) / 2.0).abs() < 1e-5,
        "{summary}"
    );
    let names = summary.split('\t').map(|field| field.split(':').next().unwrap());
    assert!(names.eq(["[100]", "train-mae", "validation-mae", "train-rmse", "validation-rmse"]));
    assert_eq!(predictions(&job)[0].len(), 2);

    // Each query's two rows are in the same order, so a fold that split one would score below 1.
    let query = |qid| as_libsvm("1,1\n0,0\n").replace(" 0:", &format!(" qid:{qid} 0:"));
    let given = "objective=rank:pairwise eval_metric=ndcg- num_round=2 min_child_weight=0 _kfold=3";
    let ranking = JobFolder::of_file(given, "", (0..30).map(query).collect::<String>());
    assert_eq!(score(last_line(&ranking.train()), "validation-ndcg-"), 1.0);
}

#[test]
fn f6_predictions_hold_real_classes_and_probabilities() {
    for (objective, rows, least) in [
        ("objective=multi:softmax num_class=3", three_classes(0..300), 1.0 / 3.0),
        ("objective=binary:logitraw", two_classes(0..300), 0.0),
    ] {
        let job = JobFolder::of_file(
            &format!("{objective} max_depth=2 num_round=10 _kfold=3"),
            "csv",
            rows,
        );
        job.train();
        let rows = predictions(&job);
        assert!(rows.iter().all(|row| row[1] > least && row[1] < 1.0));
        assert!(least > 0.0 || rows.iter().all(|row| row[2] == f64::from(row[1] > 0.5)));
        assert!(rows.iter().filter(|row| row[0] == row[2]).count() > 240, "{objective}");
    }
}

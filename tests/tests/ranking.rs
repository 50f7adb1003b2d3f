//! Query groups, from the dataset to the saved model.

use hedgerow::{Dataset, Model, Training};

use crate::support::{Table, assert_refused, params, train};

const OBJECTIVES: [&str; 3] = ["rank:pairwise", "rank:ndcg", "rank:map"];
const METHODS: [&str; 4] = [
    "",
    "lambdarank_unbiased=1",
    "lambdarank_pair_method=mean",
    "lambdarank_pair_method=mean lambdarank_unbiased=1",
];

/// Weighted queries of many sizes, with labels of 0 and 1.
fn queries(n_rows: usize, seed: u64) -> Dataset<'static> {
    let data = Table::mixed(n_rows, seed).dense("binary:logistic");
    let data = data.with_query_ids((0..n_rows).map(usize::isqrt)).unwrap();
    data.with_weights((0..n_rows).map(|row| row.isqrt() % 4)).unwrap()
}

#[test]
fn threads_change_neither_models_nor_metrics() {
    let data = queries(7_000, 1);
    for (objective, method) in OBJECTIVES.iter().flat_map(|name| METHODS.map(|m| (name, m))) {
        let [one, two, seven] = [1, 2, 7].map(|n_threads| {
            let metrics = "eval_metric=ndcg@5,map,pre@3,auc,aucpr";
            let pairs = format!("objective={objective} {method} {metrics} nthread={n_threads}");
            let job = Training::new(&params(&pairs).set("max_depth", 3), 3);
            let trained = job.validate_on("train", &data).run(&data).unwrap();
            let scores = trained.history.series().iter().map(|series| series.values.clone());
            (trained.model.to_bytes().unwrap(), scores.collect::<Vec<_>>())
        });
        assert!(one == two && one == seven, "{objective} {method}");
    }
}

#[test]
fn draws_and_position_bias_resume_from_a_saved_model() {
    let data = queries(600, 2);
    for method in METHODS {
        let pairs = format!("objective=rank:ndcg max_depth=3 {method}");
        let halfway = Model::from_bytes(&train(&pairs, &data, 3).to_bytes().unwrap()).unwrap();
        let resumed = Training::new(&params(&pairs), 3).continue_from(halfway).run(&data).unwrap();
        let straight = train(&pairs, &data, 6);
        assert!(resumed.model.to_bytes().unwrap() == straight.to_bytes().unwrap(), "{method}");
    }
}

#[test]
fn labels_weights_and_cutoffs_that_cannot_work_are_refused() {
    let rows = || Table::mixed(3, 3).dense("binary:logistic");
    let refusal = |pairs: &str, data: Dataset<'static>| {
        Training::new(&params(pairs), 1).validate_on("valid", &data).run(&data)
    };
    let labelled = |label: f32| rows().with_labels([0.0, label, 1.0]).unwrap();
    for label in [-1.0, 0.5, 32.0, 256.0] {
        let result = refusal("objective=rank:ndcg", labelled(label));
        assert_refused(result, &["row 1", "ndcg_exp_gain=false"]);
    }
    assert_refused(refusal("objective=rank:map", labelled(2.0)), &["row 1", "relevant"]);
    assert_refused(refusal("eval_metric=pre@2", labelled(2.0)), &["pre@2", "row 1"]);
    let uneven = rows().with_weights([1, 1, 2]).unwrap();
    assert_refused(refusal("objective=rank:pairwise", uneven), &["row 2", "one weight a query"]);
    for name in ["ndcg@0", "map@2.5", "pre@-1"] {
        assert_refused(refusal(&format!("eval_metric={name}"), rows()), &[name, "whole number"]);
    }
}

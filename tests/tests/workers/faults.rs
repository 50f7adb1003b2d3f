//! Workers that disagree, stop or fail, and jobs that resume with another number of them.

use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Error, Flow, History, Training};

use super::on_shares;
use crate::support::{Table, assert_refused, params, train};

fn table(rows: Range<usize>) -> Dataset<'static> {
    Table::mixed(200, 1).select(rows).dense("reg:squarederror")
}

fn rank(data: &Dataset<'_>) -> usize {
    data.context().collective().rank()
}

#[test]
fn workers_that_disagree_on_the_job_are_all_told_at_the_start() {
    let job = |pairs: &str, n_rounds| Training::new(&params(pairs), n_rounds);
    let cases: [(&(dyn Fn() -> Training<'static> + Sync), &str); 5] = [
        (&|| job("eta=0.2", 2), "parameter eta: worker 0 has 0.1, and worker 2 has 0.2"),
        (
            &|| job("eta=0.1 objective=reg:gamma", 2),
            "worker 0 has none, and worker 2 has reg:gamma",
        ),
        (&|| job("eta=0.1", 3), "parameter rounds"),
        (&|| job("eta=0.1", 2).validate_on_training_rows("train"), "sets to score"),
        (&|| job("eta=0.1", 2).continue_from(train("", &table(0..50), 1)), "model to continue"),
    ];
    for (odd_job, problem) in cases {
        let work = |data: &Dataset<'static>, _| match rank(data) {
            0 => job("eta=0.1", 2).run(data),
            1 => job("learning_rate=.10 nthread=3 device=cpu", 2).run(data),
            _ => odd_job().run(data),
        };
        on_shares(3, 200, table, work).into_iter().for_each(|x| assert_refused(x, &[problem]));
    }
}

#[test]
fn workers_whose_columns_differ_are_all_told_how() {
    type Change = fn(Dataset<'static>) -> hedgerow::Result<Dataset<'static>>;
    let changes: [(Change, &str); 4] = [
        (|data| data.clone().with_weights(vec![1; data.n_rows()]), "whether the rows have weights"),
        (|data| data.with_feature_names((0..20).map(|idx| idx.to_string())), "have names"),
        (|data| Dataset::new(Array2::<f32>::zeros((data.n_rows(), 3))), "features, 20 or 3"),
        (|data| data.with_categories(5, hedgerow::Categories::Codes), "none of the categories"),
    ];
    for (change, problem) in changes {
        let table = |rows: Range<usize>| match rows.start {
            0 => table(rows),
            _ => change(table(rows)).unwrap(),
        };
        let work = |data: &Dataset<'static>, _| hedgerow::train(&params(""), data, 1);
        on_shares(2, 200, table, work).into_iter().for_each(|x| assert_refused(x, &[problem]));
    }
}

#[test]
fn one_workers_bad_row_or_failed_callback_ends_the_job_everywhere() {
    let with_bad_label = |rows: Range<usize>| {
        table(rows.clone()).with_labels(rows.map(|row| if row == 199 { -1 } else { 1 })).unwrap()
    };
    let work =
        |data: &Dataset<'static>, _| hedgerow::train(&params("objective=reg:gamma"), data, 1);
    let results = on_shares(2, 200, with_bad_label, work);
    for (result, parts) in results.into_iter().zip([["worker 1 failed", "-1"], ["row 149", "-1"]]) {
        assert_refused(result, &parts);
    }
    let work = |data: &Dataset<'static>, _| {
        let fail = |_: &History| {
            if rank(data) == 1 { Err(Error::other("full")) } else { Ok(Flow::Continue) }
        };
        Training::new(&params(""), 5).callback(fail).run(data)
    };
    on_shares(3, 200, table, work).into_iter().for_each(|result| assert_refused(result, &["full"]));
}

#[test]
fn a_job_that_one_worker_stops_resumes_on_any_number_from_any_workers_folder() {
    let pairs = "booster=dart rate_drop=0.3 subsample=0.7 max_depth=3";
    let root = tempfile::tempdir().unwrap();
    // Each worker's folder, if it has one. Those of one name are one folder.
    let stages: [&[Option<&str>]; 4] = [
        &[Some("a"), Some("a"), Some("b")],
        &[None, Some("b")],
        &[Some("a"), Some("c"), None, Some("b"), Some("b")],
        &[Some("c")],
    ];
    for (stage, folders) in (1..).zip(stages) {
        let work = |data: &Dataset<'static>, _| {
            let (mut n_trained, is_last) = (0, rank(data) + 1 == folders.len());
            let stop = |_: &History| {
                n_trained += 1;
                Ok(if is_last && n_trained == 2 { Flow::Stop } else { Flow::Continue })
            };
            let training = Training::new(&params(pairs), 100).callback(stop);
            let folder = folders[rank(data)].map(|name| root.path().join(name));
            folder.into_iter().fold(training, Training::checkpoints).run(data)?.model.to_bytes()
        };
        let expected = train(pairs, &table(0..200), 2 * stage).to_bytes().unwrap();
        let results = on_shares(folders.len(), 200, table, work);
        assert!(results.into_iter().all(|bytes| bytes.unwrap() == expected), "stage {stage}");
    }
}

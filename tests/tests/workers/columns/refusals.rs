//! What cannot be done under a column split is refused, on every worker.

use std::fmt::Debug;
use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Dataset, Output, PredictOptions, Result, Training};
use hedgerow_core::on_threads;

use super::{N_COLUMNS, REGRESSION, on_strips};
use crate::support::{Table, assert_refused, params, to_csr, train};
use crate::workers::on_shares;

fn table(columns: Range<usize>) -> Dataset<'static> {
    Table::mixed(60, 1).strip(columns).dense(REGRESSION)
}

#[track_caller]
fn assert_all_refused<T: Debug>(results: Vec<Result<T>>, problem: &str) {
    results.into_iter().for_each(|result| assert_refused(result, &[problem]));
}

#[test]
fn shares_that_make_no_table() {
    type Change = fn(Dataset<'static>) -> Result<Dataset<'static>>;
    let changes: [(Change, &str); 5] = [
        (|_| Dataset::new(Array2::<f32>::zeros((59, 1))), "0 has 60 rows, and worker 1 has 59"),
        (|data| data.with_labels(0..60), "workers 0 and 1 have different labels"),
        (|data| data.with_feature_names(["x0"]), "workers 0 and 1 both have a column \"x0\""),
        (|_| Ok(table(1..2)), "whether the features have names"),
        (|data| data.to_binned(16, 1), "before binning"),
    ];
    for (change, problem) in changes {
        let results = on_threads(2, |worker| {
            let rank = worker.rank();
            let data = table(rank..rank + 1).with_feature_names([format!("x{rank}")])?;
            if rank == 1 { change(data)? } else { data }.join_columns(worker)
        });
        assert_all_refused(results, problem);
    }
}

#[test]
fn plugins_that_need_whole_rows_and_the_other_split() {
    for (pairs, problem) in [
        ("tree_method=exact", "exact (grow_colmaker) cannot work under a column split"),
        ("updater=grow_histmaker,refresh", "refresh cannot work under a column split"),
        ("booster=gblinear", "gblinear cannot work under a column split"),
        ("dsplit=row", "got row, but the workers have joined their columns"),
        ("dsplit=both", "parameter dsplit"),
    ] {
        let work = |data: &Dataset<'static>, _| hedgerow::train(&params(pairs), data, 1);
        assert_all_refused(on_strips(2, N_COLUMNS, table, work), problem);
    }
    let rows = |rows| Table::mixed(60, 1).select(rows).dense(REGRESSION);
    let work = |data: &Dataset<'static>, _| hedgerow::train(&params("dsplit=col"), data, 1);
    assert_all_refused(on_shares(2, 60, rows, work), "the workers have joined their rows");

    let results = on_threads(2, |worker| {
        let data = table(0..2).join_columns(worker.clone())?;
        Training::new(&params(""), 1).validate_on("v", &table(0..4).join(worker)?).run(&data)
    });
    assert_all_refused(results, "join it as the training data is");
}

#[test]
fn scoring_that_would_misread_the_columns() {
    let whole = table(0..N_COLUMNS);
    let (trees, linear) = (train("", &whole, 1), train("booster=gblinear", &table(0..4), 1));
    let options = PredictOptions::new().output(Output::Contributions);
    let explained = on_strips(2, N_COLUMNS, table, |data, _| trees.predict_with(data, &options));
    assert_all_refused(explained, "all of a row's features in one place");
    assert_all_refused(on_strips(2, 4, table, |data, _| linear.predict(data)), "gblinear cannot");

    let sparse = |columns| Dataset::new(to_csr(&Table::mixed(9, 1).strip(columns).features));
    let short = on_strips(2, 8, |columns| sparse(columns).unwrap(), |data, _| trees.predict(data));
    assert_all_refused(short, "the workers have 8 columns in all; the model needs 20");
}

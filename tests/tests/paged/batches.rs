//! How batches become one table, and what can go wrong on the way.

use std::ops::Range;

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Pager, Paging, SparseMatrix};
use hedgerow_core::on_threads;

use super::{TINY, assert_same_under, batches, outcome, page};
use crate::support::{Table, assert_refused, column, params, train};

/// Rows that list only the categories and classes that they have.
fn named(rows: Range<usize>) -> Dataset<'static> {
    let kind = |row: usize| ["yew", "oak", "ash", "elm"][row / 50 + row % 2];
    let class = |row: usize| ["tall", "short", "bent"][row / 50];
    let mut names: Vec<String> = rows.clone().map(|row| kind(row).to_owned()).collect();
    names.sort();
    names.dedup();
    let code = |row| names.iter().position(|name| name == kind(row)).unwrap() as f32;
    let data = Dataset::new(column(rows.clone().map(code))).unwrap();
    let data = data.with_feature_names(["kind"]).unwrap().with_text_labels(rows.map(class));
    data.unwrap().with_categories(0, Categories::Named(names)).unwrap()
}

#[test]
fn batches_that_have_seen_other_categories_classes_and_columns_are_merged() {
    assert_same_under(TINY, "min_child_weight=0", 150, named);
    let expected = outcome("min_child_weight=0", &named(0..150)).unwrap();
    let results = on_threads(2, |worker| {
        let rows = [0..70, 70..150][worker.rank()].clone();
        outcome("min_child_weight=0", &page(TINY, batches(rows).map(named))?.join(worker)?)
    });
    assert!(results.into_iter().all(|result| result.unwrap() == expected));

    // As from LIBSVM, a batch is as wide as its own largest index.
    assert_same_under(TINY, "", 150, |rows| {
        let indices: Vec<u32> = rows.clone().map(|row| (row / 20) as u32).collect();
        let width = indices.last().map_or(0, |&last| last as usize + 1);
        let starts: Vec<usize> = (0..=rows.len()).collect();
        let matrix = SparseMatrix::new(width, starts, indices, vec![1.0; rows.len()]).unwrap();
        Dataset::new(matrix).unwrap().with_labels(rows.map(|row| row / 50)).unwrap()
    });
}

#[test]
fn batches_that_do_not_fit_together_are_refused() {
    let of_width = |width| Dataset::new(Array2::<f32>::zeros((2, width))).unwrap();
    assert_refused(page(TINY, [2, 2, 3].map(of_width)), &["batches 1 and 3", "2 or 3"]);
    let weighted = of_width(2).with_weights([1, 2]).unwrap();
    assert_refused(page(TINY, [of_width(2), weighted]), &["weights"]);
    assert_refused(page(TINY, [of_width(2).to_binned(4, 1).unwrap()]), &["before binning"]);

    let plain = |value| {
        let data = Dataset::new(column([value])).unwrap().with_feature_names(["kind"]).unwrap();
        data.with_text_labels(["tall"]).unwrap()
    };
    assert_refused(page(TINY, [plain(1.0), named(0..10)]), &["\"kind\"", "some batches"]);
    assert_eq!(page(TINY, [plain(f32::NAN), named(0..10)]).unwrap().n_rows(), 11);

    let stray = plain(1.0).with_categories(0, Categories::Named(vec!["oak".into()])).unwrap();
    let mut pager = Pager::new(Paging::new(TINY)).unwrap();
    pager.push(&named(0..10)).unwrap();
    assert_refused(pager.push(&stray), &["row 10", "\"kind\" holds 1"]);
    assert_refused(pager.finish(), &["an earlier batch failed"]);
}

#[test]
fn an_error_names_a_row_as_its_batch_does() {
    let batch = |file: &'static str, labels: [f32; 2]| {
        let data = Dataset::new(column([1.0, 2.0])).unwrap();
        data.with_row_names(move |row| format!("{file} line {}", row + 2))
            .with_labels(labels)
            .unwrap()
    };
    let data = page(TINY, [batch("a.csv", [0.0, 1.0]), batch("b.csv", [1.0, 7.0])]).unwrap();
    let result = hedgerow::train(&params("objective=binary:logistic"), &data, 1);
    assert_refused(result, &["b.csv line 3", "7"]);
}

#[test]
fn the_folder_stays_empty_and_is_named_if_it_cannot_be_written() {
    let folder = tempfile::tempdir().unwrap();
    let (path, paging) =
        (folder.path().display().to_string(), Paging::new(TINY).folder(folder.path()));
    let batch = Table::mixed(200, 1).dense("reg:squarederror");
    let (mut pager, mut late) =
        (Pager::new(paging.clone()).unwrap(), Pager::new(paging.clone()).unwrap());
    pager.push(&batch).unwrap();
    let data = pager.finish().unwrap();
    train("max_depth=2", &data, 1);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    folder.close().unwrap();
    let expected = [path.as_str(), "cannot write pages"];
    assert_refused(Pager::new(paging), &expected);
    assert_refused(late.push(&batch), &expected);
    assert_refused(hedgerow::train(&params(""), &data, 1), &expected);
}

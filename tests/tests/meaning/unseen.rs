//! A category that training never saw is scored as a typical row, whatever the codes.

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Model};
use hedgerow_core::random::RandomKey;

use super::{answers, assert_near, kinds};
use crate::support::{column, train};

const WAYS: [&str; 4] =
    ["", "max_cat_to_onehot=1", "tree_method=approx", "multi_strategy=multi_output_tree"];

/// Lists these `levels`, and has some rows of some of them, each with two equal labels.
fn shops(levels: &[&str], rows: &[(&str, usize, f32)]) -> Dataset<'static> {
    let rows =
        rows.iter().flat_map(|&(name, n_rows, label)| std::iter::repeat_n((name, label), n_rows));
    let (names, labels): (Vec<&str>, Vec<f32>) = rows.unzip();
    let code = |name| levels.iter().position(|level| level == name).unwrap();
    let labels = Array2::from_shape_fn((labels.len(), 2), |(row, _)| labels[row]);
    kinds(levels, names.iter().map(code)).with_label_columns(labels.view()).unwrap()
}

fn score(model: &Model, level: &str) -> f32 {
    answers(model, &kinds(&[level], [0])).0[0]
}

#[test]
fn it_goes_with_the_heavier_child_and_on_a_tie_with_the_lower() {
    for (n_good, expected) in [(70, 5.0), (30, -5.0), (50, -5.0)] {
        let rows = [("good", n_good, 5.0), ("bad", 100 - n_good, -5.0)];
        for levels in [["good", "bad", "idle"], ["bad", "idle", "good"], ["idle", "good", "bad"]] {
            for pairs in WAYS {
                let model = train(pairs, &shops(&levels, &rows), 40);
                assert_near(&[score(&model, "new"), score(&model, "idle")], &[expected; 2]);
            }
        }
    }
}

#[test]
fn among_many_it_is_near_the_middle_under_any_coding() {
    let names: Vec<String> = (0..60).map(|shop| format!("shop {shop}")).collect();
    let mut levels: Vec<&str> = names.iter().map(String::as_str).collect();
    let key = RandomKey::new(1);
    // Most shops are near 0, and a few near 1 or -1.
    let effect = |idx| (2.0 * key.child(0).uniform(idx) as f32 - 1.0).powi(3);
    let row = |(idx, &name)| (name, 30 + key.below(idx, 40), effect(idx));
    let rows: Vec<_> = (0..).zip(&levels).map(row).collect();
    let first = score(&train("", &shops(&levels, &rows), 30), "new");
    assert!(first.abs() < 0.2, "{first}");
    levels.reverse();
    assert_eq!(score(&train("", &shops(&levels, &rows), 30), "new"), first);
}

#[test]
fn a_bare_code_that_no_row_had_is_scored_as_missing_by_every_format() {
    let coded = |codes: Vec<f32>| {
        Dataset::new(column(codes)).unwrap().with_categories(0, Categories::Codes).unwrap()
    };
    for labels in [[0.0, 10.0, 1.0, 11.0], [10.0, 0.0, 11.0, 1.0]] {
        let data = coded([0.0, 2.0, 5.0, f32::NAN].repeat(20)).with_labels(labels.repeat(20));
        let model = train("", &data.unwrap(), 40);
        let exported = Model::from_bytes(&model.to_bytes_as("json").unwrap()).unwrap();
        for model in [model, exported] {
            assert_near(
                &answers(&model, &coded(vec![f32::NAN, 1.0, 6.0, 99.0])).0,
                &[labels[3]; 4],
            );
        }
    }
}

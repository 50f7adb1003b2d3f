//! A monotone constraint follows the order of a feature's categories, and needs them to have one.

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, LevelType, Model};
use hedgerow_core::on_threads;

use super::{answers, assert_near, continued, kinds, reloaded};
use crate::support::{assert_refused, params, train};

const GRADES: [&str; 6] = ["poor", "fair", "good", "great", "superb", "perfect"];

/// Rows with these `codes`, whose labels are their codes.
fn graded(levels: &[&str], codes: &[usize]) -> Dataset<'static> {
    let codes = codes.repeat(20);
    let names = levels.iter().map(|&level| level.to_owned()).collect();
    let data = kinds(levels, codes.clone()).with_ordered_categories(0, names).unwrap();
    data.with_labels(codes).unwrap()
}

fn of_each_grade(model: &Model) -> Vec<f32> {
    answers(model, &kinds(&GRADES, 0..GRADES.len())).0
}

#[test]
fn a_constraint_follows_the_declared_order_even_through_levels_that_no_row_has() {
    let data = graded(&GRADES, &[0, 1, 3, 4]);
    for method in ["hist", "approx"] {
        let fit = |sign| {
            of_each_grade(&train(
                &format!("tree_method={method} monotone_constraints={sign}"),
                &data,
                40,
            ))
        };
        assert_near(&fit(1), &[0.0, 1.0, 3.0, 3.0, 4.0, 4.0]);
        assert_near(&fit(-1), &[2.0; 6]);
    }
    let labels = Array2::from_shape_fn((80, 2), |(row, _)| [0.0, 3.0, 1.0, 4.0][row % 4]);
    let two = data.with_label_columns(labels.view()).unwrap();
    let model = train("multi_strategy=multi_output_tree monotone_constraints=1", &two, 40);
    let first: Vec<f32> = of_each_grade(&model).into_iter().step_by(2).collect();
    assert!(first.is_sorted() && first[0] < 0.5 && first[5] > 3.5, "{first:?}");
}

#[test]
fn numbers_and_booleans_have_an_order_and_text_and_codes_have_none() {
    let fit = |data: Dataset<'static>| {
        hedgerow::train(
            &params("monotone_constraints=1"),
            &data.with_labels([0, 1].repeat(20))?,
            40,
        )
    };
    let pairs =
        |levels: [&str; 2], of_type| kinds(&levels, [0, 1].repeat(20)).with_level_type(0, of_type);
    for (levels, of_type) in
        [(["9", "10"], LevelType::Integer), (["false", "true"], LevelType::Boolean)]
    {
        let model = fit(pairs(levels, of_type)).unwrap();
        assert_near(&answers(&model, &kinds(&levels, 0..2)).0, &[0.0, 1.0]);
    }
    let text = pairs(["high", "low"], LevelType::Text);
    let codes = text.clone().with_categories(0, Categories::Codes).unwrap();
    for data in [text, codes, pairs(["10", "9"], LevelType::Integer)] {
        assert_refused(fit(data), &["monotone_constraints", "\"kind\"", "no known order"]);
    }
}

#[test]
fn further_training_keeps_the_order_until_a_level_is_added() {
    let model = train("monotone_constraints=1", &graded(&GRADES, &[0, 1, 2, 3, 4, 5]), 1);
    let codes = [0, 1].repeat(20);
    let labels = || codes.iter().map(|code| 10 * code);
    let first_two = kinds(&GRADES[..2], codes.clone()).with_labels(labels()).unwrap();
    let exported = hedgerow::Model::from_bytes(&model.to_bytes_as("json").unwrap()).unwrap();
    for model in [reloaded(&model), exported] {
        let values = of_each_grade(&continued(&model, "", &first_two, 10).unwrap());
        assert!(values.is_sorted() && values[1] > 9.0, "{values:?}");
    }
    let more = graded(&["poor", "so-so", "fair"], &[0, 1, 2]);
    assert_refused(continued(&model, "", &more, 1), &["no known order"]);
}

#[test]
fn workers_keep_an_order_that_all_of_them_declare() {
    for (second, is_kept) in [(&GRADES[..], true), (&GRADES[..3], false), (&[], true)] {
        let schemas = on_threads(2, |worker| {
            let levels = [&GRADES[..], second][worker.rank()];
            let codes = Vec::from_iter(0..levels.len());
            Ok(graded(levels, &codes).join(worker)?.schema().clone())
        });
        assert!(schemas.into_iter().all(|schema| schema.unwrap().has_order(0) == is_kept));
    }
}

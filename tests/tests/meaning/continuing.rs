//! Training further on a batch whose levels, classes or columns are not the model's own.

use hedgerow::ndarray::array;
use hedgerow::{Categories, Dataset, Model, Pager, Paging, Training};
use hedgerow_core::on_threads;

use super::{EXACT, answers, assert_near, classes_of, continued, kinds, named, reloaded};
use crate::support::{assert_refused, column, params, train};

/// Two rows of each level, labelled with the length of its name.
fn batch(levels: &[&str]) -> Dataset<'static> {
    let codes = || (0..2 * levels.len()).map(|row| row % levels.len());
    kinds(levels, codes()).with_labels(codes().map(|code| levels[code].len())).unwrap()
}

#[test]
fn levels_keep_their_codes_and_new_ones_are_appended_in_any_form_of_data() {
    let first = train("", &batch(&["a", "bb", "ccc"]), 2);
    let data = batch(&["dddd", "CCC", "a"]);
    let model = continued(&first, EXACT, &data, 1).unwrap();
    let levels = ["a", "bb", "ccc", "dddd"];
    assert_eq!(
        model.schema().categories(0),
        Some(&Categories::Named(levels.map(String::from).into()))
    );
    assert_near(&answers(&model, &kinds(&levels, [0, 2, 3])).0, &[1.0, 3.0, 4.0]);

    let mut pager = Pager::new(Paging::new(100_000_000)).unwrap();
    pager.push(&data).unwrap();
    let bytes = |data: &Dataset<'_>| {
        let job = Training::new(&params(EXACT), 1).continue_from(first.clone());
        job.validate_on("itself", data).run(data)?.model.to_bytes()
    };
    let mut others = vec![bytes(&data.to_binned(256, 1).unwrap()), bytes(&pager.finish().unwrap())];
    others.extend(on_threads(2, |worker| bytes(&data.share(worker.rank(), 2)?.join(worker)?)));
    others.extend(on_threads(2, |worker| {
        let none = || Dataset::new(hedgerow::ndarray::Array2::<f32>::zeros((0, 0)));
        let own = if worker.rank() == 1 { data.clone() } else { none()? };
        bytes(&own.join_columns(worker)?)
    }));
    for (idx, other) in others.into_iter().enumerate() {
        assert!(other.unwrap() == model.to_bytes().unwrap(), "form {idx}");
    }
}

#[test]
fn a_batch_may_lack_classes_and_may_not_add_one() {
    let trees = |names: &[&str]| {
        let lengths = column(names.iter().map(|name| name.len() as f32));
        Dataset::new(lengths).unwrap().with_text_labels(names).unwrap()
    };
    for names in [&["ash", "beech"][..], &["ash", "beech", "willow"]] {
        let first = train("min_child_weight=0", &trees(names), 10);
        let model = continued(&first, "min_child_weight=0", &trees(&names[1..]), 1).unwrap();
        assert_eq!(classes_of(&model, &trees(names)), names);
        assert_refused(continued(&first, "", &trees(&["ash", "yew"]), 1), &["row 1", "\"yew\""]);
    }
}

#[test]
fn columns_may_come_in_another_order_and_may_not_be_new() {
    let table = |features, names| named(features, names).with_labels([1, 2]).unwrap();
    let own = table(array![[1.0, 5.0], [2.0, 5.0]], &["a", "b"]);
    let swapped = table(array![[5.0, 1.0], [5.0, 2.0]], &["b", "a"]);
    let first = train("min_child_weight=0", &own, 1);
    let model = continued(&first, "min_child_weight=0", &swapped, 1).unwrap();
    assert!(model.to_bytes().unwrap() == train("min_child_weight=0", &own, 2).to_bytes().unwrap());
    let wider = table(array![[1.0, 5.0, 0.0], [2.0, 5.0, 0.0]], &["a", "b", "c"]);
    assert_refused(continued(&first, "", &wider, 1), &["no column \"c\""]);
}

#[test]
fn constraints_hold_until_they_are_lifted() {
    let data = Dataset::new(column((0..50).map(|row| row as f32))).unwrap();
    let data = data.with_labels(0..50).unwrap();
    let rises = |model: &Model| {
        let values = answers(model, &data).0;
        values[49] > values[0]
    };
    let first = reloaded(&train("monotone_constraints=(-1)", &data, 2));
    let second = continued(&first, "", &data, 2).unwrap();
    assert!(!rises(&second) && !rises(&continued(&second, "", &data, 2).unwrap()));
    let scheduled = Training::new(&params(""), 2).continue_from(first.clone());
    assert!(!rises(&scheduled.schedule(|_| params("eta=0.5")).run(&data).unwrap().model));
    let lifted = continued(&first, "monotone_constraints=()", &data, 2).unwrap();
    assert!(rises(&lifted) && lifted.constraints().is_empty());
}

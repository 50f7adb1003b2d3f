//! Memory follows the values that sparse rows store, however high their indices run.

use hedgerow::limits::MAX_FEATURES;
use hedgerow::ndarray::Array2;
use hedgerow::plugin::AlignedFeatures;
use hedgerow::{Dataset, Folds, Importance, Model, Output, PredictOptions, SparseMatrix, Training};
use hedgerow_core::on_threads;

use crate::support::{assert_refused, params, predict, train};

const LINEAR: &str = "booster=gblinear objective=multi:softprob num_class=3";
const HIGHEST: u32 = MAX_FEATURES as u32 - 1;

/// Rows that each store the `value` in one of three `features`, which is their class.
fn rows(n_features: usize, features: [u32; 3], classes: &[usize], value: f32) -> Dataset<'static> {
    let indices: Vec<u32> = classes.iter().map(|&class| features[class]).collect();
    let (starts, values) = (Vec::from_iter(0..=classes.len()), vec![value; classes.len()]);
    let matrix = SparseMatrix::new(n_features, starts, indices, values).unwrap();
    Dataset::new(matrix).unwrap().with_labels(classes.iter().copied()).unwrap()
}

fn widest(classes: &[usize]) -> Dataset<'static> {
    rows(MAX_FEATURES, [1, 70, HIGHEST], classes, 1.0)
}

fn narrowest(classes: &[usize]) -> Dataset<'static> {
    rows(3, [0, 1, 2], classes, 1.0)
}

fn bytes(model: &Model) -> Vec<u8> {
    model.to_bytes().unwrap()
}

#[test]
fn a_linear_model_is_that_of_the_stored_features_alone() {
    let classes = [0, 1, 2, 2].repeat(5);
    let (wide, narrow) = (widest(&classes), narrowest(&classes));
    for selector in ["cyclic", "greedy"] {
        let pairs = format!("{LINEAR} feature_selector={selector}");
        let saved = bytes(&train(&pairs, &wide, 4));
        assert!(saved.len() < 1000, "{} bytes", saved.len());
        let (model, twin) = (Model::from_bytes(&saved).unwrap(), train(&pairs, &narrow, 4));
        let expected = twin.predict(&narrow).unwrap();
        assert_eq!(model.predict(&wide).unwrap(), expected);

        let predictor = model.row_predictor(&PredictOptions::new()).unwrap();
        let mut buffer = vec![0.0; predictor.buffer_len()];
        let one = predictor.predict_sparse(&[5, HIGHEST], &[9.0, 1.0], &mut buffer).unwrap();
        assert_eq!(one, expected.row(2).to_vec());

        let [own, twins] = [model, twin].map(|model| model.importance(Importance::Weight).unwrap());
        assert!(own.keys().eq(&[1, 70, HIGHEST as usize]) && own.values().eq(twins.values()));
    }
    let infinite = rows(MAX_FEATURES, [1, 70, HIGHEST], &[1], f32::INFINITY);
    assert_refused(hedgerow::train(&params(LINEAR), &infinite, 1), &["column 70 ", "infinite"]);
}

#[test]
fn workers_and_further_training_add_their_own_features() {
    let classes = [0, 0, 1, 2];
    let expected = bytes(&train(LINEAR, &widest(&classes), 3));
    let models = on_threads(2, |worker| {
        let own = widest(&classes[2 * worker.rank()..][..2]).join(worker)?;
        hedgerow::train(&params(LINEAR), &own, 3)
    });
    assert!(models.into_iter().all(|model| bytes(&model.unwrap()) == expected));

    let in_two_steps = |data: fn(&[usize]) -> Dataset<'static>| {
        let first = train(LINEAR, &data(&[0, 2]), 2);
        let second = Training::new(&params(LINEAR), 2).continue_from(first).run(&data(&[1, 2]));
        second.unwrap().model.predict(&data(&classes)).unwrap()
    };
    assert_eq!(in_two_steps(widest), in_two_steps(narrowest));
}

#[test]
fn the_mean_of_folds_that_saw_different_features_has_them_all() {
    let classes = [0, 0, 0, 1, 2, 2];
    let mean = |data: Dataset<'static>| {
        let folds = Training::new(&params(LINEAR), 2).cross_validate(&data, Folds::new(3));
        folds.unwrap().ensemble().unwrap().predict(&data).unwrap()
    };
    assert_eq!(mean(widest(&classes)), mean(narrowest(&classes)));
}

#[test]
fn dense_rows_contributions_and_exports_see_every_feature() {
    let sparse = rows(2000, [1, 70, 1999], &[0, 1, 2], 1.0);
    let values =
        Array2::from_shape_fn((3, 2000), |(row, idx)| f32::from(idx == [1, 70, 1999][row]));
    let dense = Dataset::new(values).unwrap().with_labels(0..3).unwrap();
    let model = train("booster=gblinear", &dense, 4);
    let weights = |model: &Model| model.importance(Importance::Weight).unwrap();
    assert_eq!(weights(&model), weights(&train("booster=gblinear", &sparse, 4)));

    let exported = Model::from_bytes(&model.to_bytes_as("ubj").unwrap()).unwrap();
    assert_eq!([weights(&model).len(), weights(&exported).len()], [3, 2000]);
    for output in [Output::Margin, Output::Contributions] {
        assert_eq!(predict(&model, &sparse, output), predict(&exported, &dense, output));
    }
}

#[test]
fn only_the_stored_features_are_read_or_copied() {
    let data = widest(&[2, 0]);
    let stored = |data| AlignedFeatures::as_is(data).stored_features(MAX_FEATURES).unwrap();
    let marked = data.clone().with_missing([1]).unwrap();
    assert_eq!([stored(&data), stored(&marked)], [[1, HIGHEST]; 2]);
}

//! LightGBM's models predict as they did there. `tests/peers/record_lightgbm.py` made the files.

use hedgerow::formats::{Purpose, TableReader};
use hedgerow::ndarray::{Array2, s};
use hedgerow::{
    Categories, Dataset, LevelType, Model, Output, PredictOptions, SparseMatrix, Training,
};

use super::{assert_close, bytes_of, fixture, load, numbers, replaced, score};
use crate::support::{assert_refused, params};

#[track_caller]
fn assert_predicts_as(model: &Model, name: &str) {
    let data = Dataset::new(numbers("lightgbm/input.csv")).unwrap();
    let expected = numbers(&format!("lightgbm/{name}.pred.csv"));
    assert_close(&score(model, &data, Output::Value), &expected, name);
}

#[test]
fn every_file_predicts_as_lightgbm_did_and_survives_saving() {
    for (name, objective) in [
        ("binary", "binary:logistic"),
        ("categorical", "reg:squarederror"),
        ("cross-entropy", "reg:logistic"),
        ("dart", "reg:squarederror"),
        ("forest", "binary:logistic"),
        ("frame", "reg:squarederror"),
        ("multiclass", "multi:softprob"),
        ("no-missing", "reg:squarederror"),
        ("one-against-all", "binary:logistic"),
        ("quantile", "reg:quantileerror"),
        ("ranking", "rank:ndcg"),
        ("regression", "reg:squarederror"),
        ("stump", "reg:squarederror"),
        ("tweedie", "reg:tweedie"),
        ("zero-as-missing", "reg:squarederror"),
    ] {
        let model = load(&format!("lightgbm/{name}.txt"));
        assert_eq!(model.objective().name(), objective);
        assert_predicts_as(&model, name);
        for format in ["hedgerow", "json"] {
            let saved = model.to_bytes_as(format).unwrap();
            assert_predicts_as(&Model::from_bytes(&saved).unwrap(), name);
        }
    }
}

/// Each value that is not zero, missing values too.
fn without_zeros(values: &Array2<f32>) -> SparseMatrix<'static> {
    SparseMatrix::from_dense(values.view(), |_, value| value != 0.0).unwrap()
}

#[test]
fn what_a_sparse_row_leaves_out_is_zero() {
    let input = numbers("lightgbm/input.csv");
    let values = Array2::from_shape_fn((20_000, input.ncols()), |(row, idx)| {
        if (row / 3 + idx) % 3 == 0 { 0.0 } else { input[[row % input.nrows(), idx]] }
    });
    for name in ["regression", "categorical", "zero-as-missing"] {
        let imported = load(&format!("lightgbm/{name}.txt"));
        for format in ["hedgerow", "json"] {
            let model = Model::from_bytes(&imported.to_bytes_as(format).unwrap()).unwrap();
            // Few rows, some and many are each scored in another way.
            for (n_rows, output) in [
                (5, Output::Margin),
                (50, Output::Margin),
                (50, Output::Contributions),
                (20_000, Output::Margin),
            ] {
                let values = values.slice(s![..n_rows, ..]).to_owned();
                let [sparse, dense] = [Dataset::new(without_zeros(&values)), Dataset::new(&values)];
                let scores = [sparse, dense].map(|data| score(&model, &data.unwrap(), output));
                assert!(scores[0] == scores[1], "{name}, {n_rows} rows");
            }
            let (predictor, mut buffers) =
                (model.row_predictor(&PredictOptions::new()).unwrap(), ([0.0], [0.0]));
            let of_zeros = predictor.predict(&vec![0.0; input.ncols()], &mut buffers.0).unwrap();
            assert_eq!(predictor.predict_sparse(&[], &[], &mut buffers.1).unwrap(), of_zeros);
        }
    }
    let data = Dataset::new(without_zeros(&input)).unwrap().with_labels(vec![0; input.nrows()]);
    let job = Training::new(&params(""), 1).continue_from(load("lightgbm/regression.txt"));
    assert_refused(job.run(&data.unwrap()), &["zero", "dense"]);
}

#[test]
fn a_frames_names_and_categories_are_kept_and_made_up_names_are_not() {
    let model = load("lightgbm/frame.txt");
    assert_eq!(model.schema().feature_names().unwrap(), ["a", "b", "c", "d", "soil", "plot"]);
    let soils = ["clay", "loam", "sand", "tourbe séchée"].map(String::from).to_vec();
    assert_eq!(model.schema().categories(4), Some(&Categories::Named(soils)));
    let plots = (100..140).map(|plot: u32| plot.to_string()).collect();
    assert_eq!(model.schema().categories(5), Some(&Categories::Named(plots)));

    let model = load("lightgbm/categorical.txt");
    assert_eq!(model.schema().feature_names(), None);
    assert_eq!(model.schema().categories(5), Some(&Categories::Codes));
}

#[test]
fn ordered_and_typed_categories_are_found_and_a_space_matches_its_underscore() {
    let model = load("lightgbm/typed.txt");
    let levels = |idx| match model.schema().categories(idx) {
        Some(Categories::Named(names)) => Some((names.join(" "), model.schema().level_type(idx))),
        _ => None,
    };
    let expected = [
        ("lo mid hi", LevelType::Text),
        ("false true", LevelType::Boolean),
        ("5 3 2 1", LevelType::Integer),
        ("0.5 1 2.5", LevelType::Float),
    ];
    assert_eq!([0, 1].map(levels), [None, None]);
    assert_eq!([2, 3, 4, 5].map(levels), expected.map(|(names, own)| Some((names.into(), own))));
    for format in ["hedgerow", "json", "ubj"] {
        let read = Model::from_bytes(&model.to_bytes_as(format).unwrap()).unwrap();
        assert_eq!(read.schema(), model.schema(), "{format}");
        let table = [fixture("lightgbm/typed.csv")];
        let data = TableReader::new().read_for(Purpose::Prediction, read.schema(), &table).unwrap();
        let expected = numbers("lightgbm/typed.pred.csv");
        assert_close(&score(&read, &data, Output::Value), &expected, format);
    }
}

#[test]
fn an_ordered_column_that_cannot_be_told_from_its_neighbour_still_reads_its_words() {
    let bytes = replaced(&bytes_of("lightgbm/typed.txt"), "[0:1] [0:2]", "[0:2] [0:2]");
    let model = Model::from_bytes(&bytes).unwrap();
    assert_eq!([1, 2].map(|idx| model.schema().categories(idx)), [None, None]);
    let model = Model::from_bytes(&model.to_bytes_as("json").unwrap()).unwrap();
    let table = [fixture("lightgbm/typed.csv")];
    let data = TableReader::new().read_for(Purpose::Prediction, model.schema(), &table).unwrap();
    assert_close(
        &score(&model, &data, Output::Value),
        &numbers("lightgbm/typed.pred.csv"),
        "words",
    );
    let bytes = replaced(&bytes, r#"["lo", "mid", "hi"]"#, "[1, 2, 3]");
    assert_refused(Model::from_bytes(&bytes), &["\"is_wild\" and \"size\" alike"]);
}

#[test]
fn windows_line_endings_change_nothing() {
    let text = String::from_utf8(bytes_of("lightgbm/frame.txt")).unwrap().replace('\n', "\r\n");
    let model = Model::from_bytes(text.as_bytes()).unwrap();
    assert!(model.to_bytes().unwrap() == load("lightgbm/frame.txt").to_bytes().unwrap());
}

#[test]
fn what_cannot_be_represented_is_named() {
    let bytes = bytes_of("lightgbm/frame.txt");
    for (old, new, named) in [
        ("is_linear=0", "is_linear=1", "linear_tree"),
        ("objective=regression", "objective=regression sqrt", "reg_sqrt"),
        ("objective=regression", "objective=cross_entropy_lambda", "cross_entropy_lambda"),
        ("pandas_categorical:[", "pandas_categorical:[[1], ", "pandas_categorical"),
    ] {
        assert_refused(Model::from_bytes(&replaced(&bytes, old, new)), &["LightGBM", named]);
    }
}

#[test]
fn zeros_as_missing_values_cannot_double_a_tree_without_end() {
    const N_SPLITS: i32 = 80;
    let list = |item: &dyn Fn(i32) -> i32, len| {
        (0..len).map(|idx| item(idx).to_string()).collect::<Vec<_>>().join(" ")
    };
    let [zeros, ones, fours] = [0, 1, 4].map(|value| list(&|_| value, N_SPLITS));
    let lefts = list(&|idx| if idx + 1 < N_SPLITS { idx + 1 } else { !N_SPLITS }, N_SPLITS);
    let text = format!(
        "tree\nnum_tree_per_iteration=1\nmax_feature_idx=0\nfeature_names=x\n\nTree=0\n\
         num_leaves={}\nsplit_feature={zeros}\nthreshold={ones}\ndecision_type={fours}\n\
         left_child={lefts}\nright_child={}\nleaf_value={ones} 1\n\nend of trees\n",
        N_SPLITS + 1,
        list(&|idx| !idx, N_SPLITS)
    );
    assert_refused(Model::from_bytes(text.as_bytes()), &["zero_as_missing", "NaN"]);
}

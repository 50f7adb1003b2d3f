//! A file that is cut short, changed or no model at all gets an error that says so, at once.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hedgerow::{Dataset, Model, PredictOptions, Warnings, threads};
use hedgerow_core::random::RandomKey;

use super::xgboost_files::earliest_trees;
use super::{bytes_of, numbers, replaced};
use crate::support::assert_refused;

/// A file for each parser, and for each part of one that the others would not reach.
const SAMPLES: [&str; 13] = [
    "xgboost/0.47/pbuffer.binf",
    "xgboost/0.47/gblinear.bs64",
    "xgboost/0.90/dart.bin",
    "xgboost/1.0.2/binary.snapshot",
    "xgboost/2.1.4/poisson.binf",
    "xgboost/1.0.2/pruned.json",
    "xgboost/3.2.0/category-encoder.json",
    "xgboost/2.1.4/vector-leaf.json",
    "xgboost/3.4.1/category-encoder.ubj",
    "xgboost/3.4.1/vector-leaf.ubj",
    "xgboost/3.4.1/gblinear.ubj",
    "lightgbm/frame.txt",
    "lightgbm/zero-as-missing.txt",
];

/// `bytes` after one of the kinds of damage that get furthest into a parser.
fn mutate(bytes: &mut Vec<u8>, draws: RandomKey) {
    const TELLING: [&[u8]; 10] =
        [b"\0", b"\x01", b"\x7f", b"\xff\xff\xff\xff", b"0", b"1", b"9", b"-", b"]", b"L"];
    let at = draws.below(0, bytes.len());
    let digit_at = bytes[at..].iter().position(u8::is_ascii_digit).map_or(at, |skip| at + skip);
    let telling = TELLING[draws.below(1, TELLING.len())];
    match draws.below(2, 6) {
        0 => bytes[at] = draws.bits(3) as u8,
        1 => bytes[at..].iter_mut().zip(telling).for_each(|(byte, new)| *byte = *new),
        2 => drop(bytes.drain(at..bytes.len().min(at + 1 + draws.below(3, 8)))),
        3 => drop(bytes.splice(digit_at..digit_at, *b"9999999999")),
        _ => bytes[digit_at] = b'0' + draws.below(3, 10) as u8,
    }
}

#[test]
fn seeded_damage_never_panics_and_what_loads_can_be_used() {
    const N_TRIALS: u64 = 400;
    const FORMATS: [&str; 5] = ["hedgerow", "json", "ubj", "bin", "onnx"];
    let data = Dataset::new(numbers("xgboost/input-categorical.csv")).unwrap();
    let options = PredictOptions::new().warnings(Warnings::silent());
    let samples = SAMPLES.map(|path| (path, bytes_of(path)));
    for (name, original) in samples.into_iter().chain([("before 0.3", earliest_trees())]) {
        let loads = |&trial: &u64| {
            let mut bytes = original.clone();
            (0..=trial % 2).for_each(|idx| mutate(&mut bytes, RandomKey::new(trial).child(idx)));
            let exercise = || {
                let Ok(model) = Model::from_bytes(&bytes) else { return false };
                if model.predict_with(&data, &options).is_ok() {
                    let format = FORMATS[trial as usize % FORMATS.len()];
                    let saved = model.to_bytes_as(format).ok().filter(|_| format != "onnx");
                    saved.iter().for_each(|saved| drop(Model::from_bytes(saved).unwrap()));
                }
                true
            };
            catch_unwind(AssertUnwindSafe(exercise)).unwrap_or_else(|_| panic!("{name}, {trial}"))
        };
        let n_loaded = threads::install(1, || Ok((0..N_TRIALS).filter(loads).count())).unwrap();
        assert!((20..380).contains(&n_loaded), "{name}: {n_loaded} loaded; too one-sided to tell");
    }
}

#[test]
fn a_cut_file_is_refused_as_such_unless_it_lost_nothing_that_is_used() {
    /// With fewer bytes, it may not be known for a model at all.
    const SIGNATURE_LEN: usize = 200;
    for path in SAMPLES {
        let bytes = bytes_of(path);
        let whole = Model::from_bytes(&bytes).unwrap().to_bytes().unwrap();
        for len in (1..bytes.len()).step_by(29) {
            match Model::from_bytes(&bytes[..len]) {
                Ok(model) => assert!(model.to_bytes().unwrap() == whole, "{path} at {len}"),
                Err(error) => assert!(
                    len < SIGNATURE_LEN || error.to_string().contains("cut short"),
                    "{path} at {len}: {error}"
                ),
            }
        }
    }
}

#[track_caller]
fn assert_edits_refused(path: &str, edits: &[(&str, &str, &str)]) {
    let bytes = bytes_of(path);
    for (old, new, part) in edits {
        assert_refused(Model::from_bytes(&replaced(&bytes, old, new)), &[part]);
    }
}

#[test]
fn a_wrong_count_or_child_in_json_is_named() {
    let deep = format!("{{\"x\":{}", "[".repeat(100_000));
    let param = r#""num_class":"0","num_feature":"6""#;
    assert_edits_refused(
        "xgboost/3.4.1/categorical.json",
        &[
            (param, r#""num_class":"0","num_feature":"4000000000""#, "features are too many"),
            (param, r#""num_class":"4000000000","num_feature":"6""#, "outputs are too many"),
            (param, r#""num_class":"0","num_feature":"3""#, "there are 3"),
            (r#""num_trees":"3""#, r#""num_trees":"2000000000""#, "num_trees"),
            (r#""num_nodes":"15""#, r#""num_nodes":"2000000000""#, "15 left_children"),
            (r#""size_leaf_vector":"1""#, r#""size_leaf_vector":"60000""#, "leaves of 60000"),
            (r#""size_leaf_vector":"1""#, r#""size_leaf_vector":"4000000000""#, "too many"),
            (r#""left_children":[1,3,"#, r#""left_children":[1,0,"#, "cycle"),
            (r#""left_children":[1,3,"#, r#""left_children":[1,5,"#, "shared child at node 5"),
            (r#""left_children":[1,3,"#, r#""left_children":[1,99,"#, "the child 99"),
            (r#""left_children":[1,3,"#, r#""left_children":[1,-7,"#, "the child -7"),
            (r#""categories_sizes":[3,"#, r#""categories_sizes":[4000000000,"#, "categories_sizes"),
            (r#""categories":[1,"#, r#""categories":[4000000000,"#, "categories"),
            (r#""tree_info":[0,"#, r#""tree_info":[1,"#, "an output that the model lacks"),
            ("[0,1,2,3]", "[0,2,1,3]", "iteration_indptr"),
            ("reg:squarederror", "reg:unheard_of", "reg:unheard_of"),
            ("{", &deep, "deeper than 64"),
        ],
    );
    assert_edits_refused(
        "xgboost/3.4.1/gblinear.json",
        &[(r#""num_feature":"6""#, r#""num_feature":"60000000""#, "weights for 60000000")],
    );
}

#[test]
fn a_wrong_length_or_depth_in_ubjson_is_named() {
    let deep = format!("{{i\x01x{}", "[".repeat(100_000));
    assert_edits_refused(
        "xgboost/3.4.1/binary.ubj",
        &[("[$d#L\0", "[$d#L\x7f", "bytes are left"), ("{", &deep, "deeper than 64")],
    );
}

#[test]
fn a_wrong_count_or_child_in_the_old_binary_is_named() {
    const GBTREE_AT: usize = 168;
    const TREE_AT: usize = GBTREE_AT + 160;
    const ROOT_AT: usize = TREE_AT + 148;
    const HUGE: u32 = i32::MAX as u32;
    for (at, value, part) in [
        (4, HUGE, "features are too many"),
        (8, HUGE, "outputs are too many"),
        (GBTREE_AT, HUGE, "cut short"),
        (TREE_AT, 2, "2 roots"),
        (TREE_AT + 4, HUGE, "cut short"),
        (ROOT_AT + 4, 0, "cycle"),
        (ROOT_AT + 4, 2, "shared child"),
        (ROOT_AT + 4, HUGE, "the child 2147483647"),
    ] {
        let mut bytes = bytes_of("xgboost/0.47/regression.bin");
        bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
        assert_refused(Model::from_bytes(&bytes), &["XGBoost binary", part]);
    }
}

#[test]
fn a_wrong_count_or_child_in_lightgbms_text_is_named() {
    assert_edits_refused(
        "lightgbm/categorical.txt",
        &[
            ("max_feature_idx=5", "max_feature_idx=4000000000", "features are too many"),
            ("per_iteration=1", "per_iteration=4000000000", "outputs are too many"),
            ("per_iteration=1", "per_iteration=0", "rounds of 0"),
            ("num_leaves=7", "num_leaves=4000000000", "leaf_value has 7 items"),
            ("\nleft_child=", "\nleft_child=0 0 0 0 0 0\nwas=", "cycle"),
            ("\nleft_child=", "\nleft_child=99 0 0 0 0 0\nwas=", "the child 99"),
            ("\ncat_boundaries=", "\ncat_boundaries=0 4000000000\nwas=", "no categories"),
        ],
    );
}

#[test]
fn a_file_that_is_no_model_gets_advice() {
    for (bytes, advice) in [
        (&b"\x80\x04\x95\x10\0\0\0\0\0\0\0\x8c\x0cxgboost.core"[..], "pickle"),
        (b"ccopy_reg\n_reconstructor\n", "pickle"),
        (b"\x78\x5e\xed\x9d", "joblib"),
        (b"\x1f\x8b\x08\0", "saveRDS"),
        (b"booster[0]:\n0:[f0<1]", "dump"),
        (b"{\n  \"name\": \"tree\",", "dump"),
        (b"{\"learner\":{\"generic_param\":{}}}", "gradient_booster"),
        (b"{\"name\":\"hedgerow\"}", "no key \"learner\""),
        (b"a,b\n1,2\n", "nor one saved by LightGBM or XGBoost"),
    ] {
        assert_refused(Model::from_bytes(bytes), &[advice]);
    }
    let onnx = super::load("xgboost/3.4.1/binary.json").to_bytes_as("onnx").unwrap();
    assert_refused(Model::from_bytes(&onnx), &["ONNX"]);
}

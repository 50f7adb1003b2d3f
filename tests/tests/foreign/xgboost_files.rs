//! Every file that an XGBoost release wrote predicts as it did there.

use hedgerow::ndarray::Array2;
use hedgerow::{Categories, Dataset, Model, Output};

use super::{assert_close, bytes_of, load, numbers, replaced, score};
use crate::support::assert_refused;

/// Where the parts of `0.47/regression.bin` begin.
const NAMES_AT: usize = 136;
const GBTREE_AT: usize = NAMES_AT + 8 + "reg:linear".len() + 8 + "gbtree".len();
const TREES_AT: usize = GBTREE_AT + 160;

/// Checks a model against what XGBoost predicted for the files called `name`.
#[track_caller]
fn assert_predicts_as(model: &Model, name: &str, input: &str) {
    let data = Dataset::new(numbers(&format!("xgboost/{input}"))).unwrap();
    for (output, kind) in [(Output::Value, "pred"), (Output::Margin, "margin")] {
        let path = format!("xgboost/{name}.{kind}.csv");
        assert_close(&score(model, &data, output), &numbers(&path), &path);
    }
}

/// Each file, its input, and the name of its expected predictions.
pub(super) fn manifest() -> Vec<[String; 3]> {
    let text = String::from_utf8(bytes_of("xgboost/manifest.csv")).unwrap();
    let entry = |line: &str| {
        let cells: Vec<&str> = line.split(',').collect();
        [&format!("xgboost/{}", cells[0]), cells[1], cells[2].trim_end_matches(".pred.csv")]
            .map(str::to_owned)
    };
    text.lines().skip(1).map(entry).collect()
}

#[test]
fn every_file_predicts_as_its_release_did_and_survives_our_own_format() {
    let manifest = manifest();
    assert_eq!(manifest.len(), 204);
    for [path, input, name] in manifest {
        let model = load(&path);
        assert_predicts_as(&model, &name, &input);
        assert_predicts_as(&Model::from_bytes(&model.to_bytes().unwrap()).unwrap(), &name, &input);
    }
}

#[test]
fn the_longer_header_of_0_3_is_read() {
    let mut bytes = bytes_of("xgboost/0.47/regression.bin");
    bytes.splice(NAMES_AT..NAMES_AT, [0; 4]);
    assert_predicts_as(&Model::from_bytes(&bytes).unwrap(), "0.47/regression", "input.csv");
}

#[test]
fn the_unpadded_header_of_a_32_bit_build_is_read() {
    let multiclass_gbtree_at = 4 + NAMES_AT + 8 + "multi:softprob".len() + 8 + "gbtree".len();
    for (name, extension, at) in
        [("0.47/regression", "bin", GBTREE_AT), ("0.47/pbuffer", "binf", multiclass_gbtree_at)]
    {
        let mut bytes = bytes_of(&format!("xgboost/{name}.{extension}"));
        bytes.drain(at + 156..at + 160);
        bytes.drain(at + 12..at + 16);
        assert_predicts_as(&Model::from_bytes(&bytes).unwrap(), name, "input.csv");
    }
}

/// These 32-bit fields, and then zeros up to `len` bytes.
fn record(fields: &[u32], len: usize) -> Vec<u8> {
    let mut bytes: Vec<u8> = fields.iter().flat_map(|field| field.to_le_bytes()).collect();
    bytes.resize(len, 0);
    bytes
}

/// The trees of `0.47/regression.bin` in the layout from before 0.3, with a buffer of 5 rows.
pub(super) fn earliest_trees() -> Vec<u8> {
    let later = bytes_of("xgboost/0.47/regression.bin");
    let field = |at: usize| u32::from_le_bytes(later[at..at + 4].try_into().unwrap());
    let (header, footer) =
        (record(&[field(GBTREE_AT), 0, 1, 6, 5], 152), record(&[field(0), 0, 6], 76));
    [&header, &later[TREES_AT..], &[7; 40], &footer].concat()
}

#[test]
fn trees_from_before_0_3_are_read() {
    let bytes = earliest_trees();
    assert_predicts_as(&Model::from_bytes(&bytes).unwrap(), "0.47/regression", "input.csv");
    let named = [&bytes, &record(&[13], 8), b"rank:pairwise".as_slice()].concat();
    assert_eq!(Model::from_bytes(&named).unwrap().objective().name(), "rank:pairwise");
}

#[test]
fn linear_boosters_from_before_0_3_are_summed() {
    let booster = |weights: [f32; 3]| [record(&[2], 132), record(&weights.map(f32::to_bits), 12)];
    let parts = [
        [record(&[2, 1, 1, 2], 152), Vec::new()],
        booster([1.0, 2.0, 0.5]),
        booster([0.25, -1.0, 0.5]),
        [record(&[0, 0], 8), record(&[3f32.to_bits(), 3, 2], 76)],
    ];
    let model = Model::from_bytes(&parts.concat().concat()).unwrap();
    let data = Dataset::new(Array2::from_elem((1, 2), 4f32)).unwrap();
    assert_eq!(model.objective().name(), "binary:logitraw");
    assert_eq!(model.predict(&data).unwrap()[[0, 0]], 3.0 + 1.0 + 4.0 * 1.25 + 4.0 * 1.0);
}

#[test]
fn a_file_with_no_magic_may_begin_like_any_other_kind() {
    for start in [b"{\"", b"{L", b"\x80\x04", b"\x1f\x8b"] {
        let mut bytes = bytes_of("xgboost/0.47/regression.bin");
        bytes[..2].copy_from_slice(start);
        assert_eq!(Model::from_bytes(&bytes).unwrap().objective().name(), "reg:squarederror");
    }
}

#[test]
fn names_attributes_and_settings_come_too() {
    for path in ["0.90/poisson.bin", "1.0.2/poisson.bin", "1.3.3/poisson.json", "3.4.1/poisson.ubj"]
    {
        let model = load(&format!("xgboost/{path}"));
        let attributes: Vec<_> = model.attributes().keys().collect();
        assert_eq!(attributes, ["best_iteration", "note"], "{path}");
        assert_eq!(model.attributes()["note"], "a \"quoted\" value");
        assert_eq!(model.objective().param_defaults().get("max_delta_step"), Some("0.6"), "{path}");
    }
    let [json, ubjson] =
        ["json", "ubj"].map(|kind| load(&format!("xgboost/3.4.1/regression.{kind}")));
    assert!(!json.schema().feature_names().unwrap().concat().is_ascii());
    assert_eq!(json.schema(), ubjson.schema());
}

#[test]
fn a_forest_stays_one_round() {
    let rounds = |path| load(path).n_rounds();
    let (forest, n_rounds) =
        (load("xgboost/3.4.1/forest.json"), rounds("xgboost/3.4.1/forest.json"));
    assert!(forest.booster().trees().len() > n_rounds);
    assert_eq!(rounds("xgboost/1.7.6/forest.binf"), n_rounds);
    assert_eq!(rounds("xgboost/1.7.6/forest.json"), n_rounds);
    assert_eq!(
        3 * rounds("xgboost/0.47/multiclass.bin"),
        load("xgboost/0.47/multiclass.bin").booster().trees().len()
    );
}

#[test]
fn the_encoder_translates_categories_by_name() {
    let model = load("xgboost/3.4.1/category-encoder.ubj");
    let named = |names: &[&str]| Categories::Named(names.iter().map(|&name| name.into()).collect());
    assert_eq!(model.schema().categories(2), Some(&named(&["oak", "ash", "yew"])));
    assert!(
        matches!(model.schema().categories(3), Some(Categories::Named(names)) if names[0] == "110")
    );

    let mut rows = numbers("xgboost/input-categorical.csv");
    rows.column_mut(2).mapv_inplace(|code| 2.0 - code);
    let data =
        Dataset::new(rows).unwrap().with_categories(2, named(&["yew", "ash", "oak"])).unwrap();
    let expected = numbers("xgboost/3.4.1/category-encoder.pred.csv");
    assert_close(&score(&model, &data, Output::Value), &expected, "reordered categories");
}

#[test]
fn quantiles_from_before_3_4_may_come_in_any_order() {
    let bytes = bytes_of("xgboost/2.1.4/quantile.json");
    let model = Model::from_bytes(&replaced(&bytes, "[4.5E-1,5E-1,5.5E-1]", "[9E-1,5E-1,1E-1]"));
    assert_predicts_as(&model.unwrap(), "2.1.4/quantile", "input.csv");
}

#[test]
fn names_that_3_2_cut_inside_a_letter_leave_the_codes() {
    let cut = |release| {
        let bytes = bytes_of(&format!("xgboost/{release}/category-encoder.json"));
        Model::from_bytes(&replaced(&bytes, "[111,97,107,", "[111,97,-61,"))
    };
    let model = cut("3.2.0").unwrap();
    assert_eq!(model.schema().categories(2), Some(&Categories::Codes));
    assert_predicts_as(&model, "3.2.0/category-encoder", "input-categorical.csv");
    assert_refused(cut("3.4.1"), &["feature 2", "not text"]);
}

#[test]
fn a_tree_limit_gives_the_best_round_and_the_size_of_an_old_forest() {
    let with = |name: &str, attributes: &str| {
        let bytes = bytes_of(&format!("xgboost/{name}.json"));
        let bytes =
            replaced(&bytes, r#""attributes":{"#, format!(r#""attributes":{{{attributes}"#));
        Model::from_bytes(&bytes).unwrap()
    };
    let n_trees_used = |model: &Model| {
        model.default_rounds().len() * model.booster().trees().len() / model.n_rounds()
    };
    let limit = r#""best_ntree_limit":"1""#;
    assert_eq!(n_trees_used(&with("1.3.3/regression", limit)), 1);
    assert_eq!(n_trees_used(&with("1.3.3/multiclass", limit)), 3);
    // The file does not say that a round has three trees.
    let forest = with("1.3.3/regression", r#""best_iteration":"0","best_ntree_limit":"3""#);
    assert_eq!((n_trees_used(&forest), forest.n_rounds()), (3, 1));
    // XGBoost 1.3.2 multiplied the limit by the number of classes.
    let inflated = with("1.3.3/multiclass", r#""best_iteration":"0","best_ntree_limit":"3""#);
    assert_eq!(n_trees_used(&inflated), 3);

    let mut changed = with("1.3.3/regression", limit);
    changed.forget_best();
    assert_eq!(
        Model::from_bytes(&changed.to_bytes_as("json").unwrap()).unwrap().best_round(),
        None
    );
}

//! Saved models: they come back whole, and no damage to one leads to a panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use hedgerow::ndarray::{Array2, array};
use hedgerow::{Categories, Dataset, Model, Output, PredictOptions, Training, Warnings, threads};
use hedgerow_core::random::RandomKey;

use crate::support::{LEVELS, Table, assert_refused, params, train};

const OBJECTIVES: [&str; 4] =
    ["reg:squarederror", "binary:logistic", "multi:softmax", "survival:cox"];
const VERSION_AT: usize = b"HEDGEROW".len();
const BODY_AT: usize = VERSION_AT + 4;
const CHECKSUM_LEN: usize = 4;

fn table() -> Table {
    Table::mixed(60, 1)
}

/// A model small enough that damage often lands on its structure.
fn small_model(objective: &str) -> Model {
    let pairs = format!("objective={objective} max_depth=2 min_child_weight=0 {LEVELS}");
    let data = table().dense(objective);
    let mut model = train(&pairs, &data, 2);
    if model.objective().interval_rule().is_some() {
        model.calibrate_intervals(&data, 0.9, &PredictOptions::new()).unwrap();
    }
    model
}

/// The file after `edit`, with its checksum put right so that the edit reaches the decoder.
fn edited(bytes: &[u8], edit: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut bytes = bytes[..bytes.len() - CHECKSUM_LEN].to_vec();
    edit(&mut bytes);
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

fn renamed(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    edited(bytes, |bytes| bytes[at..][..old.len()].copy_from_slice(new.as_bytes()))
}

/// Does all that can be done with a model. Errors are fine, since the model may be nonsense.
fn exercise(model: &Model, datasets: &[Dataset<'_>]) {
    let options = PredictOptions::new().times([0.5, 2.0]).warnings(Warnings::silent());
    let of_any_model = [Output::Value, Output::Margin, Output::Class, Output::Probability];
    let of_a_fit = [Output::Interval, Output::Survival, Output::MedianTime];
    for data in datasets {
        for output in of_any_model.into_iter().chain(of_a_fit) {
            if let Ok(predictions) = model.predict_with(data, &options.clone().output(output)) {
                assert_eq!(predictions.nrows(), data.n_rows());
            }
        }
        drop(model.evaluate(data, &[], &options));
    }
    drop(model.slice(1..2, 1));
    let job = Training::new(&params("max_depth=1"), 1).warnings(Warnings::silent());
    drop(job.continue_from(model.clone()).run(&datasets[0]));
}

#[test]
fn a_loaded_model_is_the_one_that_was_saved() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.hedgerow");
    for plugin in hedgerow::all_plugins().iter().filter(|plugin| plugin.kind == "objective") {
        let (mut model, data) = (small_model(plugin.name), table().dense(plugin.name));
        model.attributes_mut().insert("note".to_owned(), "größe".to_owned());
        model.save(&path).unwrap();
        let loaded = Model::load(&path).unwrap();
        assert_eq!(loaded.predict(&data).unwrap(), model.predict(&data).unwrap());
        assert_eq!(loaded.attributes(), model.attributes());
        assert!(loaded.to_bytes().unwrap() == std::fs::read(&path).unwrap(), "{}", plugin.name);
    }
}

#[test]
fn every_truncation_is_refused() {
    let bytes = small_model("multi:softmax").to_bytes().unwrap();
    for len in 0..bytes.len() {
        assert!(Model::from_bytes(&bytes[..len]).is_err(), "{len}");
    }
    for len in BODY_AT..bytes.len() - CHECKSUM_LEN {
        assert_refused(
            Model::from_bytes(&edited(&bytes, |bytes| bytes.truncate(len))),
            &["damaged"],
        );
    }
}

#[test]
fn every_flipped_bit_is_noticed() {
    let mut bytes = small_model("binary:logistic").to_bytes().unwrap();
    for bit in 0..bytes.len() * 8 {
        bytes[bit / 8] ^= 1 << (bit % 8);
        assert!(Model::from_bytes(&bytes).is_err(), "{bit}");
        bytes[bit / 8] ^= 1 << (bit % 8);
    }
}

#[test]
fn damage_behind_a_right_checksum_never_panics() {
    const N_TRIALS: u64 = 4_000;
    /// Small counts, signs and exponents, and MessagePack's markers of long numbers and lists.
    const TELLING_BYTES: [u8; 12] = [0, 1, 2, 3, 0x7f, 0x80, 0x90, 0xc0, 0xc6, 0xcf, 0xdd, 0xff];
    let of_objectives = OBJECTIVES.map(|objective| (objective, small_model(objective), table()));
    let of_boosters = ["rate_drop=1 max_depth=2", "booster=gblinear"].map(|pairs| {
        let numeric = Table::mostly_missing(60, 1);
        (OBJECTIVES[0], train(pairs, &numeric.dense(OBJECTIVES[0]), 2), numeric)
    });
    for (objective, model, table) in of_objectives.into_iter().chain(of_boosters) {
        let (original, booster) = (model.to_bytes().unwrap(), model.booster().name());
        let datasets = [table.dense(objective), table.sparse(objective)];
        let survives = |&trial: &u64| {
            let bytes = edited(&original, |bytes| {
                for draws in (0..=trial % 2).map(|idx| RandomKey::new(trial).child(idx)) {
                    let at = BODY_AT + draws.below(0, bytes.len() - BODY_AT);
                    let telling = TELLING_BYTES.get(draws.below(1, 2 * TELLING_BYTES.len()));
                    bytes[at] = telling.copied().unwrap_or(draws.bits(2) as u8);
                }
            });
            let load =
                || Model::from_bytes(&bytes).map(|model| exercise(&model, &datasets)).is_ok();
            catch_unwind(AssertUnwindSafe(load))
                .unwrap_or_else(|_| panic!("{objective}, {booster}, trial {trial}"))
        };
        // From inside a pool, each call is spared the trip to another thread.
        let n_loaded = threads::install(1, || Ok((0..N_TRIALS).filter(survives).count())).unwrap();
        assert!((100..3_900).contains(&n_loaded), "{n_loaded} loaded: too one-sided to tell much");
    }
}

#[test]
fn a_plugin_that_the_build_lacks_is_named() {
    let bytes = small_model("binary:logistic").to_bytes().unwrap();
    let objective = renamed(&bytes, "binary:logistic", "binary:whatever");
    assert_refused(Model::from_bytes(&objective), &["objective \"binary:whatever\""]);
    assert_refused(
        Model::from_bytes(&renamed(&bytes, "gbtree", "forest")),
        &["booster \"forest\""],
    );
}

#[test]
fn a_setting_that_an_objective_does_not_know_is_refused() {
    let bytes = small_model("binary:logistic").to_bytes().unwrap();
    let bytes = renamed(&bytes, "scale_pos_weight", "scale_neg_weight");
    assert_refused(Model::from_bytes(&bytes), &["scale_neg_weight"]);
}

#[test]
fn a_later_format_asks_for_an_upgrade() {
    let bytes = small_model("binary:logistic").to_bytes().unwrap();
    let later = edited(&bytes, |bytes| bytes[VERSION_AT] = 200);
    assert_refused(Model::from_bytes(&later), &["version 200", "upgrade"]);
}

#[test]
fn errors_name_the_file_and_leave_it_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes.json");
    assert_refused(Model::load(&path), &["notes.json"]);
    std::fs::write(&path, "some notes").unwrap();
    assert_refused(Model::load(&path), &["notes.json", "not a hedgerow model"]);
    let path = folder.path().join("notes.BIN");
    std::fs::write(&path, "some notes").unwrap();
    assert_refused(small_model("binary:logistic").save(&path), &["notes.BIN", "cannot hold"]);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), "some notes");
}

/// The files in `models/` are never rewritten: each stands for every model saved in its version.
#[test]
fn a_file_of_format_version_1_opens_and_predicts_as_it_did() {
    let model = Model::from_bytes(include_bytes!("../models/version-1.hedgerow")).unwrap();
    assert_eq!(model.schema().classes().unwrap(), ["Adelie", "Chinstrap", "Gentoo"]);
    assert_eq!(model.attributes()["best_iteration"], "2");
    let islands = ["Torgersen", "Biscoe", "Dream"].map(String::from).to_vec();
    let rows = array![[0.0f32, 39.1, 181.0], [1.0, f32::NAN, 211.0], [2.0, 50.0, 196.0]];
    let data = Dataset::new(&rows)
        .and_then(|data| data.with_feature_names(["island", "bill_length_mm", "flipper_length_mm"]))
        .and_then(|data| data.with_categories(0, Categories::Named(islands)));
    let expected: Array2<f32> = array![
        [0.76278746, 0.0857744, 0.15143816],
        [0.18408073, 0.088303015, 0.7276162],
        [0.19633871, 0.63737714, 0.16628411]
    ];
    assert_eq!(model.predict(&data.unwrap()).unwrap(), expected);
}

#[test]
fn the_other_boosters_files_of_format_version_1_predict_as_they_did() {
    let data = Dataset::new(array![[39.1f32, 181.0], [f32::NAN, 211.0], [50.0, 196.0]]).unwrap();
    for (booster, bytes, expected) in [
        (
            "dart",
            include_bytes!("../models/version-1-dart.hedgerow").as_slice(),
            [3812.0774, 4629.0776, 4032.0342],
        ),
        (
            "gblinear",
            include_bytes!("../models/version-1-gblinear.hedgerow").as_slice(),
            [4232.7974, 4162.777, 4255.1914],
        ),
    ] {
        let model = Model::from_bytes(bytes).unwrap();
        assert_eq!(model.booster().name(), booster);
        assert_eq!(model.predict(&data).unwrap().column(0).to_vec(), expected);
    }
}

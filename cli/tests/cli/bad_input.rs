//! Every refusal has its exit status and a message, and leaves every file as it was.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use crate::{Scratch, assert_has};

fn files(scratch: &Scratch) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(scratch.path()).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[track_caller]
fn assert_all_refused(scratch: &Scratch, status: i32, cases: &[(&str, &[&str])]) {
    let before = files(scratch);
    for (arguments, parts) in cases {
        let finished = scratch.run(arguments);
        assert_eq!(finished.status, Some(status), "{arguments}: {}", finished.stderr);
        assert_has(&finished.stderr, parts);
        assert_eq!(finished.stdout, "", "{arguments}");
        assert!(files(scratch) == before, "{arguments} changed a file");
    }
}

#[test]
fn usage_errors() {
    let train = |rest| format!("train penguins.csv --label species -o m.hedgerow {rest}");
    let cases: &[(&str, &[&str])] = &[
        (&train("max_dpeth=3"), &["max_dpeth", "max_depth"]),
        (&train("eta=fast"), &["eta", "\"fast\""]),
        (&train("nthread=all"), &["nthread", "\"all\""]),
        (&train("objective=reg:squarederror"), &["numeric labels"]),
        (&train("--holdout 20"), &["below 1"]),
        (&train("--early-stopping 5"), &["--valid"]),
        (&train("--from m.hedgerow"), &["would overwrite"]),
        ("train penguins.csv -o m.hedgerow", &["--label", "\"species\""]),
        ("train penguins.csv --label species -o ./penguins.csv", &["would overwrite"]),
        ("predict m.hedgerow penguins.csv -o penguins.csv", &["would overwrite"]),
        ("convert m.hedgerow ./m.hedgerow", &["would overwrite"]),
        ("predict m.hedgerow penguins.csv eta=1", &["nthread"]),
        ("evaluate m.hedgerow penguins.csv --metric mloglos", &["mlogloss"]),
        ("plugins gbtre", &["\"gbtree\""]),
    ];
    assert_all_refused(&Scratch::with_model(), 2, cases);
}

#[test]
fn bad_tables_and_paths() {
    let scratch = Scratch::with_model();
    scratch.write("out.csv", "earlier results");
    scratch.write("stray.csv", "x,y\n1,0\n2,1\noops,1\n");
    scratch.write("weights.csv", "x,nan,low,y\n1,1,1,0\n2,NaN,-1,1\n");
    scratch.write("header.csv", "x,y\n");
    let cases: &[(&str, &[&str])] = &[
        ("train stray.csv --label y -o m.hedgerow", &["stray.csv: line 4", "--categorical"]),
        ("train weights.csv --label y --weight nan", &["line 3", "weight is missing"]),
        ("train weights.csv --label y --weight low", &["line 3", "weight is -1"]),
        ("train header.csv --label y -o m.hedgerow", &["no rows"]),
        ("train absent.csv --label y -o m.hedgerow", &["absent.csv"]),
        ("train absent.csv --label y -o nowhere/m", &["nowhere/m", "folder"]),
        ("train penguins.csv --label speceis -o m.hedgerow", &["closest is \"species\""]),
        (
            "train penguins.csv --label year --holdout 0.001 -o m.hedgerow",
            &["cannot hold out 0.001 of 344 rows"],
        ),
        ("train penguins.csv --label year objective=binary:logistic", &["line 2", "2007"]),
        ("predict m.hedgerow stray.csv -o out.csv", &["stray.csv", "no column \"island\""]),
        ("predict m.hedgerow m.hedgerow -o out.csv", &["it is a model"]),
    ];
    assert_all_refused(&scratch, 1, cases);
}

#[test]
fn bad_model_files() {
    let scratch = Scratch::with_model();
    let mut model = scratch.read("m.hedgerow");
    scratch.write("out.csv", "earlier results");
    scratch.write("short", &model[..model.len() / 2]);
    model[100] ^= 1;
    scratch.write("changed", model);
    scratch.write("model.pkl", b"\x80\x04\x95");
    let cases: &[(&str, &[&str])] = &[
        ("predict short penguins.csv -o out.csv", &["short: ", "damaged"]),
        ("evaluate changed penguins.csv", &["changed: ", "checksum"]),
        ("train penguins.csv --from short -o m.hedgerow", &["damaged"]),
        ("convert model.pkl out.json", &["model.pkl: ", "pickle", "save_model"]),
        ("convert m.hedgerow m.bin", &["m.bin: ", "cannot hold categories", "\"island\""]),
        ("inspect penguins.csv", &["not a hedgerow model"]),
    ];
    assert_all_refused(&scratch, 1, cases);
}

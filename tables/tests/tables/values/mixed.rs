//! Columns that mix numbers and strings, and strings that may or may not be missing values.

use hedgerow_core::data::{Categories, LevelType};
use hedgerow_tables::Purpose;

use super::{column, reader, table};
use crate::{assert_refused, read, rows, with_files};

#[test]
fn codes_of_which_most_are_numbers_are_text() {
    let numbers = ["1001", "1002", "21171", "1001", "1002", "3", "3", "3"];
    for strings in
        [["A/5 21171", "PC 17599", "LINE"], ["SW1A 1AA"; 3], ["x17", "12345-6789", "85123A"]]
    {
        let cells = [&numbers[..], &strings].concat();
        assert_eq!(column(&read(&reader(), table(&cells)).unwrap())[0], "'1001'", "{strings:?}");
    }
    for levels in [
        "0 1 2 0 3+",
        "2 3 9 10 J Q K",
        "100% 100% enriched",
        "007 070 7b K9",
        "250.01 428 401.9 V45 E849 V58.61",
        "TRUE FALSE unknown",
    ] {
        let cells = levels.split(' ').collect::<Vec<_>>().repeat(3);
        assert_eq!(column(&read(&reader(), table(&cells)).unwrap())[0], format!("'{}'", cells[0]));
    }
    for strings in
        [["about 3", "12 kg", "<5"], ["unknown"; 3], ["1O5", "7", "8"], ["A1", "B2", "2.5"]]
    {
        let cells = [&numbers[..], &strings].concat();
        assert_refused(read(&reader(), table(&cells)), &["line 10", "--missing"]);
    }
}

#[test]
fn the_advice_for_stray_strings_lists_them_all_quoted_for_a_shell() {
    let text = "cost in $\ty\n1.5\t0\n2.5\t0\n3.5\t0\n-x\t0\nit's $5\t0\n";
    let parts = [r#"--missing="-x" --missing 'it'\''s $5'"#, "--ignore 'cost in $'"];
    assert_refused(read(&reader(), text), &parts);
    assert_eq!(read(&reader().missing("-x").missing("it's $5"), text).unwrap().n_rows(), 5);
}

#[test]
fn na_is_a_category_beside_blanks_and_then_for_the_model() {
    let like = |training: &[&str], cells: &[&str]| {
        let schema = read(&reader(), table(training)).unwrap().schema().clone();
        let new = with_files(&[table(cells)], |paths| {
            reader().read_for(Purpose::Prediction, &schema, paths)
        });
        rows(&new.unwrap())
    };
    assert_eq!(column(&read(&reader(), table(&["NA", "EU", ""])).unwrap()), ["'NA'", "'EU'", "_"]);
    assert_eq!(column(&read(&reader(), table(&["NA", "EU"])).unwrap()), ["_", "'EU'"]);
    assert_eq!(column(&read(&reader(), table(&["NA", "2", ""])).unwrap()), ["_", "2", "_"]);
    assert_eq!(like(&["NA", "EU", ""], &["NA", "null", "eu"]), ["'NA'", "_", "'EU'"]);
    assert_eq!(like(&["NA", "EU"], &["NA", ""]), ["_", "_"]);
}

#[test]
fn declared_numbers_keep_their_type_and_order() {
    let levels = |cells: &[&str]| {
        let data = read(&reader().categorical("x"), table(cells)).unwrap();
        let Some(Categories::Named(names)) = data.schema().categories(0) else { panic!("numeric") };
        (names.join(" "), data.schema().level_type(0))
    };
    assert_eq!(levels(&["10", "9.0", "-1"]), ("-1 9 10".to_owned(), LevelType::Integer));
    assert_eq!(levels(&["10", "9.5"]), ("9.5 10".to_owned(), LevelType::Float));
    assert_eq!(levels(&["10", "007"]), ("007 10".to_owned(), LevelType::Text));
}

#[test]
fn boolean_labels_are_classes_however_they_are_written() {
    let data = read(&reader(), "x,y\n1,True\n2,False\n").unwrap();
    assert_eq!(rows(&data), ["1 -> 'true'", "2 -> 'false'"]);
    assert_eq!(data.schema().class_type(), LevelType::Boolean);
    let text = "x,y\n1,FALSCH\n2,1\n";
    let like =
        with_files(&[text], |paths| reader().read_for(Purpose::Evaluation, data.schema(), paths));
    assert_eq!(
        like.unwrap().targets_for(data.schema()).unwrap().single_labels().unwrap(),
        [0.0, 1.0]
    );
}

#[test]
fn an_accent_is_one_category_however_it_is_composed() {
    let data = read(&reader(), table(&["Zu\u{308}rich", "Zürich"])).unwrap();
    assert_eq!(data.schema().categories(0), Some(&Categories::Named(vec!["Zürich".to_owned()])));
}

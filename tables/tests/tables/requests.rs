//! The bodies of requests, and SageMaker's tables.

use hedgerow_core::data::Schema;
use hedgerow_core::{Error, Warnings};
use hedgerow_tables::{Format, TableReader};

use crate::{assert_refused, read, rows, with_files};

fn schema(text: &str) -> Schema {
    read(&TableReader::new().label("y").warnings(Warnings::silent()), text)
        .unwrap()
        .schema()
        .clone()
}

/// The rows, or the error after "unsuited" or "unreadable"; and any warnings.
fn answer(schema: &Schema, format: Format, body: &str) -> String {
    let (warnings, take) = Warnings::collected();
    let reader = TableReader::new().format(format).warnings(warnings);
    match reader.read_bytes_for(schema, "request", body.to_owned().into()) {
        Ok(data) => [rows(&data), take()].concat().join("|"),
        Err(Error::File { cause, .. }) if matches!(*cause, Error::Model(_)) => {
            format!("unsuited: {cause}")
        }
        Err(error) => format!("unreadable: {error}"),
    }
}

#[test]
fn csv_has_a_header_if_it_has_the_models_names() {
    let plain = schema("height,width,y\n1.5,2.5,0\n");
    for body in [
        "1.125,\n-3,4e1",
        "1.125;NA\r\n-3;40\r\n",
        "Width,note,height\n,a,1.125\n40,b,-3",
        "\"1.125\",\n-3, 40",
    ] {
        assert_eq!(answer(&plain, Format::Csv, body), "1.125 _|-3 40", "{body}");
    }
    for body in ["1.5", "1,2,3", "height,wdith\n1,2"] {
        assert!(answer(&plain, Format::Csv, body).starts_with("unsuited"), "{body}");
    }
    assert!(answer(&plain, Format::Csv, "1,2\n3").starts_with("unreadable: request: line 2"));
    assert_eq!(answer(&schema("a;b;y\n1.234,5;oak;0\n"), Format::Csv, "1.125;OAK"), "1125 'oak'");
}

#[test]
fn only_a_model_of_indices_from_one_takes_a_short_row() {
    let unnamed = Schema::numeric(3);
    assert!(answer(&unnamed, Format::Csv, "1,2").starts_with("unsuited"));
    assert_eq!(answer(&unnamed, Format::Csv, "1 True 3"), "1 1 3");
    assert_eq!(answer(&unnamed, Format::Libsvm, "1:2\n0 qid:3 2:5"), "_ 2 _|_ _ 5");
    assert!(answer(&unnamed, Format::Libsvm, "1 2 3").contains("is not LIBSVM"));
    assert!(
        answer(&unnamed.with_one_based(true), Format::Csv, "1,2")
            .starts_with("_ 1 2|the rows lack one")
    );
}

#[test]
fn a_json_number_has_no_locale_and_a_misspelt_key_is_noticed() {
    let german = schema("weight;soil;y\n1.234,5;oak;0\n");
    let json = |more: &str| {
        answer(&german, Format::Json, &format!(r#"{{"weight": 1.125, "soil": "oak"}} {more}"#))
    };
    assert_eq!(json(r#"{"weight": "2,5"}"#), "1.125 'oak'|2.5 _");
    assert!(
        json(r#"{"wieght": 1, "soil": "oak"}"#)
            .starts_with("unsuited: record 2: it has the key \"wieght\"")
    );
    assert!(json(r#"{"id": 1}"#).starts_with("unsuited: record 2: none of its keys"));
    assert!(json("{}").starts_with("unsuited: record 2"));
    assert!(
        json(r#"{"kg": 1, "soil": "oak"}"#)
            .ends_with("\"kg\", which is not read, and lacks \"weight\"")
    );
    let misspelt =
        answer(&german, Format::Json, r#"{"instances": [{"wieght": 1, "soil": "oak"}]}"#);
    assert!(
        misspelt.starts_with("unsuited") && misspelt.contains("the closest is \"wieght\""),
        "{misspelt}"
    );
    assert_eq!(answer(&german, Format::Json, "[]"), "");
}

#[test]
fn sagemakers_tables_have_a_label_and_then_numbers() {
    let csv = TableReader::numbers_only().format(Format::Csv).warnings(Warnings::silent());
    for delimiter in [",", "\t", ";", " ", ":", "|"] {
        let data = read(&csv, "1,1.234,True\n0,nan,False\n".replace(',', delimiter)).unwrap();
        assert_eq!(rows(&data), ["1.234 1 -> 1", "_ 0 -> 0"], "{delimiter:?}");
        assert_eq!(data.schema(), &Schema::numeric(2));
    }
    assert_refused(read(&csv, "y,x\n1,2\n"), &["line 1", "header"]);
    assert_refused(read(&csv, "1,2024-01-05\n"), &["line 1", "a date"]);
    assert_refused(
        with_files(&["1,2\n", "1,2,3\n"], |paths| csv.read(paths)),
        &["1: ", "3 columns"],
    );
    assert_eq!(with_files(&["", "\n"], |paths| csv.read(paths)).unwrap().n_rows(), 0);
    assert_eq!(rows(&read(&csv.without_labels(), "1,2\n").unwrap()), ["1 2"]);
}

#[test]
fn an_object_that_is_null_has_missing_values_and_is_no_column() {
    let nested = schema(r#"{"a": 1, "at": null, "y": 0} {"a": 2, "at": {"town": "Ely"}, "y": 1}"#);
    assert_eq!(nested.feature_names().unwrap(), ["a", "at.town"]);
    assert_eq!(answer(&nested, Format::Json, r#"{"a": 1, "at": null}"#), "1 _");
    assert_eq!(answer(&nested, Format::Json, r#"{"a": 1, "at": {"town": "Ely"}}"#), "1 'Ely'");
}

#[test]
fn a_number_is_not_taken_for_the_identifier_that_was_left_out() {
    let trained = schema(
        &(0..30).fold("id,a,b,y\n".to_owned(), |all, row| format!("{all}C{row},1.5,2.5,0\n")),
    );
    for body in ["3,1", "C7,3,1"] {
        assert_eq!(answer(&trained, Format::Csv, body), "3 1");
    }
    for body in ["3,1,", "3,1,31"] {
        assert!(answer(&trained, Format::Csv, body).contains("not the identifier"), "{body}");
    }
}

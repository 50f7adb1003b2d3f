//! JSON records and ARFF, whose cells are typed.

use hedgerow_core::Warnings;
use hedgerow_tables::TableReader;

use crate::{assert_refused, read, rows};

fn reader() -> TableReader {
    TableReader::new().label("y").warnings(Warnings::silent())
}

#[test]
fn every_form_of_json_is_the_table_that_its_csv_is() {
    let clean = "x,t,at.day,ok,y\n1.125,NA,1970-01-03,true,oak\n,,1970-01-05,false,\"a\"\"h\"\n";
    let clean = read(&reader(), clean.to_owned() + "2,é,,,oak\n").unwrap();
    let records = [
        r#"{"x": 1.125, "t": "NA", "at": {"day": "1970-01-03"}, "ok": true, "y": "oak"}"#,
        r#"{"y": "a\"h", "t": null, "at": {"day": "1970-01-05T00:00:00.000"}, "ok": false}"#,
        r#"{"x": "2", "t": "\u00e9", "y": "oak"}"#,
    ];
    let list = format!("[\n  {}\n]", records.join(",\n  "));
    for text in [records.join("\n"), format!("\u{feff}{list}"), format!("{{\"data\": {list}}}")] {
        let data = read(&reader(), &text).unwrap();
        assert_eq!((rows(&data), data.schema()), (rows(&clean), clean.schema()), "{text}");
    }
}

#[test]
fn bad_json_is_named_with_its_record() {
    let deep = format!("{{\"y\": 1, \"x\": {}1{}}}", "{\"a\":".repeat(5000), "}".repeat(5000));
    let scattered: String = (0..2000).map(|idx| format!("{{\"y\": 1, \"k{idx}\": 1}}")).collect();
    for (text, parts) in [
        (r#"{"x": 1, "y": 0} {"x": 1, "x": 2}"#, &["record 2", "\"x\" twice"][..]),
        (r#"{"x": 1, "y": 0} {"x": 2, "y": 0} {"x": "NA", "y": 0}"#, &["record 3", "\"NA\""]),
        (r#"{"x": [1], "y": 0}"#, &["lists", "--ignore \"x\""]),
        (r#"{"x": 1, "y": 0"#, &["expected JSON records", "line 1"]),
        (&deep, &["cannot be read"]),
        (&scattered, &["too few for a table"]),
    ] {
        assert_refused(read(&reader(), text), parts);
    }
}

const ARFF: &str = "% Made up\n@RELATION 'a wood'\n\n@attribute 'leaf area' REAL\n\
    @attribute soil { 'wet, \\'clay\\'', NA, 3 }\n@Attribute planted date \"yyyy-MM-dd\"\n\
    @attribute y {no,yes}\n@DATA\n";

#[test]
fn arff_has_types_quotes_comments_and_sparse_rows() {
    let body = "1.5, NA,1970-01-03,yes % a note\n?,'?',?,no\n%\n{1 3, 3 yes}\n{}\n";
    let data = read(&reader(), format!("{ARFF}{body}")).unwrap();
    let expected =
        ["1.5 'NA' 2 -> 'yes'", "_ '?' _ -> 'no'", "0 '3' _ -> 'yes'", "0 'wet, 'clay'' _ -> 'no'"];
    assert_eq!(rows(&data), expected);
    assert_eq!(data.schema().feature_names().unwrap(), ["leaf area", "soil", "planted"]);
    for (row, part) in [
        ("1,3,?", "3 values for 4"),
        ("1,3,?,no,5", "more values"),
        ("1,,?,no", "write ? for none"),
        ("1,'3,?,no", "quote"),
        ("1,3,?,no,{2}", "weight"),
        ("{3 no, 1 3}", "ascend"),
        ("{9 1}", "more values"),
    ] {
        assert_refused(read(&reader(), format!("{ARFF}{row}\n")), &["line 9", part]);
    }
}

//! A request means what the training table did, and what the server cannot be sure of is refused.

use std::fs;

use hedgerow::LevelType::Boolean;
use hedgerow::Model;
use serde_json::{Value, json};

use super::{CSV, JSON, Response, Server, numbers};
use crate::{Scratch, assert_has};

impl Scratch {
    /// Trains `model` on `header` and 50 copies of `rows`, whose label is `y`.
    fn train_on(&self, model: &str, header: &str, rows: &str, arguments: &str) {
        self.write("t.csv", format!("{header}\n{}", rows.repeat(50)));
        self.succeed(&format!("train t.csv --label y --rounds 40 -o {model} {arguments}"));
    }

    fn edit(&self, name: &str, change: impl FnOnce(&mut Model) -> hedgerow::Result<()>) {
        let mut model = Model::load(self.path().join(name)).unwrap();
        change(&mut model).unwrap();
        model.save(self.path().join(name)).unwrap();
    }
}

fn served(header: &str, rows: &str, arguments: &str) -> Server {
    let scratch = Scratch::new();
    scratch.train_on("m", header, rows, arguments);
    // The server has loaded the model by the time that its folder goes.
    scratch.serve("m")
}

/// The first number of each row, to the nearest whole one.
#[track_caller]
fn rounded(answer: Response) -> Vec<i32> {
    numbers(&answer.ok()).iter().map(|row| row[0].round() as i32).collect()
}

fn ask(server: &Server, output: &str, accept: &str, records: Value) -> Response {
    let line = format!("POST /invocations?output={output}");
    server.call(&line, &[("Content-Type", JSON), ("Accept", accept)], records.to_string())
}

const TWO_COLUMNS: &str = "0,0,0\n1,0,100\n0,1,10\n1,1,110\n";

#[test]
fn a_json_number_has_no_locale() {
    let server = served("kg;y", "1,25;1\n1.125,50;1000\n", "");
    assert_eq!(rounded(server.invoke(JSON, "", r#"{"kg": 1.125} {"kg": 1126}"#)), [1, 1000]);
    assert_eq!(rounded(server.invoke(CSV, "", "kg;z\n1.126;0\n")), [1000]);
}

#[test]
fn the_category_na_is_not_missing_and_other_spellings_of_a_category_match() {
    let server = served("country,z,y", "NA,1,100\nUS,1,10\n,1,0\n", "");
    let records =
        [json!("NA"), json!(null), json!("us")].map(|own| json!({"country": own, "z": 1}));
    assert_eq!(rounded(server.invoke(JSON, "", json!(records).to_string())), [100, 0, 10]);
    assert_eq!(rounded(server.invoke(CSV, "", "NA,1\n,1\nus,1\n")), [100, 0, 10]);
}

#[test]
fn a_short_or_long_row_is_refused() {
    let server = served("a,b,y", TWO_COLUMNS, "");
    assert_eq!(rounded(server.invoke(CSV, "", "1,0\nTrue,True\n")), [100, 110]);
    assert_eq!(rounded(server.invoke(CSV, "", ",")).len(), 1);
    for (body, status) in [("1", 400), ("1,0,0,0", 400), ("1,0\n1", 415), ("a,b\n1", 415)] {
        assert_eq!(server.invoke(CSV, "", body).status, status, "{body}");
    }
    let server = served("town,b,y", "Ely,0,0\nHull,1,9\n", "");
    assert_eq!(server.invoke(CSV, "", "Ely").status, 400);
}

#[test]
fn a_row_may_lack_the_column_that_libsvm_indices_from_1_leave_empty() {
    let scratch = Scratch::new();
    scratch.write("t.svm", "0 1:1 2:1\n100 1:2 2:1\n10 1:1 2:2\n110 1:2 2:2\n".repeat(50));
    for model in ["m", "m.ubj"] {
        scratch.succeed(&format!("train t.svm --rounds 40 -o {model}"));
        let server = scratch.serve(model);
        for (content_type, body) in [(CSV, "2,1"), (CSV, ",2,1"), ("", "1:2 2:1")] {
            assert_eq!(rounded(server.invoke(content_type, "", body)), [100], "{body}");
        }
        assert_eq!(server.invoke(CSV, "", "2").status, 400);
    }
}

#[test]
fn a_body_with_no_content_type_must_be_json_or_libsvm() {
    let server = served("a,b,y", TWO_COLUMNS, "");
    for body in ["0:1 1:0", "7 0:1 1:0", r#"{"a": 1, "b": 0}"#] {
        assert_eq!(rounded(server.invoke("", "", body)), [100], "{body}");
    }
    for body in ["1", "1\n0\n", "1,0", "1 0", "a,b\n1,0"] {
        let answer = server.invoke("", "", body);
        assert_eq!(answer.status, 415, "{body}");
        assert_has(&answer.body, &["no Content-Type"]);
    }
    for content_type in ["csv", "TEXT/CSV ; charset=\"UTF-8\"", "text/csv;", "csv; header = absent"]
    {
        assert_eq!(rounded(server.invoke(content_type, "", "1,0")), [100], "{content_type}");
    }
}

#[test]
fn an_unrelated_record_is_refused_and_a_misspelt_key_is_reported() {
    let server = served("height,weight,y", TWO_COLUMNS, "");
    let after_a_whole_one = |record: Value| {
        server.invoke(JSON, "", json!([{"height": 1, "weight": 1}, record]).to_string())
    };
    assert_eq!(after_a_whole_one(json!({"height": 1})).status, 200);
    for record in [json!({}), json!({"colour": 1}), json!({"record": 1, "id": 2})] {
        assert_eq!(after_a_whole_one(record).status, 400);
    }
    let misspelt = after_a_whole_one(json!({"height": 1, "wieght": 1}));
    assert_eq!(misspelt.status, 400);
    assert_has(&misspelt.body, &["\"wieght\"", "\"weight\""]);
    let renamed = after_a_whole_one(json!({"height": 1, "kg\r\nA: b": 1}));
    assert_has(&renamed.head, &["x-hedgerow-warning: ", r"kg\r\nA: b"]);
}

#[test]
fn the_missing_marker_and_the_offset_apply() {
    let server =
        served("x,m,y", "-999,0,50\n1,5,6\n1,-5,-4\n2,0,2\n", "--missing=-999 --base-margin m");
    let records = json!([{"x": -999, "m": 0}, {"x": null, "m": 0}, {"x": 1, "m": 20}]);
    assert_eq!(rounded(server.invoke(JSON, "", records.to_string())), [50, 50, 21]);
    assert_eq!(rounded(server.invoke(CSV, "", "m,x\n20,1\n")), [21]);
    let without = server.invoke(CSV, "", "-999\n1\n");
    assert_has(&without.head, &["x-hedgerow-warning: ", "\"m\""]);
    assert_eq!(rounded(without), [50, 1]);
    assert_eq!(server.call("GET /model", &[], "").json()["offset_columns"], json!(["m"]));
}

#[test]
fn the_best_round_applies() {
    let scratch = Scratch::new();
    scratch.train_on("m", "a,b,y", TWO_COLUMNS, "");
    scratch.edit("m", |model| model.set_best_round(Some(0)));
    // One round of 0.3 goes from the mean, 55, to about 55 + 0.3 × 55.
    assert_eq!(rounded(scratch.serve("m").invoke(CSV, "", "1,1")), [71]);
}

#[test]
fn classes_keep_their_values_and_types() {
    let records = || json!([{"x": 0}, {"x": 1}]);
    for (rows, arguments, classes, csv) in [
        ("0,1\n1,2\n2,3\n", "objective=multi:softprob", json!([1, 2, 3]), "1\n2\n"),
        ("0,7\n1,3\n", "--positive-class 3", json!([7, 3]), "7\n3\n"),
        ("0,false\n1,true\n", "--categorical y", json!([false, true]), "false\ntrue\n"),
        ("0,\"a, \"\"b\"\"\"\n1,c\n", "", json!(["a, \"b\"", "c"]), "\"a, \"\"b\"\"\"\nc\n"),
    ] {
        let scratch = Scratch::new();
        scratch.train_on("m", "x,y", rows, arguments);
        if classes[0].is_boolean() {
            // A frame gives boolean classes, whereas a file's are strings.
            scratch.edit("m", |own| own.set_schema(own.schema().clone().with_class_type(Boolean)));
        }
        let server = scratch.serve("m");
        let expected = json!({"predictions": [{"class": classes[0]}, {"class": classes[1]}]});
        assert_eq!(ask(&server, "class", JSON, records()).json(), expected);
        assert_eq!(ask(&server, "class", CSV, records()).ok(), csv);
        let plain = server.invoke(JSON, JSON, records().to_string()).json();
        assert_eq!(plain["predictions"][1]["class"], classes[1]);
        let about = server.call("GET /model", &[], "").json();
        let positive = if classes[2].is_null() { &classes[1] } else { &Value::Null };
        assert_eq!([&about["classes"], &about["positive_class"]], [&classes, positive]);
    }
    let server = served("x,y", "0,1\n1,2\n2,3\n", "objective=multi:softmax");
    assert_eq!(rounded(server.invoke(CSV, "", "0\n2\n")), [1, 3]);
}

#[test]
fn models_served_together_match_columns_by_name() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path().join("all")).unwrap();
    scratch.train_on("all/1", "a,town,y", "0,Ely,0\n1,Ely,100\n0,Hull,10\n1,Hull,110\n", "");
    let rows = "Ely,0,0\nEly,1,100\nHull,0,10\nHull,1,110\nAyr,0,5\nAyr,1,105\n";
    scratch.train_on("all/2", "town,a,y", rows, "");
    let server = scratch.serve("all");
    for (content_type, body) in
        [(JSON, r#"{"town": "Ely", "a": 1}"#), (CSV, "town,a\nEly,1"), (CSV, "1,Ely")]
    {
        assert_eq!(rounded(server.invoke(content_type, "", body)), [100], "{body}");
    }
    assert_eq!(server.invoke("text/libsvm", "", "0:1 1:0").status, 400);
    let explained = |output| {
        let answer = ask(&server, output, CSV, json!({"town": "Ely", "a": 1})).ok();
        numbers(&answer)[0].iter().map(|value| value.round()).collect::<Vec<_>>()
    };
    assert_eq!(explained("contributions"), [50.0, -5.0, 55.0]);
    assert_eq!(explained("interactions"), [50.0, 0.0, 0.0, 0.0, -5.0, 0.0, 0.0, 0.0, 55.0]);

    scratch.train_on("all/3", "a,b,y", TWO_COLUMNS, "");
    assert_has(&scratch.run("serve all --port 0").stderr, &["all/3", "no ensemble"]);
}

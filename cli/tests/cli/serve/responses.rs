//! The server's responses equal `hedgerow predict`'s output, however the rows are sent.

use hedgerow::Output;
use serde_json::{Value, json};

use super::{CSV, JSON, Server, numbers};
use crate::{Scratch, assert_has};

fn predicted(scratch: &Scratch, arguments: &str) -> Vec<Vec<f64>> {
    numbers(scratch.succeed(&format!("predict {arguments}")).stdout.split_once('\n').unwrap().1)
}

/// The penguins as JSON records, with missing values as null.
fn records(csv: &str) -> Vec<Value> {
    let (header, rows) = csv.split_once('\n').unwrap();
    let value = |text: &str| {
        serde_json::from_str(&text.replace("NA", "null")).unwrap_or_else(|_| Value::from(text))
    };
    rows.lines().map(|line| header.split(',').zip(line.split(',').map(value)).collect()).collect()
}

#[test]
fn named_columns_and_text_are_matched_as_predict_matches_them() {
    let scratch = Scratch::with_model();
    let (server, csv) =
        (scratch.serve("m.hedgerow"), String::from_utf8(scratch.read("penguins.csv")).unwrap());
    let expected = predicted(&scratch, "m.hedgerow penguins.csv --output value");
    let edited = |edit: fn(Vec<&str>) -> String| {
        csv.lines().map(|line| edit(line.split(',').collect()) + "\n").collect::<String>()
    };
    let reversed = edited(|cells| cells.into_iter().rev().collect::<Vec<_>>().join(";"));
    let in_order = edited(|cells| cells[1..].join(","));
    let records = records(&csv);
    for (content_type, body) in [
        (CSV, csv.clone()),
        ("text/csv; header=present", reversed),
        (CSV, in_order.split_once('\n').unwrap().1.to_owned()),
        (JSON, json!(records).to_string()),
        (JSON, json!({"instances": records}).to_string()),
        ("application/jsonlines", records.iter().map(|record| format!("{record}\n")).collect()),
    ] {
        assert_eq!(
            numbers(&server.invoke(content_type, "", &body).ok()),
            expected,
            "{}",
            &body[..80]
        );
    }
    let one = server.invoke(JSON, JSON, records[200].to_string()).json();
    assert_eq!(one, json!({"predictions": [{"score": expected[200], "class": "Gentoo"}]}));
    assert_eq!(server.call("GET /model", &[], "").json()["features"][0], "island");
}

#[test]
fn other_outputs_are_given_on_request() {
    let scratch = Scratch::new();
    let ignored = "--ignore species --ignore island --ignore sex";
    scratch.succeed(&format!(
        "train penguins.csv --label year {ignored} --rounds 5 --intervals 0.8 -o m"
    ));
    scratch.rewrite_penguins("new.csv", |cells| cells[2..6].join(",").replace("NA", ""));
    let (server, csv) = (scratch.serve("m"), String::from_utf8(scratch.read("new.csv")).unwrap());
    let (header, rows) = csv.split_once('\n').unwrap();
    for output in ["value", "margin", "contributions", "interactions", "leaf", "interval"] {
        let expected = predicted(&scratch, &format!("m new.csv --output {output}"));
        let asked = format!("output={output}");
        let by_query =
            server.call(&format!("POST /invocations?{asked}"), &[("Content-Type", CSV)], &csv);
        assert_eq!(numbers(&by_query.ok()), expected, "{output}");
        let headers = [("Content-Type", CSV), ("X-Amzn-SageMaker-Custom-Attributes", &asked)];
        assert_eq!(
            numbers(&server.call("POST /invocations", &headers, rows).ok()),
            expected,
            "{output}"
        );
    }
    let expected = predicted(&scratch, "m new.csv");
    for (row, line) in rows.lines().enumerate().take(5) {
        assert_eq!(numbers(&server.invoke(CSV, "", line).ok()), expected[row..=row]);
    }
    for asked in ["output=odds", "output=class", "output=survival&times=soon"] {
        assert_eq!(
            server
                .call(&format!("POST /invocations?{asked}"), &[("Content-Type", CSV)], &csv)
                .status,
            400
        );
    }
    let misspelt =
        server.invoke(CSV, "", csv.replace(header, &header.replace("body_mass_g", "body_mass")));
    assert_has(&misspelt.body, &["\"body_mass_g\"", "the closest is"]);
}

#[test]
fn every_name_of_every_output_means_the_same_to_the_server_and_to_predict() {
    let scratch = Scratch::new();
    let line = |row: usize| format!("{},{},{}\n", row % 7, 1 + row % 7 + row % 3, row % 2);
    let csv = format!("x,days,died\n{}", (0..60).map(line).collect::<String>());
    scratch.write("t.csv", &csv);
    let [classifier, regressor, survival] = [
        ("classifier", "--label died --intervals 0.5"),
        ("regressor", "--label days --intervals 0.5"),
        ("survival", "--time days --event died"),
    ]
    .map(|(model, flags)| {
        scratch.succeed(&format!("train t.csv --rounds 2 -o {model} {flags}"));
        (model, scratch.serve(model))
    });
    let ask = |server: &Server, query: &str| {
        let headers = [("Content-Type", CSV), ("Accept", JSON)];
        server.call(&format!("POST /invocations?{query}"), &headers, &csv)
    };
    let refused = ask(&classifier.1, "output=odds");
    assert_eq!(refused.status, 400);
    for &kind in Output::ALL {
        assert_has(&refused.body, &[kind.name()]);
        let ((model, server), times) = match kind {
            Output::Interval => (&regressor, None),
            Output::Survival => (&survival, Some("times=2,5")),
            Output::MedianTime => (&survival, None),
            _ => (&classifier, None),
        };
        let flag = times.map(|times| format!("--{times}")).unwrap_or_default();
        for name in [&[kind.name()], kind.aliases()].concat() {
            let expected = predicted(&scratch, &format!("{model} t.csv --output {name} {flag}"));
            let expected = expected.iter().map(|row| match row[..] {
                [value] => json!({kind.name(): value}),
                _ => json!({kind.name(): row}),
            });
            assert_eq!(
                ask(server, &format!("output={name}&{}", times.unwrap_or(""))).json(),
                json!({"predictions": expected.collect::<Value>()}),
                "{name}"
            );
        }
    }
}

#[test]
fn odd_records_are_refused_or_warned_of_and_stay_text() {
    let scratch = Scratch::with_model();
    let server = scratch.serve("m.hedgerow");
    let record = &records(str::from_utf8(&scratch.read("penguins.csv")).unwrap())[0];
    let with = |name: &str, value: Value| {
        let mut record = record.clone();
        record[name] = value;
        server.invoke(JSON, CSV, record.to_string())
    };
    let unseen = with("island", json!("Skye\",\r\nSet-Cookie: a=b"));
    assert_has(&unseen.head, &["x-hedgerow-warning: "]);
    assert!(!unseen.head.contains("\nSet-Cookie"), "{}", unseen.head);
    assert_eq!(unseen.ok(), with("island", Value::Null).ok());
    let worded = with("year", json!("<script>"));
    assert_eq!([worded.status, with("year", json!([2007])).status], [415, 415]);
    assert_has(&worded.head, &["content-type: text/plain", "nosniff"]);
    assert_has(
        &server.invoke(JSON, "", r#"{"island": "Dream"}"#).body,
        &["no record has \"bill_length_mm\""],
    );
    assert_eq!(
        ["[1, 2]", "{\"island\"", "[]"].map(|body| server.invoke(JSON, "", body).status),
        [415, 415, 200]
    );

    let metrics = server.call("GET /metrics", &[], "").ok();
    let lines = [
        "hedgerow_invocations_total{status=\"200\"} 3\n",
        "hedgerow_rows_total 2\n",
        "hedgerow_invocation_seconds_count 8\n",
    ];
    assert_has(&metrics, &lines);
}

#[test]
fn a_server_with_no_model_does_not_start() {
    let finished = Scratch::new().run("serve penguins.csv --port 0");
    assert_eq!(finished.status, Some(1));
    assert_has(&finished.stderr, &["penguins.csv"]);
}

#[test]
fn several_models_answer_in_json_however_it_is_asked_for() {
    let scratch = Scratch::new();
    let csv = String::from_utf8(scratch.read("penguins.csv")).unwrap();
    for job in ["year", "species", "species objective=multi:softmax"] {
        scratch.succeed(&format!(
            "cv penguins.csv --folds 2 --rounds 2 --fold-models f --label {job}"
        ));
        let server = scratch.serve("f");
        let expected = numbers(&server.invoke(CSV, "application/json;q=0, text/*", &csv).ok());
        for accept in [
            JSON,
            "application/*",
            "text/csv;q=0.5, application/json",
            "*/*;q=0.1, application/json",
        ] {
            let answer = server.invoke(CSV, accept, &csv).json();
            let scores = answer["predictions"].as_array().unwrap().iter().map(|row| {
                serde_json::from_value(row["score"].clone())
                    .unwrap_or_else(|_| vec![row["score"].as_f64().unwrap()])
            });
            assert_eq!(scores.collect::<Vec<Vec<f64>>>(), expected, "{job}, {accept}");
        }
    }
}

//! `hedgerow sagemaker serve`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::{BINARY, JobFolder, MODEL, as_libsvm, three_classes, two_classes};
use crate::assert_has;
use crate::serve::{CSV, JSON, Server};

const ROWS: &str = "0.9,0.9,0.5,0.5\n0.1,0.1,0.5,0.5";
const SOFTPROB: &str = "objective=multi:softprob num_class=3";

fn trained(given: &str) -> JobFolder {
    let rows = if given.contains("multi:") { three_classes(0..200) } else { two_classes(0..200) };
    let job = JobFolder::of_file(&format!("num_round=4 {given}"), "csv", rows);
    job.train();
    job
}

impl JobFolder {
    fn serve(&self, variables: &[(&str, &str)]) -> Server {
        let mut command = self.sagemaker("serve --host 127.0.0.1");
        Server::start(command.env("SAGEMAKER_BIND_TO_PORT", "0").envs(variables.iter().copied()))
    }

    /// What `hedgerow predict` gives for `ROWS`, widened.
    fn predictions(&self, model: &str) -> Vec<Vec<f64>> {
        self.write("rows.svm", as_libsvm(&format!("0,{}", ROWS.replace('\n', "\n0,"))));
        crate::serve::numbers(
            self.succeed(&format!("predict {model} rows.svm")).stdout.split_once('\n').unwrap().1,
        )
    }
}

#[test]
fn the_routes_answer_in_the_containers_order() {
    let server = trained(BINARY).serve(&[("MAX_CONTENT_LENGTH", "2100000")]);
    assert_eq!(server.call("GET /ping", &[], "").ok(), "");
    let limits = server.call("GET /execution-parameters", &[], "").json();
    assert!(limits["MaxPayloadInMB"] == 2 && limits["BatchStrategy"] == "MULTI_RECORD", "{limits}");
    assert_eq!(
        ["GET /invocations", "GET /models", "POST /ping"]
            .map(|line| server.call(line, &[], "").status),
        [405, 404, 405]
    );
    for (content_type, body, status, problem) in [
        ("image/png", &*"1".repeat(2_100_001), 413, "over the limit"),
        ("image/png", "", 204, ""),
        ("application/x-parquet", "PAR1", 415, "not supported"),
        (JSON, r#"{"f0": 1}"#, 415, "features have names"),
        (CSV, "1,a,3,4", 415, "line 1: column 1 holds"),
        (CSV, "1,2,3,4\n1,2,3", 415, "line 2"),
        ("", "1,2,3,4", 415, "index:value"),
        (CSV, "1,2,3,4,5", 400, "Unable to evaluate payload provided: "),
        (CSV, "1,2", 400, "the model has 4"),
        ("text/libsvm", "4:1", 400, "the model has 4"),
        (CSV, "1,2,3", 400, "the model has 4"),
        ("text/csv; label_size=0", "1,2,3,4", 406, "text/html"),
    ] {
        let answer = server.invoke(content_type, "text/html", body);
        assert_eq!(answer.status, status, "{content_type}: {}", answer.body);
        assert_has(&answer.body, &[problem]);
    }
}

#[test]
fn f19_libsvm_is_never_shifted_and_each_line_is_answered() {
    let server = trained(BINARY).serve(&[]);
    let expected = server.invoke(CSV, "", ",0.1,,\n,,,\n,,,").ok();
    assert_eq!(expected.lines().count(), 3);
    assert_eq!(server.invoke("", "", "1:0.1\n0\n1\n").ok(), expected);
    assert_ne!(server.invoke("", "", "0:0.1\n0\n1\n").ok(), expected);
}

#[test]
fn f20_every_accept_is_honoured_in_batch_too() {
    let job = trained(SOFTPROB);
    let (rows, plain, batch) =
        (job.predictions(MODEL), job.serve(&[]), job.serve(&[("SAGEMAKER_BATCH", "true")]));
    let lines = |line: &dyn Fn(String) -> String| {
        rows.iter().map(|row| line(format!("{row:?}")) + "\n").collect::<String>()
    };
    assert_eq!(
        plain.invoke(CSV, "*/*", ROWS).ok(),
        lines(&|list| list.replace(['[', ']', ' '], ""))
    );
    assert_eq!(batch.invoke(CSV, "", ROWS).ok(), lines(&|list| list));
    for server in [plain, batch] {
        let answer = server.invoke(CSV, "Application/JSONLines; charset=utf-8", ROWS);
        assert_has(&answer.head, &["content-type: application/jsonlines\r\n"]);
        assert_eq!(answer.ok(), lines(&|list| format!("{{\"score\": {list}}}")));
        assert_eq!(
            server.invoke(CSV, JSON, ROWS).json(),
            json!({"predictions": [{"score": rows[0]}, {"score": rows[1]}]})
        );
    }
    let server = job.serve(&[
        ("SAGEMAKER_DEFAULT_INVOCATIONS_ACCEPT", JSON),
        ("SAGEMAKER_MAX_PAYLOAD_IN_MB", "9"),
    ]);
    assert_eq!(server.invoke(CSV, "", ROWS).json()["predictions"][1]["score"], json!(rows[1]));
    assert_eq!(server.call("GET /execution-parameters", &[], "").json()["MaxPayloadInMB"], 9);
}

#[test]
fn selectable_output_has_each_objectives_keys() {
    let keys =
        "predicted_label, Labels,probability,probabilities,raw_score,raw_scores,predicted_score";
    let first = |given: &str| {
        let job = trained(given);
        let server = job.serve(&[("SAGEMAKER_INFERENCE_OUTPUT", keys)]);
        let mut answer = server.invoke(CSV, JSON, ROWS).json();
        let cell = |key: &str| answer["predictions"][0][key.trim().to_lowercase()].take();
        (keys.split(',').map(cell).collect::<Value>(), job.predictions(MODEL).remove(0), server)
    };
    let (cells, p, server) = first(BINARY);
    let pair = [1.0 - p[0], p[0]];
    assert_eq!(cells, json!([1, [0, 1], p[0], pair, p[0], pair, null]));
    let csv = server.invoke(CSV, CSV, ROWS).ok();
    assert!(
        csv.starts_with(&format!(
            "1,\"[0, 1]\",{0:?},\"{pair:?}\",{0:?},\"{pair:?}\",nan\n0,",
            p[0]
        )) && csv.ends_with("nan"),
        "{csv}"
    );
    let (cells, p, _) = first("objective=binary:logitraw");
    assert_eq!(cells, json!([1, [0, 1], null, null, p[0], [1.0 - p[0], p[0]], null]));
    assert_eq!(
        first("objective=multi:softmax num_class=3").0,
        json!([2.0, [0, 1, 2], null, null, 2.0, [-1.0, 2.0], null])
    );
    let (cells, p, _) = first(SOFTPROB);
    assert_eq!(cells, json!([2, [0, 1, 2], p[2], p, p[2], p, null]));
    let (cells, p, _) = first("");
    assert_eq!(cells, json!([null, null, null, null, null, null, p[0]]));
    let counts = trained("objective=count:poisson").serve(&[("SAGEMAKER_INFERENCE_OUTPUT", keys)]);
    assert_eq!(counts.invoke(CSV, CSV, ROWS).status, 500);
}

#[test]
fn f21_folds_answer_as_an_ensemble_and_other_files_are_skipped() {
    let job = trained(&format!("{BINARY} _kfold=2"));
    job.put("model/README", "not a model");
    let [a, b] = [0, 1].map(|idx| job.predictions(&format!("{MODEL}-{idx}")));
    let mean = |row: usize| vec![f64::from(((a[row][0] + b[row][0]) / 2.0) as f32)];
    let answers = |server: Server| crate::serve::numbers(&server.invoke(CSV, CSV, ROWS).ok());
    assert_eq!(answers(job.serve(&[])), [mean(0), mean(1)]);
    assert_eq!(answers(job.serve(&[("SAGEMAKER_INFERENCE_ENSEMBLE", "false")])), a);

    // Each model gives one class for the first row, and another for the second.
    let voters = JobFolder::of_channels("", "csv", &[]);
    for (idx, [first, second]) in [[2, 2], [0, 1], [2, 0], [1, 1], [2, 2]].into_iter().enumerate() {
        let rows = format!("{first},1,1,1,1\n{second},0,0,1,1\n").repeat(9);
        let voter = JobFolder::of_file(
            "num_round=3 objective=multi:softmax num_class=3 tree_method=exact",
            "csv",
            rows,
        );
        voters.put(&format!("model/{idx}.bin"), voter.bytes());
    }
    assert_eq!(voters.serve(&[]).invoke(CSV, CSV, ROWS).ok(), "2.0\n1.0\n");
}

#[test]
fn f13_a_pickle_or_no_model_at_all_is_a_clear_error() {
    let job = JobFolder::of_channels("", "csv", &[]);
    for (name, problem) in [(".hidden", "no model file"), ("xgboost-model", "Python pickle")] {
        job.put(&format!("model/{name}"), b"\x80\x04\x95");
        let server = job.serve(&[]);
        assert_eq!(
            [server.call("GET /ping", &[], ""), server.invoke(CSV, "", "a")].map(|its| its.status),
            [500, 500]
        );
        let answer = server.invoke(CSV, "", ROWS);
        assert_eq!(answer.status, 500);
        assert_has(&answer.body, &["Unable to load model: ", problem]);
    }
}

#[test]
fn many_models_are_loaded_from_within_their_folder() {
    let job = trained(BINARY);
    let (rows, models) = (job.predictions(MODEL), job.path().join("models"));
    job.put("models/a/model/xgboost-model", job.read(MODEL));
    fs::create_dir_all(models.join("leak")).unwrap();
    symlink(job.path().join(MODEL), models.join("leak/xgboost-model")).unwrap();
    let room = (job.read(MODEL).len() * 4 * 101).to_string();
    let server =
        job.serve(&[("SAGEMAKER_MULTI_MODEL", "true"), ("HEDGEROW_MEMORY_FOR_MODELS", &room)]);
    let load = |name: &str, path: &str| {
        server
            .call(
                "POST /models",
                &[],
                json!({"model_name": name, "url": models.join(path)}).to_string(),
            )
            .status
    };
    let invoke = |accept| {
        server.call("POST /models/a%20b/invoke", &[("Content-Type", CSV), ("Accept", accept)], ROWS)
    };
    assert_eq!(
        [invoke("").status, load("a b", "a/model"), load("a b", "a/model")],
        [404, 200, 409]
    );
    let elsewhere = job.path().join("model").display().to_string();
    assert_eq!(
        ["../model", &elsewhere, "leak", "absent"].map(|path| load("b", path)),
        [403, 403, 403, 404]
    );
    assert_eq!(server.call("POST /models", &[], "{}").status, 400);
    crate::process::signal("HUP", server.process.0.id());
    for accept in ["", JSON, "application/*"] {
        assert_eq!(invoke(accept).json(), json!([rows[0][0], rows[1][0]]));
    }
    assert_eq!(invoke("csv").ok(), format!("{:?},{:?}", rows[0][0], rows[1][0]));
    assert_eq!(invoke("application/jsonlines").status, 415);

    assert!((0..100).all(|idx| load(&format!("m{idx:03}"), "a/model") == 200));
    assert_eq!(load("last", "a/model"), 507);
    let page = server.call("GET /models", &[], "").json();
    let rest = server.call(
        &format!("GET /models?next_page_token={}", page["nextPageToken"].as_str().unwrap()),
        &[],
        "",
    );
    assert_eq!(
        rest.json(),
        json!({"models": [{"modelName": "m099", "modelUrl": models.join("a/model")}]})
    );
    assert_eq!(server.call("GET /models/a%20b", &[], "").json(), page["models"][0]);
    assert_eq!(
        ["DELETE", "DELETE", "GET"]
            .map(|method| server.call(&format!("{method} /models/a%20b"), &[], "").status),
        [200, 404, 404]
    );
    assert_eq!(load("last", "a/model"), 200);
}

#[test]
fn an_old_models_tree_limit_applies() {
    let job = trained(BINARY);
    let mut model = job.model();
    model.set_attribute("best_ntree_limit", Some("2"));
    job.put(MODEL, model.to_bytes_as("ubj").unwrap());
    let answers = crate::serve::numbers(&job.serve(&[]).invoke(CSV, CSV, ROWS).ok());
    assert_eq!(answers, job.predictions(&format!("--rounds 2 {MODEL}")));
    assert_ne!(answers, job.predictions(&format!("--rounds 4 {MODEL}")));
}

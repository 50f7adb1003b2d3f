//! `hedgerow sagemaker`, on job folders.
//!
//! A test whose name starts with `f` and a number covers the difference from AWS's container that
//! has that number in `docs/sagemaker.md`.
#![cfg(all(target_os = "linux", feature = "sagemaker", feature = "serve"))]

mod data;
mod formats;
mod hosts;
mod kfold;
mod restarts;
mod rules;
mod scores;
mod serving;

use std::fs;
use std::ops::{Deref, Range};
use std::process::Command;

use hedgerow::Model;
use serde_json::{Value, json};

use crate::process::Process;
use crate::{Finished, Scratch, assert_has};

const MODEL: &str = "model/xgboost-model";
const BINARY: &str = "objective=binary:logistic max_depth=3";

/// The folder of a job on one host.
struct JobFolder(Scratch);

impl Deref for JobFolder {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

/// A number from 0 up to 1 that looks random.
fn draw(row: usize, stream: u64) -> f64 {
    let mixed = (0..3).fold(row as u64 * 16 + stream + 1, |x, _| {
        (x ^ x >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    (mixed >> 54) as f64 / 1024.0
}

/// Lines of CSV: the `label` of four features and some noise, and those features.
fn table(rows: Range<usize>, label: impl Fn([f64; 4], f64) -> f64) -> String {
    let line = |row| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|stream| draw(row, stream));
        format!("{},{a},{b},{c},{d}\n", label([a, b, c, d], draw(row, 4)))
    };
    rows.map(line).collect()
}

fn two_classes(rows: Range<usize>) -> String {
    table(rows, |[a, b, ..], noise| f64::from(a + b + 0.6 * noise > 1.3))
}

fn three_classes(rows: Range<usize>) -> String {
    table(rows, |[a, ..], noise| (2.7 * a + 0.3 * noise).floor())
}

fn as_libsvm(csv: &str) -> String {
    let entry = |(idx, value): (usize, &str)| format!(" {idx}:{value}");
    let line = |line: &str| {
        let (label, values) = line.split_once(',').unwrap();
        format!("{label}{}\n", values.split(',').enumerate().map(entry).collect::<String>())
    };
    csv.lines().map(line).collect()
}

impl JobFolder {
    /// With `name=value` pairs as hyperparameters, and CSV of two classes in both channels.
    fn new(hyperparameters: &str) -> Self {
        let job = Self::of_channels(hyperparameters, "text/csv", &["train", "validation"]);
        job.put("input/data/train/rows.csv", two_classes(0..300));
        job.put("input/data/validation/more.csv", two_classes(300..400));
        job
    }

    /// With only a training channel, of one file.
    fn of_file(hyperparameters: &str, content_type: &str, content: impl AsRef<[u8]>) -> Self {
        let job = Self::of_channels(hyperparameters, content_type, &["train"]);
        job.put("input/data/train/rows", content);
        job
    }

    fn of_channels(hyperparameters: &str, content_type: &str, names: &[&str]) -> Self {
        let job = Self(Scratch::new());
        job.set(hyperparameters);
        let channel = json!({"ContentType": content_type, "TrainingInputMode": "File", "S3DistributionType": "FullyReplicated"});
        job.configure("inputdata", names.iter().map(|&name| (name, channel.clone())).collect());
        job.configure("resource", json!({"current_host": "algo-1", "hosts": ["algo-1"]}));
        job
    }

    fn set(&self, hyperparameters: &str) {
        let entry = |pair: &str| {
            pair.split_once('=').map(|(name, text)| format!("{}: {}", json!(name), json!(text)))
        };
        let entries: Vec<String> = hyperparameters.split_whitespace().filter_map(entry).collect();
        self.put("input/config/hyperparameters.json", format!("{{{}}}", entries.join(", ")));
    }

    fn configure(&self, name: &str, config: Value) {
        self.put(&format!("input/config/{name}config.json"), config.to_string());
    }

    fn set_channel(&self, channel: &str, key: &str, value: &str) {
        let mut channels: Value =
            serde_json::from_slice(&self.read("input/config/inputdataconfig.json")).unwrap();
        channels[channel][key] = value.into();
        self.configure("inputdata", channels);
    }

    fn with_checkpoints(self) -> Self {
        self.configure("checkpoint", json!({"LocalPath": self.path().join("saved")}));
        self
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path().join(name).parent().unwrap()).unwrap();
        self.write(name, content);
    }

    fn remove(&self, name: &str) {
        let path = self.path().join(name);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path().join(folder)).into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    fn model(&self) -> Model {
        Model::load(self.path().join(MODEL)).unwrap()
    }

    fn sagemaker(&self, arguments: &str) -> Command {
        let mut command = self.command(&format!("sagemaker {arguments}"));
        command.env("SAGEMAKER_BASE_DIR", self.path());
        command
    }

    fn start(&self) -> Process {
        Process::start(&mut self.sagemaker("train"))
    }

    #[track_caller]
    fn train(&self) -> Finished {
        self.start().expect(0)
    }

    /// Trains, and gives the model's file.
    #[track_caller]
    fn bytes(&self) -> Vec<u8> {
        self.train();
        self.read(MODEL)
    }

    /// The model's bytes, without what it remembers of having been trained on sparse rows.
    fn bytes_as_dense(&self) -> Vec<u8> {
        self.train();
        let mut model = self.model();
        model.set_schema(model.schema().clone().with_zero_as_absent(false)).unwrap();
        model.to_bytes_as("ubj").unwrap()
    }

    /// Checks that the job fails with an error of this `class`, and leaves no model.
    #[track_caller]
    fn assert_fails(&self, class: &str, parts: &[&str]) {
        let (log, failure) = (self.start().expect(1).stderr, self.text("output/failure"));
        assert!(
            failure.starts_with(&format!("{class}Error: ")) && log.contains(&failure),
            "{failure}"
        );
        assert_has(&failure, parts);
        assert_eq!(self.names_in("model"), [""; 0]);
    }
}

/// The value of a field of a log line.
#[track_caller]
fn score(line: &str, name: &str) -> f64 {
    let value = line.split('\t').find_map(|field| field.strip_prefix(name)?.strip_prefix(':'));
    value.unwrap_or_else(|| panic!("no {name} in {line}")).parse().unwrap()
}

fn last_line(finished: &Finished) -> &str {
    finished.stdout.lines().last().unwrap()
}

//! A job's metrics and timing as JSON Lines.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use serde_json::Value;

use crate::{Callback, Error, Flow, History, Result, Series};

/// A [`Callback`] that writes a line to a file for each round:
///
/// ```json
/// {"round":0,"seconds":0.012,"metrics":{"valid":{"logloss":0.61,"auc":null}}}
/// ```
///
/// `seconds` is that round's own time, and a value that is not finite is `null`. The file is
/// replaced when there is first something to write. A resumed job writes the rounds of its
/// checkpoint first, so the file has each round once.
#[derive(Debug)]
pub struct TrainingLog {
    path: PathBuf,
    file: Option<File>,
    n_written: usize,
}

impl TrainingLog {
    /// A log to be written to `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), file: None, n_written: 0 }
    }

    fn catch_up(&mut self, history: &History) -> Result<()> {
        let unwritten = self.n_written..history.rounds().len();
        self.n_written = unwritten.end;
        let lines: String = unwritten.map(|round_idx| line(history, round_idx)).collect();
        let write = |file: &mut Option<File>| match file {
            Some(file) => file.write_all(lines.as_bytes()),
            None => file.insert(File::create(&self.path)?).write_all(lines.as_bytes()),
        };
        write(&mut self.file).map_err(|error| Error::from(error).in_file(&self.path))
    }
}

impl Callback for TrainingLog {
    fn after_resuming(&mut self, history: &History) -> Result<()> {
        self.catch_up(history)
    }

    fn after_round(&mut self, history: &History) -> Result<Flow> {
        self.catch_up(history).map(|()| Flow::Continue)
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

/// Not through a [`Value`], whose maps would lose the order of the sets and the metrics.
fn line(history: &History, round_idx: usize) -> String {
    let of_set = |series: &[Series]| {
        let score = |one: &Series| entry(&one.metric, Value::from(one.values[round_idx]));
        entry(&series[0].set, object(series.iter().map(score)))
    };
    let members = [
        entry("round", history.rounds().start + round_idx),
        entry("seconds", Value::from(history.seconds()[round_idx])),
        entry("metrics", object(history.series().chunk_by(|a, b| a.set == b.set).map(of_set))),
    ];
    object(members.into_iter()) + "\n"
}

fn entry(name: &str, json: impl std::fmt::Display) -> String {
    format!("{}:{json}", Value::from(name))
}

fn object(entries: impl Iterator<Item = String>) -> String {
    format!("{{{}}}", entries.collect::<Vec<_>>().join(","))
}

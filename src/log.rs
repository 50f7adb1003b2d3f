//! A job's metrics and timing as JSON Lines.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use serde::{Serialize, Serializer};

use crate::{Callback, Error, Flow, History, Result, Series, Warnings};

/// A [`Callback`] that writes a line to a file for each round:
///
/// ```json
/// {"round":0,"seconds":0.012,"metrics":{"valid":{"logloss":0.61,"auc":null}}}
/// ```
///
/// `seconds` is that round's own time, and a value that is not finite is `null`. The file is
/// replaced when there is first something to write. A resumed job writes the rounds of its
/// checkpoint first, so the file has each round once.
///
/// A file that cannot be created is an error. After that, a failed write ends the log and not the
/// job, with a warning unless the reader of a pipe has left.
#[derive(Debug)]
pub struct TrainingLog {
    path: PathBuf,
    file: Option<File>,
    n_written: usize,
    has_ended: bool,
    warnings: Warnings,
}

impl TrainingLog {
    /// A log to be written to `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let (path, warnings) = (path.into(), Warnings::default());
        Self { path, file: None, n_written: 0, has_ended: false, warnings }
    }

    /// Sets where the warning of a failed write goes, in place of standard error.
    #[must_use]
    pub fn warnings(self, warnings: Warnings) -> Self {
        Self { warnings, ..self }
    }

    fn catch_up(&mut self, history: &History) -> Result<()> {
        if self.has_ended {
            return Ok(());
        }
        let unwritten = self.n_written..history.rounds().len();
        self.n_written = unwritten.end;
        let mut lines = Vec::new();
        for round_idx in unwritten {
            let line = Line {
                round: history.rounds().start + round_idx,
                seconds: history.seconds()[round_idx],
                metrics: Sets(history.series(), round_idx),
            };
            serde_json::to_writer(&mut lines, &line).map_err(Error::other)?;
            lines.push(b'\n');
        }
        let file = self.file.take().map_or_else(|| File::create(&self.path), Ok);
        let file = file.map_err(|error| Error::from(error).in_file(&self.path))?;
        if let Err(error) = self.file.insert(file).write_all(&lines) {
            self.has_ended = true;
            if error.kind() != ErrorKind::BrokenPipe {
                let path = self.path.display();
                self.warnings.warn(format!("{path}: {error}; training goes on without its log"));
            }
        }
        Ok(())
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

#[derive(Serialize)]
struct Line<'a> {
    round: usize,
    seconds: f64,
    metrics: Sets<'a>,
}

/// The scores of one round by set, in the order of the history.
struct Sets<'a>(&'a [Series], usize);

/// The scores of one round on one set, by metric.
struct Scores<'a>(&'a [Series], usize);

impl Serialize for Sets<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let sets = self.0.chunk_by(|a, b| a.set == b.set);
        serializer.collect_map(sets.map(|series| (&series[0].set, Scores(series, self.1))))
    }
}

impl Serialize for Scores<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|one| (&one.metric, one.values[self.1])))
    }
}

//! Reads the JSON Lines that `train --log` writes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use hedgerow::{Error, Result, Warnings};
use hedgerow_report::Report;
use serde_json::Value;

const EXPECTED: &str =
    r#"expected what train --log writes, like {"round":0,"metrics":{"valid.csv":{"rmse":0.5}}}"#;

pub(super) fn add_curves<'a>(
    mut report: Report<'a>,
    path: &Path,
    warnings: &Warnings,
) -> Result<Report<'a>> {
    let mut has_metrics = false;
    let mut lines = BufReader::new(File::open(path)?).split(b'\n').zip(1usize..).peekable();
    while let Some((line, number)) = lines.next() {
        let line = line?;
        let entry = match serde_json::from_slice::<Value>(&line) {
            Ok(entry) => entry,
            Err(_) if line.trim_ascii().is_empty() => continue,
            // A job that was killed may have left its last line unfinished.
            Err(error) if error.is_eof() && lines.peek().is_none() => break,
            Err(_) => Value::Null,
        };
        let scores =
            scores(&entry).ok_or_else(|| Error::data(format!("line {number}: {EXPECTED}")))?;
        for (set, metric, round, value) in scores {
            (report, has_metrics) = (report.curve(set, metric, round, [value]), true);
        }
    }
    if !has_metrics {
        warnings
            .warn(format!("{} holds no metrics; train with --valid or --holdout", path.display()));
    }
    Ok(report)
}

/// The set, metric, round and value of each score in a log line, or `None` if it is malformed.
fn scores(entry: &Value) -> Option<Vec<(&str, &str, usize, f64)>> {
    let (round, mut scores) = (entry["round"].as_u64()?.try_into().ok()?, Vec::new());
    for (set, metrics) in entry["metrics"].as_object()? {
        for (metric, value) in metrics.as_object()? {
            let value = if value.is_null() { f64::NAN } else { value.as_f64()? };
            scores.push((set.as_str(), metric.as_str(), round, value));
        }
    }
    Some(scores)
}

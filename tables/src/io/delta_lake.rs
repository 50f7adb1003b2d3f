//! Replays a Delta Lake table's log. Its folder keeps the files of earlier versions too, and only
//! the log says which are current.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use hedgerow_core::{Error, Result};
use percent_encoding::percent_decode_str;
use serde_json::Value;

/// The files of the table's latest version, or `None` if `folder` is no Delta Lake table.
pub(super) fn current_files(folder: &Path) -> Result<Option<BTreeSet<PathBuf>>> {
    let log = folder.join("_delta_log");
    if !log.is_dir() {
        return Ok(None);
    }
    let mut commits = BTreeSet::new();
    for entry in log.read_dir()? {
        let name = entry?.file_name();
        commits
            .extend(name.to_str().and_then(|name| name.strip_suffix(".json")?.parse::<u64>().ok()));
    }
    if commits.last().is_none_or(|&last| last != commits.len() as u64 - 1) {
        return Err(unsupported("whose log no longer has every commit"));
    }
    let mut files = BTreeSet::new();
    for version in commits {
        let path = log.join(format!("{version:020}.json"));
        replay(&path, folder, &mut files).map_err(|error| error.in_file(path))?;
    }
    match files.iter().find(|file| !file.is_file()) {
        Some(file) => Err(unsupported(&format!("that lacks its file {}", file.display()))),
        None => Ok(Some(files)),
    }
}

/// Applies one commit to the `files` of the table in `folder`.
fn replay(commit: &Path, folder: &Path, files: &mut BTreeSet<PathBuf>) -> Result<()> {
    let (text, mut added) = (std::fs::read(commit)?, Vec::new());
    for action in serde_json::Deserializer::from_slice(&text).into_iter() {
        let action: Value = action.map_err(Error::data)?;
        if !action["add"]["deletionVector"].is_null() {
            return Err(unsupported("with deletion vectors"));
        }
        let mapping = &action["metaData"]["configuration"]["delta.columnMapping.mode"];
        if mapping.as_str().is_some_and(|mode| mode != "none") {
            return Err(unsupported("with column mapping"));
        }
        let file = |kind: &str| {
            let path = percent_decode_str(action[kind]["path"].as_str()?).decode_utf8_lossy();
            Some(folder.join(&*path))
        };
        added.extend(file("add"));
        file("remove").map(|removed| files.remove(&removed));
    }
    // A commit's actions have no order, and one that adds a file again wins.
    files.extend(added);
    Ok(())
}

fn unsupported(which: &str) -> Error {
    Error::data(format!("it is a Delta Lake table {which}; save its rows as plain Parquet"))
}

//! Checks on output paths, made before any work is done.
//!
//! An output must be writable and must not be an input. It may replace only an earlier output of
//! its own [`Kind`], since `-o part*.csv` expands to a table that the command does not read.

mod kind;

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};

use hedgerow::formats::files_read;
use hedgerow::{Error, Model, files};
use same_file::Handle;

pub(crate) use kind::Kind;

use crate::error::{CliError, CliResult};

/// Fails unless an output of this `kind` can be written to `path` with no loss.
pub(crate) fn check<'a>(
    path: &Path,
    kind: Kind,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> CliResult {
    let refusal = |problem| Err(CliError::Usage(format!("writing {} {problem}", path.display())));
    if let Some(input) = overwritten_input(path, inputs) {
        let input = input.display();
        return refusal(format!("would overwrite the input {input}; choose another name"));
    }
    if let Some(advice) = kind.wrong_extension(path) {
        return Err(CliError::Usage(format!("{}: {advice}", path.display())));
    }
    let in_file = |error| Error::from(error).in_file(path);
    if !kind.may_replace(path).map_err(in_file)? {
        let noun = kind.noun();
        return refusal(format!(
            "would overwrite a file that is not {noun}; choose another name, or remove that file"
        ));
    }
    match kind {
        Kind::Model => Model::check_save_path(path)?,
        // A log is written in place, so its folder may be read-only.
        Kind::Log if path.is_file() => {
            File::options().write(true).open(path).map_err(in_file)?;
        }
        _ => files::check_writable(path)?,
    }
    Ok(())
}

/// Fails if two of `paths` lead to the same file, whether or not it exists yet.
pub(crate) fn check_distinct<'a>(paths: impl IntoIterator<Item = &'a Path>) -> CliResult {
    let mut seen = HashSet::new();
    // A terminal or a pipe can take several outputs.
    for path in paths.into_iter().filter(|path| path.is_file() || !path.exists()) {
        let in_folder =
            || Some(files::folder_of(path).canonicalize().ok()?.join(path.file_name()?));
        if !seen.insert(path.canonicalize().ok().or_else(in_folder).unwrap_or(path.to_owned())) {
            let problem = format!("{} is named for two outputs; rename one", path.display());
            return Err(CliError::Usage(problem));
        }
    }
    Ok(())
}

/// Where the output of an unfinished job goes: `path`, unless that would replace an earlier result.
/// Then `m.json` gives the first free name of `m.partial.json`, `m.partial-2.json` and so on.
pub(crate) fn unfinished_path(path: &Path) -> PathBuf {
    if !path.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0) {
        return path.to_owned();
    }
    files::first_free_path("partial", |mark| {
        let parts = [path.file_stem(), Some(mark.as_ref()), path.extension()];
        let name: OsString = parts.into_iter().flatten().collect::<Vec<_>>().join(".".as_ref());
        path.with_file_name(name)
    })
}

/// The input that is the same file as `output`. That may be a file in an input folder, or a side
/// file such as `.weight`. Links are followed.
fn overwritten_input<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Option<PathBuf> {
    // Only regular files are compared, since that opens them, which would disturb a pipe.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let written = handle(output)?;
    inputs.into_iter().find_map(|input| {
        if input.as_os_str() == "-" {
            return Handle::stdin().is_ok_and(|stdin| stdin == written).then(|| input.clone());
        }
        // If the files cannot be listed, reading will fail too and say why.
        let mut files = files_read(input).unwrap_or_default().into_iter();
        files.find(|file| handle(file).is_some_and(|read| read == written))
    })
}

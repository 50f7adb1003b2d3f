//! Checks on output paths, made before any work is done.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hedgerow::Error;
use hedgerow::formats::files_read;
use same_file::Handle;

use crate::error::{CliError, CliResult};

/// Extensions of formats other than CSV.
const NOT_CSV: [&str; 8] = ["parquet", "arrow", "feather", "json", "xlsx", "gz", "zst", "hedgerow"];

/// Fails if `output` is the same file as an input, as a file in an input folder, or as an input's
/// side file such as `.weight`. Links are followed.
pub(crate) fn check_not_an_input<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> CliResult {
    // Only regular files are compared, since that opens them, which would disturb a pipe.
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let Some(written) = handle(output) else { return Ok(()) };
    let overwritten = |input: &PathBuf| {
        if input.as_os_str() == "-" {
            return Handle::stdin().is_ok_and(|stdin| stdin == written).then(|| input.clone());
        }
        // If the files cannot be listed, reading will fail too and say why.
        let mut files = files_read(input).unwrap_or_default().into_iter();
        files.find(|file| handle(file).is_some_and(|read| read == written))
    };
    match inputs.into_iter().find_map(overwritten) {
        Some(input) => Err(CliError::Usage(format!(
            "-o {} would overwrite the input {}; choose another name",
            output.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// Fails if `path` is a folder, is in a folder that does not exist, or has another format's
/// extension.
pub(crate) fn check_csv_path(path: &Path) -> CliResult {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if NOT_CSV.contains(&extension.as_str()) {
        let problem = format!("-o {}: predictions are written as CSV; use .csv", path.display());
        return Err(CliError::Usage(problem));
    }
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let problem = if path.is_dir() {
        ErrorKind::IsADirectory.into()
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        io::Error::new(ErrorKind::NotFound, "its folder does not exist")
    } else {
        return Ok(());
    };
    Err(Error::from(problem).in_file(path).into())
}

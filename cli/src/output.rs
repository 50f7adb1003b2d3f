//! Checks on where a result is to go, made before any work is spent on it.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use hedgerow::Error;

use crate::failure::{Failure, Outcome};

/// Extensions that promise something other than CSV.
const NOT_CSV: [&str; 6] = ["parquet", "json", "xlsx", "gz", "zst", "hedgerow"];

/// Refuses an output that is one of the inputs, under whatever name.
pub(crate) fn check_spares<'a>(
    output: &Path,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Outcome {
    // Comparing opens both, which would disturb a pipe.
    let is_output = |input: &&PathBuf| {
        input.is_file()
            && output.is_file()
            && same_file::is_same_file(input, output).unwrap_or(false)
    };
    match inputs.into_iter().find(is_output) {
        Some(input) => Err(Failure::WrongCall(format!(
            "-o {} would overwrite the input {}; choose another name",
            output.display(),
            input.display()
        ))),
        None => Ok(()),
    }
}

/// Refuses a path that CSV cannot or should not be written to.
pub(crate) fn check_csv_path(path: &Path) -> Outcome {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    if NOT_CSV.contains(&extension.as_str()) {
        let problem = format!("-o {}: predictions are written as CSV; use .csv", path.display());
        return Err(Failure::WrongCall(problem));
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

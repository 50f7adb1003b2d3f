//! The files of a channel's folder that are data, and whether two channels share any.

use std::path::{Path, PathBuf};

use hedgerow::Warnings;
use walkdir::WalkDir;

use crate::failure::{Failure, Outcome};
use crate::layout::names_in;

/// A file in the folder itself is at depth 1.
const MAX_DEPTH: usize = 3;

/// The data files, in the order of their paths. A folder that does not exist has none.
pub(crate) fn data_files(folder: &Path, warnings: &Warnings) -> Outcome<Vec<PathBuf>> {
    let (mut files, mut too_deep) = (Vec::new(), Vec::new());
    for entry in
        folder.exists().then(|| WalkDir::new(folder).follow_links(true)).into_iter().flatten()
    {
        let entry = entry.map_err(Failure::user)?;
        let (name, path) = (entry.file_name().to_string_lossy(), entry.path());
        if !entry.file_type().is_file() {
            continue;
        }
        if name.starts_with('.') {
            return Err(Failure::user(format!("{} is a hidden file; remove it", path.display())));
        }
        let is_cache =
            name.contains(".cache") && (name.contains("dtrain") || name.contains("dval"));
        if !name.starts_with('_') && !is_cache && size(path) > 0 {
            if entry.depth() > MAX_DEPTH { &mut too_deep } else { &mut files }
                .push(path.to_owned());
        }
    }
    if let Some(first) = too_deep.iter().min() {
        let (n_files, first) = (too_deep.len(), first.display());
        warnings
            .warn(format!("files over two folders deep are left out: {n_files}, such as {first}"));
    }
    files.sort_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Ok(files)
}

/// Warns of files that look to be in both channels. Their contents are not compared.
pub(crate) fn warn_of_redundancy(folders: [&Path; 2], warnings: &Warnings) {
    let [train, validation] = folders;
    let [train_path, validation_path] = folders.map(|path| path.display());
    if train.file_name() == validation.file_name() {
        return warnings.warn(format!(
            "the train channel, {train_path}, and the validation channel, {validation_path}, have \
             the same name, so they may be the same data"
        ));
    }
    let mut names: Vec<String> = names_in(train).collect();
    names.sort_unstable();
    for name in names {
        let [own, other] = folders.map(|folder| folder.join(&name));
        if size(&own) > 0 && size(&own) == size(&other) {
            let (n_bytes, own, other) = (size(&own), own.display(), other.display());
            warnings.warn(format!(
                "{own} and {other} have the same name and the same size, {n_bytes} bytes, so \
                 validation may be on the training data"
            ));
        }
    }
}

/// The size of a file, or 0 for anything else.
fn size(path: &Path) -> u64 {
    path.metadata().ok().filter(|about| about.is_file()).map_or(0, |about| about.len())
}

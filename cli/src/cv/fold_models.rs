//! The folder of `--fold-models`. A server takes all its models for one ensemble, so it must hold
//! the folds of only one run.

use std::fs;
use std::path::{Path, PathBuf};

use hedgerow::{Error, Fold, Result, files};

use crate::error::CliResult;
use crate::outputs::Kind;
use crate::setup::TrainSetup;

/// Makes the folder, and checks the first fold's file and those that [`save`] would replace.
pub(super) fn prepare(folder: &Path, first_name: &str, setup: &TrainSetup) -> CliResult {
    fs::create_dir_all(folder).map_err(|error| Error::from(error).in_file(folder))?;
    let mut paths = folds_in(folder)?;
    paths.push(fold_path(folder, first_name));
    paths.sort();
    paths.dedup();
    setup.check_outputs(&paths.iter().map(|path| (&**path, Kind::Model)).collect::<Vec<_>>())
}

/// Saves the `folds` in place of an earlier run's. Unfinished folds go into a subfolder instead.
pub(super) fn save(
    folder: &Path,
    names: &[String],
    folds: &[Fold],
    setup: &TrainSetup,
) -> Result<()> {
    let earlier = folds_in(folder)?;
    if setup.is_unfinished() && !earlier.is_empty() {
        let inner = files::first_free_path("partial", |name| folder.join(name));
        fs::create_dir(&inner).map_err(|error| Error::from(error).in_file(&inner))?;
        setup.warnings.warn(format!(
            "the job is unfinished, so it keeps the folds in {} and writes {}",
            folder.display(),
            inner.display()
        ));
        return save(&inner, names, folds, setup);
    }
    let paths: Vec<PathBuf> = names.iter().map(|name| fold_path(folder, name)).collect();
    folds.iter().zip(&paths).try_for_each(|(fold, path)| fold.trained.model.save(path))?;
    let mut stale = earlier.iter().filter(|path| !paths.contains(path));
    stale.try_for_each(|path| {
        fs::remove_file(path).map_err(|error| Error::from(error).in_file(path))
    })
}

fn fold_path(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("fold-{name}.hedgerow"))
}

/// The files that are named as folds are, such as `fold-2.hedgerow` and `fold-3.2.hedgerow`.
fn folds_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_fold = |path: &PathBuf| {
        let name = || path.file_name()?.to_str()?.strip_prefix("fold-")?.strip_suffix(".hedgerow");
        name().is_some_and(|name| name.splitn(2, '.').all(|part| part.parse::<u32>().is_ok()))
    };
    let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>();
    Ok(list().map_err(|error| error.in_file(folder))?.into_iter().filter(is_fold).collect())
}

//! Writing files so that a failure leaves what was there untouched.

use std::fs::{self, File, Metadata};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{self, Path, PathBuf};
use std::sync::Mutex;

use tempfile::NamedTempFile;

use crate::threads::lock;
use crate::{Error, Result};

/// This process's temporary files. A signal runs no destructor, so its handler needs this list.
static TEMPORARY_FILES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Calls `write` on a temporary file beside `path`, syncs the file, then renames it to `path`.
///
/// A link is followed and kept. A pipe or a device cannot be replaced, so it is written directly.
pub fn write_atomically(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    // Only I/O errors get this path, since `write`'s other errors are often about its input file.
    replace(path, write).map_err(|error| match error {
        Error::Io(_) => error.in_file(path),
        other => other,
    })
}

/// Fails if [`write_atomically`] could not write to `path`, or if the file there is read-only. It
/// changes nothing, so call it before the work whose result is to be saved.
pub fn check_writable(path: &Path) -> Result<()> {
    let check = || match existing(path)? {
        // Opening a pipe would disturb its reader.
        Some(metadata) if !metadata.is_file() => Ok(()),
        Some(_) => {
            File::options().write(true).open(path)?;
            Temporary::beside(&fs::canonicalize(path)?).map(drop)
        }
        None => Temporary::beside(path).map(drop),
    };
    check().map_err(|error| Error::from(error).in_file(path))
}

/// Removes the temporary files of the writes in progress, and calls `exit`, which should end the
/// process. No other write can start in between.
pub fn remove_temporary_files_and(exit: impl FnOnce()) {
    let paths = lock(&TEMPORARY_FILES);
    paths.iter().for_each(|path| drop(fs::remove_file(path)));
    exit();
}

/// What is at `path`, if anything. Fails if `path` cannot name a file.
fn existing(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_dir() => Err(ErrorKind::IsADirectory.into()),
        Ok(metadata) => Ok(Some(metadata)),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        Err(_) if path.to_string_lossy().ends_with(path::is_separator) => {
            Err(ErrorKind::IsADirectory.into())
        }
        Err(_) if !folder_of(path).is_dir() => {
            Err(io::Error::new(ErrorKind::NotFound, "its folder does not exist"))
        }
        Err(_) => Ok(None),
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// The first path that does not exist, of those that `path_of` gives for `mark`, `mark-2`, `mark-3`
/// and so on.
pub fn first_free_path(mark: &str, path_of: impl Fn(&str) -> PathBuf) -> PathBuf {
    let (mut path, mut number) = (path_of(mark), 1);
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = path_of(&format!("{mark}-{number}"));
    }
    path
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return fill(&File::options().write(true).open(path)?, write);
    }
    let path = if existing.is_some() { &fs::canonicalize(path)? } else { path };
    let Temporary { file, _listing } = Temporary::beside(path)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    fill(file.as_file(), write)?;
    file.as_file().sync_all()?;
    // Without the lock, the rename could report a file that a signal's handler has just removed.
    let _paths = lock(&TEMPORARY_FILES);
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// A hidden file, which is removed when it is dropped.
struct Temporary {
    file: NamedTempFile,
    _listing: Listing,
}

/// An entry of [`TEMPORARY_FILES`].
struct Listing(PathBuf);

impl Temporary {
    fn beside(path: &Path) -> io::Result<Self> {
        let mut paths = lock(&TEMPORARY_FILES);
        // Not `tempfile_in`, which would make the file private and name it in its errors.
        let file = tempfile::Builder::new()
            .prefix(".hedgerow-")
            .make_in(folder_of(path), |path| File::create_new(path))?;
        paths.push(file.path().to_owned());
        Ok(Self { _listing: Listing(file.path().to_owned()), file })
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        lock(&TEMPORARY_FILES).retain(|path| *path != self.0);
    }
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(file);
    write(&mut writer)?;
    Ok(writer.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failed_write_leaves_the_old_file_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("model");
        write_atomically(&path, |out| Ok(out.write_all(b"old")?)).unwrap();
        let failed = write_atomically(&path, |out| {
            out.write_all(b"half")?;
            Err(Error::data("stopped"))
        });
        assert_eq!(failed.unwrap_err().to_string(), "stopped");
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

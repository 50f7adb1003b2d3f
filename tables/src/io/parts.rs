//! Expands a path into the files of a table: one file, standard input, or the parts in a folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use hedgerow_core::{Error, Result};
use walkdir::{DirEntry, WalkDir};

use super::delta_lake;
use super::stream::{Reader, Stream, spool};

const STDIN: &str = "-";

/// The column name and value from a Hive partition folder, which is named `key=value`.
pub(crate) type PartitionKey = (String, String);

/// One file of a table.
#[derive(Debug)]
pub(crate) struct Part {
    /// The file's path, or "standard input".
    pub(crate) name: PathBuf,
    pub(crate) keys: Vec<PartitionKey>,
    is_stdin: bool,
    /// A temporary copy of a pipe's content, which is read in place of the pipe.
    copy: Option<File>,
}

/// What a LIBSVM file's side file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SideFileKind {
    Groups,
    Weights,
    BaseMargins,
}

/// The extensions of side files. `query` is LightGBM's, and the others are XGBoost's.
const SIDE_EXTENSIONS: [(&str, SideFileKind); 4] = [
    ("group", SideFileKind::Groups),
    ("query", SideFileKind::Groups),
    ("weight", SideFileKind::Weights),
    ("base_margin", SideFileKind::BaseMargins),
];

/// The files that a [`TableReader`](crate::TableReader) may read for `path`: the file itself or a
/// folder's parts, and their side files. Standard input has none.
pub fn files_read(path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for part in Part::list_any(path.as_ref())? {
        files.extend(part.side_files().into_iter().map(|(_, file)| file.name));
        files.extend((!part.is_stdin).then_some(part.name));
    }
    Ok(files)
}

impl Part {
    /// The parts at `path`, in row order. Fails if there are none.
    pub(crate) fn list(path: &Path) -> Result<Vec<Self>> {
        let parts = Self::list_current(path)?;
        if parts.is_empty() {
            let problem = "the folder has no file to read, hidden and empty ones aside";
            return Err(Error::data(problem).in_file(path));
        }
        Ok(parts)
    }

    /// The non-empty parts at `path`, for one worker among several. There may be none.
    pub(crate) fn list_share(path: &Path) -> Result<Vec<Self>> {
        let mut parts = Self::list_current(path)?;
        parts.retain(|part| !part.is_empty());
        Ok(parts)
    }

    fn list_any(path: &Path) -> Result<Vec<Self>> {
        if path.as_os_str() == STDIN {
            return Ok(vec![Self { is_stdin: true, ..Self::new("standard input".into()) }]);
        }
        if !path.is_dir() {
            return Ok(vec![Self::new(path.to_owned())]);
        }
        in_folder(path).map_err(|error| error.in_file(path))
    }

    /// As `list_any`, without the files that a Delta Lake table has replaced.
    fn list_current(path: &Path) -> Result<Vec<Self>> {
        let mut parts = Self::list_any(path)?;
        if let Some(current) =
            delta_lake::current_files(path).map_err(|error| error.in_file(path))?
        {
            parts.retain(|part| current.contains(&part.name));
        }
        Ok(parts)
    }

    pub(crate) fn new(name: PathBuf) -> Self {
        Self { name, keys: Vec::new(), is_stdin: false, copy: None }
    }

    /// Opens the part, and decompresses it if need be.
    pub(crate) fn open(&self) -> Result<Stream> {
        match self.copy.as_ref() {
            Some(mut copy) => Stream::of_file(copy.rewind().and_then(|()| copy.try_clone())?),
            None if self.is_stdin => Stream::new(stdin()?),
            None => Stream::of_file(File::open(&self.name)?),
        }
    }

    /// Makes the part readable more than once, by copying it into `folder` if it is a pipe.
    pub(crate) fn spooled(self, folder: &Path) -> Result<Self> {
        let copy = || match self.is_stdin {
            true => spool(stdin()?, folder).map(Some),
            false if self.name.is_file() => Ok(None),
            false => spool(Box::new(File::open(&self.name)?), folder).map(Some),
        };
        Ok(Self { copy: copy().map_err(|error| error.in_file(&self.name))?, ..self })
    }

    /// Whether the part is blank, as those that Spark writes for a task with no rows are.
    fn is_empty(&self) -> bool {
        // An empty stream is shorter than this, even when compressed.
        const SMALL: u64 = 512;
        self.name.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() < SMALL)
            && self.open().is_ok_and(|stream| stream.head().trim_ascii().is_empty())
    }

    /// The part's side files. Those of `a.gz` may also be named after `a`.
    pub(crate) fn side_files(&self) -> Vec<(SideFileKind, Self)> {
        if self.is_stdin || !self.name.is_file() {
            return Vec::new();
        }
        let is_compressed = self.name.extension().is_some_and(|end| end == "gz" || end == "zst");
        let plain = is_compressed.then(|| self.name.with_extension(""));
        let find = |(extension, side): (&str, SideFileKind)| {
            let names = [&self.name].into_iter().chain(&plain);
            let name = names.map(|n| n.with_added_extension(extension)).find(|n| n.is_file())?;
            Some((side, Self::new(name)))
        };
        SIDE_EXTENSIONS.into_iter().filter_map(find).collect()
    }
}

fn stdin() -> Result<Reader> {
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    if IS_TAKEN.swap(true, Ordering::Relaxed) {
        return Err(Error::data("it is named twice, but can be read only once; use a file"));
    }
    Ok(Box::new(io::stdin()))
}

fn in_folder(folder: &Path) -> Result<Vec<Part>> {
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let walk = walk.sort_by_key(|entry| natural_key(entry.file_name()));
    let mut parts = Vec::new();
    for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
        let entry = entry.map_err(Error::data)?;
        if entry.file_type().is_file() {
            let folders = entry.path().strip_prefix(folder).ok().and_then(Path::parent);
            let keys = folders.into_iter().flatten().filter_map(key_and_value).collect();
            parts.push(Part { keys, ..Part::new(entry.into_path()) });
        }
    }
    let sides = parts.iter().flat_map(Part::side_files).map(|(_, file)| file.name);
    let sides: HashSet<PathBuf> = sides.collect();
    parts.retain(|part| !sides.contains(&part.name) && !part.is_empty());
    Ok(parts)
}

/// Whether an entry is metadata that Spark, Hadoop, Excel or a file manager leaves among the data.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_key = entry.file_type().is_dir() && name.contains('=');
    name.starts_with('.')
        || (name.starts_with('_') && !is_key)
        || name.starts_with("~$")
        || name.ends_with(".crc")
        || ["Thumbs.db", "desktop.ini"].contains(&&*name)
}

/// A sort key that compares runs of digits as numbers, so that `part-2` comes before `part-10`.
/// Ties go by bytes.
fn natural_key(name: &OsStr) -> (Vec<u8>, Vec<u8>) {
    let (name, mut key) = (name.as_encoded_bytes(), Vec::new());
    for run in name.chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit()) {
        let digits = &run[run.iter().take_while(|&&byte| byte == b'0').count()..];
        if run[0].is_ascii_digit() {
            key.push(b'0');
            key.extend((digits.len() as u64).to_be_bytes());
        }
        key.extend(digits);
    }
    (key, name.to_vec())
}

/// Parses the name of a Hive partition folder, `key=value`.
fn key_and_value(folder: &OsStr) -> Option<PartitionKey> {
    const NULL: &str = "__HIVE_DEFAULT_PARTITION__";
    let (key, value) = folder.to_str()?.split_once('=').filter(|(key, _)| !key.is_empty())?;
    let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((decode(key), if value == NULL { String::new() } else { decode(value) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_are_ordered_by_value() {
        let names =
            ["0", "9", "10", "a", "a-0", "a-02", "a-2", "a-2.1", "a-10", "a.csv", "a1", "b"];
        assert!(names.is_sorted_by(|a, b| natural_key(a.as_ref()) < natural_key(b.as_ref())));
    }
}

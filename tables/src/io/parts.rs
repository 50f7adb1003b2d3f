//! The files that a path stands for: itself, standard input, or the parts in a folder.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use hedgerow_core::{Error, Result, Warnings};
use walkdir::{DirEntry, WalkDir};

use super::stream::{Reader, Stream, spool};

const STDIN: &str = "-";

/// A column that a folder named `key=value` gives the rows in it, and its value.
pub(crate) type Key = (String, String);

/// One file of a table.
#[derive(Debug)]
pub(crate) struct Part {
    /// Its path, or what messages call standard input.
    pub(crate) name: PathBuf,
    pub(crate) keys: Vec<Key>,
    is_stdin: bool,
    /// What came through a pipe, which is read in its place.
    copy: Option<File>,
}

/// What a file named after a LIBSVM file can add to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Groups,
    Weights,
    BaseMargins,
}

/// `query` is LightGBM's, and the others XGBoost's.
const SIDES: [(&str, Side); 4] = [
    ("group", Side::Groups),
    ("query", Side::Groups),
    ("weight", Side::Weights),
    ("base_margin", Side::BaseMargins),
];

/// The files that a [`TableReader`](crate::TableReader) may read for `path`: the file itself or a
/// folder's parts, and their side files. Standard input has none.
pub fn files_read(path: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for part in Part::list_any(path.as_ref(), &Warnings::silent())? {
        files.extend(part.side_files().into_iter().map(|(_, file)| file.name));
        files.extend((!part.is_stdin).then_some(part.name));
    }
    Ok(files)
}

impl Part {
    /// At least one part, in the order of their rows.
    pub(crate) fn list(path: &Path, warnings: &Warnings) -> Result<Vec<Self>> {
        let parts = Self::list_any(path, warnings)?;
        if parts.is_empty() {
            let problem = "the folder has no file to read, hidden and empty ones aside";
            return Err(Error::data(problem).in_file(path));
        }
        Ok(parts)
    }

    /// The parts of one worker among several, which may have none.
    pub(crate) fn list_share(path: &Path, warnings: &Warnings) -> Result<Vec<Self>> {
        let mut parts = Self::list_any(path, warnings)?;
        parts.retain(|part| !part.is_empty());
        Ok(parts)
    }

    fn list_any(path: &Path, warnings: &Warnings) -> Result<Vec<Self>> {
        if path.as_os_str() == STDIN {
            return Ok(vec![Self { is_stdin: true, ..Self::new("standard input".into()) }]);
        }
        if !path.is_dir() {
            return Ok(vec![Self::new(path.to_owned())]);
        }
        if path.join("_delta_log").is_dir() {
            warnings.warn(format!(
                "{}: its Delta Lake log is not read, so rows that were deleted or replaced count too",
                path.display()
            ));
        }
        in_folder(path).map_err(|error| error.in_file(path))
    }

    pub(crate) fn new(name: PathBuf) -> Self {
        Self { name, keys: Vec::new(), is_stdin: false, copy: None }
    }

    /// Its bytes, decompressed.
    pub(crate) fn open(&self) -> Result<Stream> {
        match self.copy.as_ref() {
            Some(mut copy) => Stream::of_file(copy.rewind().and_then(|()| copy.try_clone())?),
            None if self.is_stdin => Stream::new(stdin()?),
            None => Stream::of_file(File::open(&self.name)?),
        }
    }

    /// The same part, such that it can be read twice. A pipe is copied into `folder` for that.
    pub(crate) fn spooled(self, folder: &Path) -> Result<Self> {
        let copy = || match self.is_stdin {
            true => spool(stdin()?, folder).map(Some),
            false if self.name.is_file() => Ok(None),
            false => spool(Box::new(File::open(&self.name)?), folder).map(Some),
        };
        Ok(Self { copy: copy().map_err(|error| error.in_file(&self.name))?, ..self })
    }

    /// Whether it holds nothing, as a job's part does if its worker had no rows.
    fn is_empty(&self) -> bool {
        // No empty stream is longer than this, compressed.
        const SMALL: u64 = 512;
        self.name.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() < SMALL)
            && self.open().is_ok_and(|stream| stream.head().trim_ascii().is_empty())
    }

    /// The side files that exist. Those of `a.gz` may be named after `a` too.
    pub(crate) fn side_files(&self) -> Vec<(Side, Self)> {
        if self.is_stdin || !self.name.is_file() {
            return Vec::new();
        }
        let is_compressed = self.name.extension().is_some_and(|end| end == "gz" || end == "zst");
        let plain = is_compressed.then(|| self.name.with_extension(""));
        let find = |(extension, side): (&str, Side)| {
            let names = [&self.name].into_iter().chain(&plain);
            let name = names.map(|n| n.with_added_extension(extension)).find(|n| n.is_file())?;
            Some((side, Self::new(name)))
        };
        SIDES.into_iter().filter_map(find).collect()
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

/// Whether this is a note that Spark, Hadoop, Excel or a desktop leaves among the data.
fn is_hidden(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_key = entry.file_type().is_dir() && name.contains('=');
    name.starts_with('.')
        || (name.starts_with('_') && !is_key)
        || name.starts_with("~$")
        || name.ends_with(".crc")
        || ["Thumbs.db", "desktop.ini"].contains(&&*name)
}

/// Orders runs of digits as numbers, so that `part-2` comes before `part-10`, and then by bytes.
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

/// The column and value that a folder named `key=value` stands for, as Hive writes them.
fn key_and_value(folder: &OsStr) -> Option<Key> {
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

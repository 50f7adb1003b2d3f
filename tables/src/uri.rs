//! XGBoost's data URIs, such as `path?format=csv&label_column=0`.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use hedgerow_core::data::Schema;
use hedgerow_core::params::ParamValue;
use hedgerow_core::{Dataset, Error, Result, Warnings};

use crate::driver::TableReader;
use crate::options::Purpose;

const OPTIONS: &str = "format=libsvm or csv, label_column, weight_column, a delimiter of one \
                       character, and indexing_mode=0, 1 or -1";

/// The index of a LIBSVM file's first column, from XGBoost's `indexing_mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IndexingMode {
    /// `0`: indices are taken as written.
    #[default]
    Zero,
    /// `1`: they count from 1.
    One,
    /// `-1`: they count from 1 unless some index is 0.
    Guess,
}

impl ParamValue for IndexingMode {
    fn parse(text: &str) -> Option<Self> {
        [Self::Zero, Self::One, Self::Guess].into_iter().find(|mode| mode.show() == text)
    }

    fn expected() -> String {
        "0, 1 or -1".to_owned()
    }

    fn show(&self) -> String {
        ["0", "1", "-1"][*self as usize].to_owned()
    }
}

impl IndexingMode {
    /// The same rows, with their columns counted from 0.
    pub fn apply(self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        match self {
            Self::Zero => Ok(data),
            Self::One => {
                data.counted_from_one().map_err(|error| Error::param("indexing_mode", error))
            }
            Self::Guess => Ok(data.counted_from_one().unwrap_or(data)),
        }
    }
}

/// The dataset in a file that [`Dataset::to_bytes`] filled, or `None` if the file is of another kind.
pub fn read_saved(path: &Path) -> Result<Option<Dataset<'static>>> {
    // A pipe would lose what is read from it here.
    if !path.is_file() {
        return Ok(None);
    }
    let read = || {
        let mut start = Vec::new();
        File::open(path)?.take(Dataset::MAGIC.len() as u64).read_to_end(&mut start)?;
        (start == Dataset::MAGIC).then(|| Dataset::from_bytes(&std::fs::read(path)?)).transpose()
    };
    read().map_err(|error: Error| error.in_file(path))
}

/// A file, and how XGBoost is told to read it.
pub struct DataUri {
    /// The file.
    pub path: PathBuf,
    reader: TableReader,
    indexing_mode: IndexingMode,
    is_unlabelled: bool,
}

impl DataUri {
    /// Splits `uri` at its question mark, and checks the options after that.
    pub fn parse(uri: &str) -> Result<Self> {
        if uri.contains('#') {
            return Err(Error::data(format!(
                "got {uri:?}; expected no #cache after the path, since data is held in memory"
            )));
        }
        let (path, options) = uri.split_once('?').unwrap_or((uri, ""));
        let (mut reader, mut indexing_mode) = (TableReader::new(), IndexingMode::Zero);
        let (mut is_csv, mut has_label, mut has_names) = (false, false, false);
        for option in options.split('&').filter(|option| !option.is_empty()) {
            match option.split_once('=').unwrap_or((option, "")) {
                ("format", "libsvm") | ("label_column" | "weight_column", "-1") => {}
                ("format", "csv") => is_csv = true,
                (role @ ("label_column" | "weight_column"), column) if !column.is_empty() => {
                    let is_label = role == "label_column";
                    reader = if is_label { reader.label(column) } else { reader.weight(column) };
                    (is_csv, has_label) = (true, has_label || is_label);
                    has_names |= column.parse::<usize>().is_err();
                }
                ("delimiter", mark) if let Ok(mark) = mark.parse() => {
                    reader = reader.delimiter(mark)
                }
                ("indexing_mode", mode) if let Some(mode) = IndexingMode::parse(mode) => {
                    indexing_mode = mode
                }
                _ => {
                    let problem = format!("cannot read with {option:?}; the options are {OPTIONS}");
                    return Err(Error::data(problem));
                }
            }
        }
        if is_csv {
            reader = reader.header(has_names);
        }
        Ok(Self { path: path.into(), reader, indexing_mode, is_unlabelled: is_csv && !has_label })
    }

    /// Whether it says CSV and names no label column.
    pub fn is_unlabelled(&self) -> bool {
        self.is_unlabelled
    }

    /// Reads the table. With no `model`, its schema is inferred.
    pub fn read(
        &self,
        model: Option<(Purpose, &Schema)>,
        n_threads: usize,
        warnings: Warnings,
    ) -> Result<Dataset<'static>> {
        if let Some(data) = read_saved(&self.path)? {
            return Ok(data);
        }
        let (reader, paths) =
            (self.reader.clone().threads(n_threads).warnings(warnings), [&self.path]);
        self.indexing_mode.apply(match model {
            Some((purpose, schema)) => reader.read_for(purpose, schema, &paths)?,
            None if self.is_unlabelled => reader.without_labels().read(&paths)?,
            None => reader.read(&paths)?,
        })
    }
}

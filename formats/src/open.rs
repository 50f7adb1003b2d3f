//! From paths to open files, each in the hands of its format's module.

use std::path::Path;

use hedgerow_core::{Dataset, Error, Result, threads};

use crate::dense::Source;
use crate::detect::{Format, detect};
use crate::reader::Request;
use crate::{csv, dense, libsvm, parquet};

/// What a reader has been told of its files, as against their columns.
#[derive(Clone, Debug, Default)]
pub(crate) struct FileOptions {}

impl Request<'_> {
    pub(crate) fn read(self, paths: &[impl AsRef<Path>]) -> Result<Dataset<'static>> {
        let paths: Vec<&Path> = paths.iter().map(AsRef::as_ref).collect();
        threads::install(self.options.n_threads, || {
            let (mut tables, mut sparse) = (Vec::new(), Vec::new());
            for &path in &paths {
                match self.open(path).map_err(|error| error.in_file(path))? {
                    Opened::Table(source) => tables.push((path, source)),
                    Opened::Libsvm(text) => sparse.push((path, text)),
                }
            }
            match (tables.first(), sparse.first()) {
                (Some(_), None) => dense::read(tables, self),
                (None, Some(_)) => libsvm::read(sparse, self),
                (None, None) => Err(Error::data("no file was given to read")),
                (Some((table, _)), Some((libsvm, _))) => Err(Error::data(format!(
                    "{} is LIBSVM and {} is not, so they cannot be one table",
                    libsvm.display(),
                    table.display()
                ))),
            }
        })
    }

    fn open(self, path: &Path) -> Result<Opened> {
        refuse_folder(path)?;
        let bytes = std::fs::read(path)?;
        Ok(match detect(&bytes)? {
            Format::Csv => Opened::Table(csv::open(bytes, self)?),
            Format::Parquet => Opened::Table(parquet::open(bytes)?),
            Format::Libsvm => Opened::Libsvm(bytes),
        })
    }
}

pub(crate) fn refuse_folder(path: &Path) -> Result<()> {
    match path.is_dir() {
        true => Err(Error::data("it is a folder; name the files in it")),
        false => Ok(()),
    }
}

enum Opened {
    Table(Box<dyn Source>),
    Libsvm(Vec<u8>),
}

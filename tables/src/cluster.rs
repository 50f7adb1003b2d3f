//! One table in the files of several workers.
//!
//! Each worker reads only its own files. They agree on the format and the columns here, and on what
//! the columns hold through a survey of all their rows.

use std::sync::Arc;

use hedgerow_core::{Collective, Context, Dataset, Error, Result, Warnings};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::columns::{Column, Heading};
use crate::container::Part;
use crate::open::mixed_formats;
use crate::reader::{Request, TableReader};

impl TableReader {
    /// Makes [`read`](Self::read) and [`read_for`](Self::read_for) collective: every worker must
    /// call them together, each with its own files. The result is [joined](Dataset::join), and is
    /// this worker's rows of what one process would read from all the files in rank order.
    ///
    /// A worker may have no files, or empty ones. A query's rows must all be with one worker.
    pub fn cluster(mut self, collective: Arc<dyn Collective>) -> Self {
        self.collective = Some(collective);
        self
    }
}

/// A worker's first file of each kind, by name.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Opening<'a> {
    table: Option<(String, Vec<Column<'a>>)>,
    libsvm: Option<String>,
}

impl<'a> Opening<'a> {
    pub(crate) fn add_table(
        &mut self,
        part: &Part,
        heading: &Heading,
        request: Request<'a>,
    ) -> Result<()> {
        // Beside LIBSVM, the mixture is the fault to report.
        if self.table.is_none() {
            let columns = match self.libsvm {
                Some(_) => Vec::new(),
                None => heading.choose(request).map_err(|error| error.in_file(&part.name))?,
            };
            self.table = Some((part.name.display().to_string(), columns));
        }
        Ok(())
    }

    pub(crate) fn add_libsvm(&mut self, part: &Part) {
        self.libsvm.get_or_insert_with(|| part.name.display().to_string());
    }

    /// The columns of the first file of all workers, or nothing if the table is LIBSVM.
    pub(crate) fn agree(self, request: Request<'a>) -> Result<Option<Vec<Column<'a>>>> {
        let first = |own: Self, later: Self| Self {
            table: own.table.or(later.table),
            libsvm: own.libsvm.or(later.libsvm),
        };
        let all = request.exchange(self)?.into_iter().fold(Self::default(), first);
        match (all.table, all.libsvm) {
            (Some((_, columns)), None) => Ok(Some(columns)),
            (None, Some(_)) => Ok(None),
            (Some((table, _)), Some(libsvm)) => Err(mixed_formats(libsvm.as_ref(), table.as_ref())),
            (None, None) if request.is_solo() => Err(Error::data("no file was given to read")),
            (None, None) => Err(Error::data("no worker has a file with anything in it")),
        }
    }
}

impl Request<'_> {
    pub(crate) fn is_solo(self) -> bool {
        self.options.collective.as_ref().is_none_or(|collective| collective.n_workers() == 1)
    }

    pub(crate) fn rank(self) -> usize {
        self.options.collective.as_ref().map_or(0, |collective| collective.rank())
    }

    /// Every worker's `value`, in rank order.
    pub(crate) fn exchange<T: Serialize + DeserializeOwned>(self, value: T) -> Result<Vec<T>> {
        let Some(collective) = &self.options.collective else { return Ok(vec![value]) };
        Context::join(Arc::clone(collective), 0, Warnings::silent())?.exchange(value)
    }

    pub(crate) fn join(self, data: Dataset<'static>) -> Result<Dataset<'static>> {
        self.options.collective.iter().cloned().try_fold(data, Dataset::join)
    }

    pub(crate) fn abort(self, error: &Error) {
        self.options.collective.iter().for_each(|collective| collective.abort(error));
    }
}

//! Builds one dataset on disk from batches of rows, for out-of-core training.

mod codes;
mod targets;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use hedgerow_support::memory::Budget;
use hedgerow_support::{limits, threads};
use ndarray::Array2;

use super::dataset::Dataset;
use super::features::{Features, Store};
use super::summary::DatasetSummary;
use crate::matrix::{Pages, RowFile, recode};
use crate::{Error, Result};
use codes::FeatureCodes;
use targets::TargetFile;

/// How much memory a [`Pager`]'s dataset and the training on it may take, and where the rest goes.
#[derive(Clone, Debug)]
#[must_use]
pub struct Paging {
    memory_limit: u64,
    folder: Option<PathBuf>,
    n_threads: usize,
}

impl Paging {
    /// A limit in bytes. All the paged datasets of a process count against it together.
    pub fn new(memory_limit_bytes: u64) -> Self {
        Self { memory_limit: memory_limit_bytes, folder: None, n_threads: 0 }
    }

    /// Sets the folder for pages, which must exist. By default it is the system's temporary
    /// folder, which may be a RAM disk. The files have no names, so none is ever left behind.
    pub fn folder(self, path: impl Into<PathBuf>) -> Self {
        Self { folder: Some(path.into()), ..self }
    }

    /// Sets the number of threads for taking in batches. Zero means every core.
    pub fn threads(self, n_threads: usize) -> Self {
        Self { n_threads, ..self }
    }
}

/// Makes one dataset of batches that need never be in memory together. Training on it gives the
/// model of the whole table, byte for byte.
///
/// The batches are merged as [`Dataset::join`] merges workers' shares: they may list different
/// categories and classes, and sparse ones may differ in width. A query's rows must all be in one.
///
/// ```
/// use hedgerow_core::data::{Pager, Paging};
/// use hedgerow_core::{Dataset, ndarray::array};
///
/// let mut pager = Pager::new(Paging::new(500_000_000))?;
/// for (height, kind) in [(12.0f32, "yew"), (30.0, "ash")] {
///     pager.push(&Dataset::new(array![[height]])?.with_text_labels([kind])?)?;
/// }
/// let data = pager.finish()?;
/// assert_eq!(data.schema().classes().unwrap(), ["ash", "yew"]);
/// # Ok::<(), hedgerow_core::Error>(())
/// ```
pub struct Pager {
    budget: Budget,
    n_threads: usize,
    n_batches: usize,
    /// The merged summary of the non-empty batches, and the number of the first such batch.
    summary: Option<(DatasetSummary, usize)>,
    /// The result, if no batch has rows.
    first_empty: Option<Dataset<'static>>,
    raw: RowFile,
    codes: FeatureCodes,
    targets: TargetFile,
    precision_losses: BTreeMap<usize, &'static str>,
    /// Whether a batch was written only in part.
    is_broken: bool,
}

impl Pager {
    /// An empty pager, or an error if its folder is not writable.
    pub fn new(paging: Paging) -> Result<Self> {
        let folder = paging.folder.unwrap_or_else(std::env::temp_dir);
        let n_bytes = usize::try_from(paging.memory_limit).unwrap_or(usize::MAX);
        let budget = Budget::limited(n_bytes, folder);
        budget.file()?;
        Ok(Self {
            n_threads: paging.n_threads,
            n_batches: 0,
            summary: None,
            first_empty: None,
            raw: RowFile::new(&budget),
            codes: FeatureCodes::default(),
            targets: TargetFile::new(&budget),
            precision_losses: BTreeMap::new(),
            is_broken: false,
            budget,
        })
    }

    /// Adds the next rows. It keeps nothing of the batch but the function that
    /// [names its rows](Dataset::with_row_names), which should therefore be small.
    pub fn push(&mut self, batch: &Dataset<'_>) -> Result<()> {
        self.check_not_broken()?;
        self.n_batches += 1;
        if batch.n_rows() == 0 {
            self.first_empty.get_or_insert_with(|| batch.clone().into_owned());
            return Ok(());
        }
        limits::check("rows", self.raw.n_rows().saturating_add(batch.n_rows()), limits::MAX_ROWS)?;
        let summary = DatasetSummary::of(batch);
        if let Some((merged, first)) = &self.summary
            && let Some(what) = merged.difference(&summary)
        {
            let last = self.n_batches;
            return Err(Error::data(format!(
                "batches {first} and {last} differ in {what}; all need the same columns"
            )));
        }
        if let Some((merged, _)) = &self.summary
            && let Some(shifted) = batch.with_origins_of(&merged.schema)?
        {
            self.n_batches -= 1;
            return self.push(&shifted);
        }
        self.is_broken = true;
        threads::install(self.n_threads, || self.write(batch))?;
        self.is_broken = false;
        match &mut self.summary {
            Some((merged, _)) => merged.include(summary),
            none => *none = Some((summary, self.n_batches)),
        }
        Ok(())
    }

    /// The dataset of all the rows.
    pub fn finish(self) -> Result<Dataset<'static>> {
        self.check_not_broken()?;
        let Some((summary, _)) = self.summary else {
            return self.first_empty.map_or_else(|| Dataset::new(Array2::<f32>::zeros((0, 0))), Ok);
        };
        let schema = summary.schema;
        schema.check()?;
        let recodings = self.codes.recodings_to(&schema)?;
        let targets = self.targets.finish(&summary.targets, &schema, &self.budget)?;
        let pages = Pages::new(self.raw, schema.n_features(), self.budget);
        let store = Store::Paged(pages.recoded(&schema, recodings, &targets));
        let mut data = Dataset::new(Features {
            store,
            precision_losses: self.precision_losses.into_iter().collect(),
        })?;
        (data.schema, data.targets) = (Arc::new(schema), targets);
        data.feature_weights = summary.feature_weights.map(Arc::new);
        Ok(data)
    }

    fn write(&mut self, batch: &Dataset<'_>) -> Result<()> {
        let (schema, recodings) = (batch.schema(), self.codes.recodings_from(batch.schema()));
        let n_before = self.raw.n_rows();
        let values =
            batch.store().raw().map_err(|_| Error::data("page the data before binning it"))?;
        values.for_each_page(&self.budget, |first_row, page| {
            self.codes.record_kinds(page, schema);
            if recodings.is_empty() {
                return self.raw.append(page);
            }
            let error = |row, problem| match batch.targets.row_names {
                Some(_) => batch.targets.row_error(first_row + row, problem),
                None => batch.targets.row_error(n_before + first_row + row, problem),
            };
            self.raw.append(&recode(page, schema, &recodings, error)?)
        })?;
        self.precision_losses.extend(batch.features.precision_losses.iter().copied());
        self.targets.append(batch)
    }

    fn check_not_broken(&self) -> Result<()> {
        match self.is_broken {
            true => Err(Error::data("an earlier batch failed; start again with a new pager")),
            false => Ok(()),
        }
    }
}

impl std::fmt::Debug for Pager {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Pager").field("n_rows", &self.raw.n_rows()).finish_non_exhaustive()
    }
}

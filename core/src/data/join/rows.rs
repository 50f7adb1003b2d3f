//! Row split: each worker holds some of the rows of one table.

use std::sync::Arc;

use ndarray::Array2;

use crate::data::dataset::{Dataset, codes_by_name};
use crate::data::features::{Features, Store};
use crate::data::summary::DatasetSummary;
use crate::matrix::{RawValues, SparseMatrix, recode};
use crate::schema::{Categories, Schema};
use crate::targets::Targets;
use crate::{Collective, Context, Error, Planes, Result, Warnings};

impl Dataset<'_> {
    /// Makes these rows this worker's share of one table: worker 0's rows, then worker 1's, and so
    /// on. Training on it gives every worker the model of that whole table, byte for byte.
    ///
    /// Every worker must call this together, and then go on together: binning, splitting, training
    /// on and evaluating the result are all collective. Prediction is not.
    ///
    /// The workers agree on one schema. Categories and classes keep their order if all list the
    /// same ones, and are otherwise [sorted](crate::data::LevelType::sort). A worker with no rows
    /// need know nothing of the columns. A query's rows must all be with one worker.
    ///
    /// ```
    /// use hedgerow_core::{Dataset, ndarray::array, on_threads};
    ///
    /// let shares = on_threads(2, |worker| {
    ///     let own = Dataset::new(array![[1.0f32]])?.with_text_labels([["yew", "ash"][worker.rank()]])?;
    ///     Ok(own.join(worker)?.schema().clone())
    /// });
    /// assert!(shares.iter().flatten().all(|schema| schema.classes().unwrap() == ["ash", "yew"]));
    /// ```
    pub fn join(self, collective: Arc<dyn Collective>) -> Result<Self> {
        let part = (collective.rank() as u64, self.n_rows());
        self.join_parts(collective, &[part])
    }

    /// As [`join`](Self::join), for a table whose parts have been dealt out in any way.
    ///
    /// These rows are the `parts`, one after another. Each is its position among the parts of all
    /// workers, which must ascend, and its number of rows. A query must lie within one part.
    pub fn join_parts(
        self,
        collective: Arc<dyn Collective>,
        parts: &[(u64, usize)],
    ) -> Result<Self> {
        if collective.n_workers() == 1 {
            return Ok(self);
        }
        let join = || {
            self.check_parts(parts)?;
            let context = Context::join_parts(Arc::clone(&collective), parts, Warnings::silent())?;
            if self.context.column_share().is_some() {
                return Err(Error::data("the data is already joined by its columns"));
            }
            if self.prebinned_max_bin().is_some() {
                return Err(Error::data("workers must join their data before binning it"));
            }
            let merged = DatasetSummary::merge_all(context.exchange(DatasetSummary::of(&self))?)?;
            let mut data = match self.n_rows() {
                0 => no_rows(&merged)?,
                _ => self.recoded(&merged.schema)?,
            };
            data.schema = Arc::new(merged.schema);
            (data.feature_weights, data.context) = (merged.feature_weights.map(Arc::new), context);
            Ok(data)
        };
        join().inspect_err(|error| collective.abort(error))
    }

    /// The workers that hold the table, and this worker's position among them.
    pub fn context(&self) -> &Context {
        &self.context
    }

    fn check_parts(&self, parts: &[(u64, usize)]) -> Result<()> {
        let mut end = 0usize;
        for &(position, n_rows) in parts {
            end = end.saturating_add(n_rows);
            if self
                .targets
                .group_starts
                .as_ref()
                .is_some_and(|all| all.binary_search(&end).is_err())
            {
                return Err(Error::data(format!("part {position} ends in the middle of a query")));
            }
        }
        if end != self.n_rows() || !parts.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Error::data("a worker's parts must ascend, and hold all its rows"));
        }
        Ok(())
    }

    /// The same rows, with the origins of `schema` and the codes that their categories and classes
    /// have in it.
    pub(super) fn recoded(&self, schema: &Schema) -> Result<Self> {
        if let Some(shifted) = self.with_origins_of(schema)? {
            return shifted.recoded(schema);
        }
        let mut recodings = Vec::new();
        for (feature_idx, merged) in schema.categorical_features() {
            match (self.schema.categories(feature_idx), merged) {
                (Some(own), _) if own == merged => {}
                (Some(Categories::Named(own)), Categories::Named(merged)) => {
                    let codes = codes_by_name(merged.iter().map(String::as_str));
                    recodings
                        .push((feature_idx, own.iter().map(|name| codes[name.as_str()]).collect()));
                }
                // An empty table rejects every present value. A wholly missing column passes, since
                // it has no type of its own.
                _ => recodings.push((feature_idx, Vec::new())),
            }
        }
        let mut data = self.clone();
        data.bins = Arc::default();
        if self.targets.is_labelled() {
            data.targets = self.targets_for(schema)?;
        }
        if !recodings.is_empty() || self.n_features() < schema.n_features() {
            let store = match self.store().raw()? {
                RawValues::Paged(pages) => {
                    Store::Paged(pages.recoded(schema, recodings, &self.targets))
                }
                RawValues::Memory(matrix) => {
                    Store::Memory(recode(matrix, schema, &recodings, |row, problem| {
                        self.targets.row_error(row, problem)
                    })?)
                }
            };
            data.features = Arc::new(Features {
                store,
                precision_losses: self.features.precision_losses.clone(),
            });
        }
        Ok(data)
    }
}

/// An empty dataset that has the same kinds of target as the other workers'.
fn no_rows(summary: &DatasetSummary) -> Result<Dataset<'static>> {
    let n_features = summary.schema.n_features();
    let mut data = match summary.is_sparse {
        true => Dataset::new(SparseMatrix::new(n_features, vec![0], vec![], vec![])?)?,
        false => Dataset::new(Array2::<f32>::zeros((0, n_features)))?,
    };
    let planes = |n_outputs| Planes::zeros(0, n_outputs).map(Arc::new);
    let kinds = &summary.targets;
    data.targets = Targets {
        labels: planes(kinds.n_labels)?,
        weights: kinds.has_weights.then(Arc::default),
        base_margin: kinds.n_base_margins.map(planes).transpose()?,
        group_starts: kinds.has_groups.then(|| Arc::new(vec![0])),
        time_bounds: kinds.has_time_bounds.then(Arc::default),
        ..Targets::unlabelled(0)?
    };
    Ok(data)
}

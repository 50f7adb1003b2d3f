//! Column split: each worker holds some of the columns of one table.
//!
//! The dataset takes the schema of the whole table, but stores only its own features.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use ndarray::Array2;
use serde::{Deserialize, Serialize};

use crate::collective::ColumnShare;
use crate::data::dataset::Dataset;
use crate::schema::Schema;
use crate::{Collective, Context, Error, Result};

/// What a worker tells the others about its columns.
#[derive(Serialize, Deserialize)]
struct ColumnSummary {
    n_rows: usize,
    schema: Schema,
    feature_weights: Option<Vec<f32>>,
}

impl Dataset<'_> {
    /// Makes these columns this worker's share of one table: worker 0's columns, then worker 1's,
    /// and so on. Training on it gives every worker the model of that whole table, byte for byte.
    ///
    /// Every worker must call this together, with the same rows in the same order, and then go on
    /// together: training on the result, evaluating it and predicting from it are all collective.
    /// No feature's values leave their worker.
    ///
    /// The workers that have labels must have the same ones, and the others are sent a copy. The
    /// same goes for weights, groups, base margins and survival times. A worker may have no
    /// columns, and then needs no rows either.
    ///
    /// ```
    /// use hedgerow_core::{Dataset, ndarray::array, on_threads};
    ///
    /// let shares = on_threads(2, |worker| {
    ///     let own = Dataset::new(array![[1.0f32]])?.with_feature_names([["age", "size"][worker.rank()]])?;
    ///     Ok(own.join_columns(worker)?.schema().clone())
    /// });
    /// assert!(shares.iter().flatten().all(|schema| schema.feature_names().unwrap() == ["age", "size"]));
    /// ```
    pub fn join_columns(self, collective: Arc<dyn Collective>) -> Result<Self> {
        if collective.n_workers() == 1 {
            return Ok(self);
        }
        self.try_join_columns(&collective).inspect_err(|error| collective.abort(error))
    }

    /// As [`join_columns`](Self::join_columns), for other rows of the columns that this worker holds
    /// of the joined `training` data. Sparse rows need it, since they may end before its last one.
    pub fn join_columns_like(mut self, training: &Dataset<'_>) -> Result<Self> {
        let Some(share) = training.context.column_share() else { return Ok(self) };
        if self.features.is_sparse() && self.schema.names.is_none() {
            self.schema = Arc::new(self.schema.select(&Vec::from_iter(0..share.features.len())));
            self.feature_weights = None;
        }
        self.join_columns(Arc::clone(&share.collective))
    }

    /// The features that this worker stores, as a table of their own.
    pub fn own_columns(&self) -> Cow<'_, Self> {
        let Some(share) = self.context.column_share() else { return Cow::Borrowed(self) };
        Cow::Owned(Self {
            schema: Arc::new(self.schema.select(&share.features().collect::<Vec<_>>())),
            feature_weights: None,
            context: Context::solo(self.context.warnings().clone()),
            bins: Arc::default(),
            ..self.clone()
        })
    }

    fn try_join_columns(mut self, collective: &Arc<dyn Collective>) -> Result<Self> {
        if !self.context.everyone().is_solo() {
            return Err(Error::data("the data is already joined with other workers'"));
        }
        if self.is_paged() {
            return Err(Error::data(
                "a column split needs each worker's columns in memory; drop the memory limit, or \
                 split by rows",
            ));
        }
        if self.prebinned_max_bin().is_some() {
            return Err(Error::data("workers must join their data before binning it"));
        }
        let mut share = ColumnShare { collective: Arc::clone(collective), features: 0..0 };
        let everyone = Context::of_columns(share.clone()).everyone();
        let summaries = everyone.exchange(ColumnSummary {
            n_rows: self.n_rows(),
            schema: self.schema().clone(),
            feature_weights: self.feature_weights().map(<[f32]>::to_vec),
        })?;
        let n_rows = common_rows(&summaries)?;
        check_consistent(&summaries)?;
        let mut schema = whole_schema(&summaries)?;
        if self.n_rows() != n_rows {
            self = Dataset::new(Array2::<f32>::zeros((n_rows, 0)))?;
        }
        let first = summaries.iter().take(collective.rank()).map(ColumnSummary::n_features).sum();
        share.features = first..first + self.n_features();
        let weights: Vec<f32> =
            summaries.into_iter().filter_map(|summary| summary.feature_weights).flatten().collect();

        let mut data = self.with_common_targets(&everyone)?;
        (schema.classes, schema.class_type) = (data.schema.classes.clone(), data.schema.class_type);
        data.schema = Arc::new(schema);
        data.feature_weights = (!weights.is_empty()).then(|| Arc::new(weights));
        (data.context, data.bins) = (Context::of_columns(share), Arc::default());
        // The other workers' missing-value markers apply to these columns too.
        data.with_markers_as_nan()
    }
}

impl ColumnSummary {
    fn n_features(&self) -> usize {
        self.schema.n_features
    }
}

fn common_rows(summaries: &[ColumnSummary]) -> Result<usize> {
    let has_table =
        |(_, summary): &(usize, &ColumnSummary)| summary.n_rows > 0 || summary.n_features() > 0;
    let mut tables = summaries.iter().enumerate().filter(has_table);
    let Some((first_rank, first)) = tables.next() else { return Ok(0) };
    match tables.find(|(_, summary)| summary.n_rows != first.n_rows) {
        Some((rank, summary)) => Err(Error::data(format!(
            "worker {first_rank} has {} rows, and worker {rank} has {}; under a column split all \
             need the same rows, in the same order",
            first.n_rows, summary.n_rows
        ))),
        None => Ok(first.n_rows),
    }
}

/// Checks that the workers agree on the properties that apply to all columns or to none.
fn check_consistent(summaries: &[ColumnSummary]) -> Result<()> {
    let traits = |summary: &ColumnSummary| {
        [
            (summary.schema.names.is_some(), "whether the features have names"),
            (summary.schema.absent_is_zero(), "whether absent values are zero"),
            (summary.feature_weights.is_some(), "whether the features have weights"),
        ]
    };
    let mut holders = summaries.iter().enumerate().filter(|(_, summary)| summary.n_features() > 0);
    let Some((first_rank, first)) = holders.next() else { return Ok(()) };
    for (rank, summary) in holders {
        if let Some(((_, what), _)) =
            traits(first).iter().zip(traits(summary)).find(|(a, b)| *a != b)
        {
            return Err(Error::data(format!("workers {first_rank} and {rank} differ in {what}")));
        }
    }
    Ok(())
}

/// The schema of all the workers' columns in rank order, without the classes.
fn whole_schema(summaries: &[ColumnSummary]) -> Result<Schema> {
    let (mut whole, mut holders) = (Schema::numeric(0), HashMap::new());
    for (rank, ColumnSummary { schema, .. }) in summaries.iter().enumerate() {
        for name in schema.feature_names().into_iter().flatten() {
            if let Some(first_rank) = holders.insert(name, rank) {
                return Err(Error::data(format!(
                    "workers {first_rank} and {rank} both have a column {name:?}; under a column \
                     split each feature is with one worker, so ignore or rename one"
                )));
            }
            Arc::make_mut(whole.names.get_or_insert_default()).push(name.clone());
        }
        let first = whole.n_features;
        let categorical = schema.categorical.iter();
        whole.categorical.extend(categorical.map(|(idx, kinds)| (first + idx, kinds.clone())));
        whole.level_types.extend(schema.level_types.iter().map(|(idx, &its)| (first + idx, its)));
        whole.ordered.extend(schema.ordered.iter().map(|idx| first + idx));
        whole.origins.extend(schema.origins.iter().map(|(idx, &its)| (first + idx, its)));
        let first_counted = whole.n_original_columns();
        let left_out = schema.left_out.iter();
        whole.left_out.extend(left_out.map(|(idx, name)| (first_counted + idx, name.clone())));
        whole.n_features += schema.n_features;
        whole.add_missing(schema.missing.iter().cloned());
        whole.is_format_1 |= schema.is_format_1;
        if whole.offset_columns.is_empty() {
            whole.offset_columns.clone_from(&schema.offset_columns);
        }
        whole.positive_class = whole.positive_class.or_else(|| schema.positive_class.clone());
        whole.readings.extend(schema.readings.clone());
        whole.label_name = whole.label_name.or_else(|| schema.label_name.clone());
        whole.survival_columns = whole.survival_columns.or_else(|| schema.survival_columns.clone());
    }
    whole.check()?;
    let has_zeros =
        |summary: &ColumnSummary| summary.n_features() > 0 && summary.schema.absent_is_zero();
    Ok(whole.with_absent_as_zero(summaries.iter().any(has_zeros)))
}

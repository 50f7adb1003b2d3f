//! The `Dataset` type: features, targets and schema, with their builders and accessors.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use hedgerow_support::arrays;
use hedgerow_support::profile;
use hedgerow_support::{limits, threads};
use ndarray::{ArrayView1, ArrayView2, Axis};

use super::features::{Features, Store};
use super::number::Number;
use crate::bins::{BinMatrix, SortedColumn};
use crate::matrix::RawValues;
use crate::schema::{Categories, LevelType, Reading, Schema, SurvivalColumns};
use crate::targets::{RowNames, Targets, TimeBounds};
use crate::{Context, Error, Planes, Result, Warnings};

/// Rows to train on or to score. Cloning it is cheap.
///
/// ```
/// use hedgerow_core::{Dataset, ndarray::array};
///
/// let features = array![[1.0f32, 20.0], [2.0, f32::NAN]];
/// let data = Dataset::new(&features)?
///     .with_feature_names(["age", "size"])?
///     .with_text_labels(["oak", "ash"])?;
/// assert_eq!(data.schema().classes().unwrap(), ["ash", "oak"]);
/// # Ok::<(), hedgerow_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    pub(super) features: Arc<Features<'a>>,
    pub(super) schema: Arc<Schema>,
    pub(super) targets: Targets,
    pub(super) feature_weights: Option<Arc<Vec<f32>>>,
    /// The position of these rows among those of all workers.
    pub(super) context: Context,
    /// The bins last made, kept for the next model trained on this data.
    pub(super) bins: Arc<Mutex<Option<Arc<BinMatrix>>>>,
    /// For data that holds only bins, the sparsity of the original values.
    pub(super) binned_sparsity: Option<Sparsity>,
}

/// What a table with sparse rows stores. Dense rows count as storing every cell, so this does not
/// depend on how the rows are divided among workers or pages.
#[derive(Clone, Copy, Debug)]
pub(super) struct Sparsity {
    pub(super) has_zero: bool,
    pub(super) has_first_column: bool,
}

impl<'a> Dataset<'a> {
    /// Unlabelled rows whose features are all numeric and unnamed.
    pub fn new(features: impl Into<Features<'a>>) -> Result<Self> {
        let features = features.into();
        let (n_rows, n_features) = features.dim();
        limits::check("rows", n_rows, limits::MAX_ROWS)?;
        limits::check("columns", n_features, limits::MAX_FEATURES)?;
        Ok(Self {
            features: Arc::new(features),
            schema: Arc::new(Schema::numeric(n_features)),
            targets: Targets::unlabelled(n_rows)?,
            feature_weights: None,
            context: Context::default(),
            bins: Arc::default(),
            binned_sparsity: None,
        })
    }

    /// Sets how errors name a row, such as by its file and line. Call this before the other
    /// builders.
    #[must_use]
    pub fn with_row_names(
        mut self,
        name: impl Fn(usize) -> String + Send + Sync + 'static,
    ) -> Self {
        self.targets.row_names = Some(RowNames(Arc::new(name)));
        self
    }

    /// Sets the whole schema at once. This is for table readers, which must ensure that names and
    /// levels are distinct, and that the labels are class codes.
    pub fn with_schema(mut self, schema: Schema) -> Result<Self> {
        let (n_described, n_features) = (schema.n_features(), self.n_features());
        if n_described != n_features || self.prebinned_max_bin().is_some() {
            let problem =
                format!("a schema of {n_described} features needs as many, not yet binned");
            return Err(Error::data(problem));
        }
        (self.schema, self.bins) = (Arc::new(schema), Arc::default());
        self.with_markers_as_nan()
    }

    /// Names the features, so that other data is matched to them by name. The names may count the
    /// columns that were [left out](Schema::left_out).
    pub fn with_feature_names(
        mut self,
        names: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        let names = names.into_iter().map(Into::into).collect();
        Arc::make_mut(&mut self.schema).rename(Some(names));
        self.schema.check_names()?;
        Ok(self)
    }

    /// The same data with no names for its columns, so that it is matched by position.
    #[must_use]
    pub fn without_names(mut self) -> Self {
        let schema = Arc::make_mut(&mut self.schema);
        (schema.names, schema.label_name) = (None, None);
        self
    }

    /// Makes one feature categorical. Its values are then codes: whole numbers from 0.
    pub fn with_categories(mut self, feature_idx: usize, categories: Categories) -> Result<Self> {
        if self.prebinned_max_bin().is_some() {
            return Err(Error::data("declare categorical features before binning the data"));
        }
        let schema = Arc::make_mut(&mut self.schema);
        schema.categorical.insert(feature_idx, categories);
        schema.ordered.remove(&feature_idx);
        self.schema.check_categories(feature_idx)?;
        self.bins = Arc::default();
        Ok(self)
    }

    /// Makes one feature categorical, with these `levels` from lowest to highest. A monotone
    /// constraint on the feature follows their order.
    pub fn with_ordered_categories(self, feature_idx: usize, levels: Vec<String>) -> Result<Self> {
        let mut data = self.with_categories(feature_idx, Categories::Named(levels))?;
        Arc::make_mut(&mut data.schema).ordered.insert(feature_idx);
        Ok(data)
    }

    /// Records the original type of a feature's named categories, so that the model can return them
    /// in that type.
    #[must_use]
    pub fn with_level_type(mut self, feature_idx: usize, level_type: LevelType) -> Self {
        Arc::make_mut(&mut self.schema).set_level_type(feature_idx, level_type);
        self
    }

    /// Makes column sampling draw each feature in proportion to its weight. The columns that were
    /// [left out](Schema::left_out) may have weights too, which are dropped.
    pub fn with_feature_weights(
        mut self,
        weights: impl IntoIterator<Item = impl Number>,
    ) -> Result<Self> {
        let mut weights = floats(weights);
        if weights.len() == self.schema.n_original_columns() {
            weights = self.schema.without_left_out(weights);
        }
        let (n_weights, n_features) = (weights.len(), self.n_features());
        if n_weights != n_features {
            return Err(Error::data(format!(
                "got {n_weights} feature weights for {n_features} features"
            )));
        }
        if let Some(feature_idx) = weights.iter().position(|&weight| !is_weight(weight)) {
            let (feature, weight) =
                (self.schema.describe_feature(feature_idx), weights[feature_idx]);
            return Err(Error::data(format!(
                "{feature} has the weight {weight}; expected {WEIGHT}"
            )));
        }
        if weights.iter().all(|&weight| weight == 0.0) {
            return Err(Error::data("every feature weight is 0; expected at least one above 0"));
        }
        self.feature_weights = Some(Arc::new(weights));
        Ok(self)
    }

    /// Gives each row a numeric label.
    pub fn with_labels(self, labels: impl IntoIterator<Item = impl Number>) -> Result<Self> {
        self.with_label_columns(as_column(&floats(labels)))
    }

    /// Gives each row several labels: a rows × labels array.
    pub fn with_label_columns(mut self, labels: ArrayView2<'_, f32>) -> Result<Self> {
        self.targets.labels = self.finite_planes("label", labels)?;
        Arc::make_mut(&mut self.schema).forget_classes();
        Ok(self)
    }

    /// Labels each row with the bounds of its survival time, which [`TimeBounds`] explains. A
    /// lower bound under 0 means 0.
    pub fn with_time_bounds(
        mut self,
        lower: impl IntoIterator<Item = impl Number>,
        upper: impl IntoIterator<Item = impl Number>,
    ) -> Result<Self> {
        let lower: Vec<f32> = lower.into_iter().map(Number::to_f32).collect();
        let upper: Vec<f32> = upper.into_iter().map(Number::to_f32).collect();
        let targets = &self.targets;
        targets.check_values("lower bound", &lower, "a finite time", |t| t < f32::INFINITY)?;
        targets.check_values("upper bound", &upper, "a time above 0, or inf", |t| t > 0.0)?;
        if let Some(row) = (0..lower.len()).find(|&row| lower[row] > upper[row]) {
            let problem =
                format!("the lower bound, {}, is above the upper, {}", lower[row], upper[row]);
            return Err(targets.row_error(row, problem));
        }
        let bounds = lower.into_iter().zip(upper).map(|(from, to)| TimeBounds::new(from, to));
        self.targets.time_bounds = Some(Arc::new(bounds.collect::<Vec<_>>().into()));
        Ok(self)
    }

    /// Records the name of the label's column, for the model to remember.
    #[must_use]
    pub fn with_label_name(mut self, name: impl Into<String>) -> Self {
        Arc::make_mut(&mut self.schema).label_name = Some(name.into());
        self
    }

    /// Records the columns that the survival times came from, for the model to remember.
    #[must_use]
    pub fn with_survival_columns(mut self, columns: SurvivalColumns) -> Self {
        Arc::make_mut(&mut self.schema).survival_columns = Some(columns);
        self
    }

    /// Records how the column of this name was read from a file, for the model to remember.
    #[must_use]
    pub fn with_reading(mut self, column: impl Into<String>, reading: Reading) -> Self {
        if reading != Reading::default() {
            Arc::make_mut(&mut self.schema).readings.insert(column.into(), reading);
        }
        self
    }

    /// Gives each row a weight. A row of weight 2 counts as two rows, and one of weight 0 as none.
    /// The rows of a query group must share theirs.
    pub fn with_weights(self, weights: impl IntoIterator<Item = impl Number>) -> Result<Self> {
        self.with_weight_vec(floats(weights))
    }

    /// As [`with_weights`](Self::with_weights), but in parallel if this is a thread of a pool.
    pub fn with_weight_array(self, weights: ArrayView1<'_, f32>) -> Result<Self> {
        self.with_weight_vec(weights.to_slice().map_or_else(|| weights.to_vec(), arrays::to_vec))
    }

    fn with_weight_vec(mut self, weights: Vec<f32>) -> Result<Self> {
        self.targets.check_values("weight", &weights, WEIGHT, is_weight)?;
        self.targets.weights = Some(Arc::new(weights.into()));
        self.targets.check_group_weights()?;
        self.bins = Arc::default();
        Ok(self)
    }

    /// Starts each row from its own margin, a rows × outputs array, in place of the intercept.
    pub fn with_base_margin(mut self, margins: ArrayView2<'_, f32>) -> Result<Self> {
        self.targets.base_margin = Some(self.finite_planes("base margin", margins)?);
        Ok(self)
    }

    /// These features with the targets, label name, classes and feature weights of `other`, which
    /// must have the same rows.
    pub fn with_targets_of(mut self, other: &Dataset<'_>) -> Result<Self> {
        let (n_rows, n_given) = (self.n_rows(), other.n_rows());
        if n_given != n_rows {
            return Err(Error::data(format!("got the targets of {n_given} rows for {n_rows}")));
        }
        let (own, theirs) = (Arc::make_mut(&mut self.schema), other.schema());
        (own.classes, own.class_type) = (theirs.classes.clone(), theirs.class_type);
        own.positive_class.clone_from(&theirs.positive_class);
        own.label_name.clone_from(&theirs.label_name);
        (self.targets, self.bins) = (other.targets.clone(), Arc::default());
        other.feature_weights().into_iter().try_fold(self, Self::with_feature_weights)
    }

    /// These rows' targets with other `features`, which `schema` describes as for
    /// [`with_schema`](Self::with_schema). Feature weights are dropped.
    pub fn with_features<'b>(
        &self,
        features: impl Into<Features<'b>>,
        schema: Schema,
    ) -> Result<Dataset<'b>> {
        let data = Dataset::new(features)?.with_schema(schema)?;
        if data.n_rows() != self.n_rows() {
            let (n_given, n_rows) = (data.n_rows(), self.n_rows());
            return Err(Error::data(format!("got the features of {n_given} rows for {n_rows}")));
        }
        Ok(Dataset { targets: self.targets.clone(), context: self.context.clone(), ..data })
    }

    /// The same data, with borrowed features copied.
    pub fn into_owned(self) -> Dataset<'static> {
        let features = Arc::new(Arc::unwrap_or_clone(self.features).into_owned());
        let Self { schema, targets, feature_weights, context, bins, binned_sparsity, .. } = self;
        Dataset { features, schema, targets, feature_weights, context, bins, binned_sparsity }
    }

    /// The same data with its features reduced to bins: a quarter of the memory, and no borrow.
    ///
    /// The result can be trained on only with this `max_bin`. Scoring it is exact for models
    /// trained on it, except for rows of weight 0. To any other model, each value looks like the
    /// lowest of its bin. Zero threads means every core.
    pub fn to_binned(&self, max_bin: usize, n_threads: usize) -> Result<Dataset<'static>> {
        let store = Store::Binned(threads::install(n_threads, || self.bins(max_bin))?);
        let features = Features { store, precision_losses: self.features.precision_losses.clone() };
        let binned_sparsity = self.sparsity()?;
        Ok(Dataset { binned_sparsity, ..self.with_rows(features, self.targets.clone()) })
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.targets.n_rows()
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.schema.n_features()
    }

    /// What the columns are called and what they hold.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The labels, weights and starting margins.
    pub fn targets(&self) -> &Targets {
        &self.targets
    }

    /// Each feature's weight in column sampling, or `None` if sampling is uniform.
    pub fn feature_weights(&self) -> Option<&[f32]> {
        self.feature_weights.as_ref().map(|weights| weights.as_slice())
    }

    /// The `max_bin` of data that holds only bins.
    pub fn prebinned_max_bin(&self) -> Option<usize> {
        match &self.features.store {
            Store::Binned(bins) => Some(bins.max_bin()),
            _ => None,
        }
    }

    /// Whether the data came from a [`Pager`](super::Pager), and so is under a memory limit.
    pub fn is_paged(&self) -> bool {
        self.targets.budget().is_limited()
    }

    /// The features in at most `max_bin` bins each, made on first use. The workers of
    /// [joined](Self::join) data must call this together, and get the same cuts.
    pub fn bins(&self, max_bin: usize) -> Result<Arc<BinMatrix>> {
        let cache = || threads::lock(&self.bins);
        if let Some(bins) = cache().as_ref().filter(|bins| bins.max_bin() == max_bin) {
            return Ok(Arc::clone(bins));
        }
        // Do not bin under the lock: while this thread waits for its rayon tasks, it may steal one
        // that needs the lock.
        let bins = self.own_columns().make_bins(max_bin)?;
        *cache() = Some(Arc::clone(&bins));
        Ok(bins)
    }

    fn make_bins(&self, max_bin: usize) -> Result<Arc<BinMatrix>> {
        let refusal = |expected| Error::param("max_bin", format!("got {max_bin}; {expected}"));
        if !(2..=limits::MAX_BINS).contains(&max_bin) {
            return Err(refusal(format!("expected 2 to {}", limits::MAX_BINS)));
        }
        match self.store() {
            Store::Binned(bins) if bins.max_bin() == max_bin => Ok(Arc::clone(bins)),
            Store::Binned(bins) => {
                Err(refusal(format!("the data was binned with {}", bins.max_bin())))
            }
            store => {
                let _phase = profile::enter("binning");
                let Self { schema, targets, context, .. } = self;
                BinMatrix::new(store.raw()?, schema, targets, context, max_bin).map(Arc::new)
            }
        }
    }

    /// The sorted values of each feature that has any, in feature order. The data must be in
    /// memory and not binned.
    pub fn sorted_columns(&self) -> Result<Vec<SortedColumn>> {
        match self.store().raw()? {
            RawValues::Memory(matrix) => Ok(SortedColumn::all_of(matrix)),
            RawValues::Paged(_) => {
                Err(Error::data("this needs the whole table in memory, but it is paged"))
            }
        }
    }

    /// A dataset with other features and targets, and this one's schema and context.
    pub(super) fn with_rows<'b>(&self, features: Features<'b>, targets: Targets) -> Dataset<'b> {
        let (features, schema) = (Arc::new(features), Arc::clone(&self.schema));
        let (feature_weights, context) = (self.feature_weights.clone(), self.context.clone());
        let (bins, binned_sparsity) = Default::default();
        Dataset { features, schema, targets, feature_weights, context, bins, binned_sparsity }
    }

    /// Whether `other` shares this dataset's rows, so that any model gives both the same margins.
    ///
    /// They must share weights too: bins ignore rows of weight 0, so training may misplace those.
    pub fn shares_margins_with(&self, other: &Dataset<'_>) -> bool {
        self.shares_features_with(other)
            && self.targets.base_margin == other.targets.base_margin
            && self.targets.weights == other.targets.weights
    }

    /// Whether `other` shares this dataset's features and schema, as a clone with other targets does.
    pub fn shares_features_with(&self, other: &Dataset<'_>) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.features), Arc::as_ptr(&other.features))
            && self.schema == other.schema
    }

    /// The [bins](Self::bins) last made, if any have been.
    pub fn cached_bins(&self) -> Option<Arc<BinMatrix>> {
        threads::lock(&self.bins).clone()
    }

    /// The same data, to be trained on with these `bins`, which must be of the same features.
    #[must_use]
    pub fn with_cached_bins(self, bins: Arc<BinMatrix>) -> Self {
        Self { bins: Arc::new(Mutex::new(Some(bins))), ..self }
    }

    pub(super) fn is_sparse(&self) -> bool {
        self.features.is_sparse()
    }

    pub(super) fn store(&self) -> &Store<'a> {
        &self.features.store
    }

    /// As [`AlignedFeatures::check_reads`](super::AlignedFeatures::check_reads).
    pub fn check_reads(&self) -> Result<()> {
        self.features.check_reads()
    }

    /// Warns of each feature that lost precision when it became 32-bit floats.
    pub fn warn_of_precision_loss(&self, warnings: &Warnings) {
        for (feature_idx, loss) in &self.features.precision_losses {
            warnings.warn(format!("{} {loss}", self.schema.describe_feature(*feature_idx)));
        }
    }

    fn finite_planes(&self, what: &str, values: ArrayView2<'_, f32>) -> Result<Arc<Planes<f32>>> {
        if values.ncols() == 0 {
            return Err(Error::data(format!("the {what}s have no columns")));
        }
        limits::check(&format!("{what} columns"), values.ncols(), limits::MAX_OUTPUTS)?;
        let planes = Planes::from_array(values);
        for idx in 0..planes.n_outputs() {
            self.targets.check_values(
                what,
                planes.plane(idx),
                "a finite number",
                f32::is_finite,
            )?;
        }
        Ok(Arc::new(planes))
    }
}

pub(super) fn codes_by_name<'n>(names: impl Iterator<Item = &'n str>) -> HashMap<&'n str, f32> {
    names.enumerate().map(|(code, name)| (name, code as f32)).collect()
}

/// The weights that [`is_weight`] allows, as an error message describes them.
const WEIGHT: &str = "a finite number, at least 0";

fn is_weight(weight: f32) -> bool {
    weight.is_finite() && weight >= 0.0
}

fn floats(numbers: impl IntoIterator<Item = impl Number>) -> Vec<f32> {
    numbers.into_iter().map(Number::to_f32).collect()
}

fn as_column(values: &[f32]) -> ArrayView2<'_, f32> {
    ArrayView1::from(values).insert_axis(Axis(1))
}

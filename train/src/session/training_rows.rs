//! The rows that a session trains on, in its model's columns and codes.

use std::sync::Arc;

use hedgerow_core::bins::BinMatrix;
use hedgerow_core::data::Targets;
use hedgerow_core::gradients::GradientPair;
use hedgerow_core::{Context, Dataset, Error, ModelMetadata, Planes, Result, sum_rows};

#[derive(Clone)]
pub(super) struct TrainingRows<'a> {
    /// As the caller has them, by which a watched set is known to be the same rows.
    pub(super) given: Dataset<'a>,
    /// In the model's columns and codes.
    pub(super) data: Dataset<'a>,
    pub(super) targets: Targets,
    /// Cuts ignore rows of weight 0, so training may put those in other leaves than prediction does.
    pub(super) has_zero_weight: bool,
    /// Bins inherited from earlier weights, which are known to cover every row.
    complete_bins: Option<Arc<BinMatrix>>,
}

impl<'a> TrainingRows<'a> {
    /// `data` is `given` in the model's columns. The model notes whether the rows have an offset.
    pub(super) fn new(
        given: &Dataset<'a>,
        data: Dataset<'a>,
        metadata: &mut ModelMetadata,
    ) -> Result<Self> {
        let targets = data.targets_for(&metadata.schema)?;
        metadata.check_labels(&targets)?;
        if targets.base_margin().is_some() {
            metadata.enable_offset();
        }
        let has_zero_weight = targets.weights().is_some_and(|weights| weights.contains(&0.0));
        Ok(Self { given: given.clone(), data, targets, has_zero_weight, complete_bins: None })
    }

    /// Rows for a model that other rows began. Its schema gains their new categories.
    pub(super) fn to_continue(
        given: &Dataset<'a>,
        metadata: &mut ModelMetadata,
        context: &Context,
    ) -> Result<Self> {
        let data = given.with_offsets_of(&metadata.schema, context.warnings())?;
        let (data, schema) = data.for_continued_training(&metadata.schema)?;
        metadata.schema = schema;
        Self::new(given, data, metadata)
    }

    /// Takes the bins of an `earlier` version of the same rows, since binning again for each change
    /// of weights would cost several rounds. Bins that left out rows of weight 0 are made once more,
    /// from all the rows.
    pub(super) fn inherit_bins(&mut self, earlier: &Self, context: &Context) -> Result<()> {
        let Some(mut bins) = earlier.data.cached_bins() else { return Ok(()) };
        let is_complete = earlier.complete_bins.as_ref().is_some_and(|own| Arc::ptr_eq(own, &bins));
        let has_new_weights = self.targets.weights() != earlier.targets.weights();
        if is_complete || context.any(has_new_weights)? {
            if !is_complete && context.any(earlier.has_zero_weight)? {
                let ones = std::iter::repeat_n(1.0, self.data.n_rows());
                bins = self.data.clone().with_weights(ones)?.bins(bins.max_bin())?;
            }
            self.complete_bins = Some(Arc::clone(&bins));
        }
        self.data = self.data.clone().with_cached_bins(bins);
        Ok(())
    }

    pub(super) fn zero_gradients(&self, metadata: &ModelMetadata) -> Result<Planes<GradientPair>> {
        Planes::zeros_within(self.data.n_rows(), metadata.shape().n_outputs, self.targets.budget())
    }
}

pub(super) fn check_trainable(data: &Dataset<'_>, context: &Context) -> Result<()> {
    let targets = data.targets();
    let [n_rows, weight] = sum_rows(data.n_rows(), context, |row| [1.0, targets.weight(row)])?;
    let lacking = match () {
        _ if n_rows == 0.0 => "rows",
        _ if data.n_features() == 0 => "feature columns",
        _ if !targets.is_labelled() => "labels",
        _ if weight == 0.0 => "rows of weight above 0",
        _ => return Ok(()),
    };
    Err(Error::data(format!("the training data has no {lacking}")))
}

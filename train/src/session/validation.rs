//! Rows that a session scores after each round.

use hedgerow_core::ModelMetadata;
use hedgerow_core::data::{AlignedFeatures, Targets};
use hedgerow_core::plugin::{BoosterTrainer, RowSet};
use hedgerow_core::{Context, Dataset, Error, Planes, Result};

pub(super) struct Validation<'a> {
    /// The set as messages name it.
    pub(super) description: String,
    pub(super) targets: Targets,
    pub(super) context: Context,
    /// Nothing for the training rows, whose margins are kept anyway.
    pub(super) cache: Option<(AlignedFeatures<'a>, Planes<f32>)>,
}

impl<'a> Validation<'a> {
    /// A set whose margins are yet to have the booster's added.
    pub(super) fn new(
        description: String,
        set: &Dataset<'a>,
        training: &Dataset<'a>,
        metadata: &ModelMetadata,
        context: &Context,
    ) -> Result<Self> {
        let prepare = || {
            let with_offsets = set.with_offsets_of(&metadata.schema, context.warnings())?;
            let targets = with_offsets.targets_for(&metadata.schema)?;
            metadata.check_labels(&targets)?;
            if !context.everyone().any(!set.shares_margins_with(training))? {
                return Ok((targets, None));
            }
            if set.prebinned_max_bin().is_some() {
                return Err(Error::data(
                    "it holds only bins of its own, which would blur its values; give it unbinned",
                ));
            }
            let features = AlignedFeatures::new(set, &metadata.schema, context.warnings())?;
            let margins = metadata.starting_margins(&targets)?;
            Ok((targets, Some((features, margins))))
        };
        let (targets, cache) = prepare().map_err(|error| about(&description, error))?;
        let context = set.context().with_warnings(context.warnings().clone());
        Ok(Self { description, targets, context, cache })
    }

    /// Computes its margins afresh, for a `trainer` that has yet to see them.
    pub(super) fn start_margins(
        &mut self,
        set_idx: usize,
        metadata: &ModelMetadata,
        trainer: &mut dyn BoosterTrainer,
    ) -> Result<()> {
        let Some((features, margins)) = &mut self.cache else { return Ok(()) };
        *margins = metadata.starting_margins(&self.targets)?;
        let started = trainer.start_margins(RowSet::Validation(set_idx), features, margins);
        started.map_err(|error| about(&self.description, error))
    }
}

/// An error that names the set.
fn about(description: &str, error: Error) -> Error {
    Error::data(format!("{description}: {error}"))
}

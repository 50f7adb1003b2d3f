//! Rows that a session scores after each round.

use crate::data::{AlignedFeatures, Targets};
use crate::{Context, Dataset, Error, Model, Planes, Result};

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
        model: &Model,
        context: &Context,
    ) -> Result<Self> {
        let prepare = || {
            let targets = set.targets_for(model.schema())?;
            model.head.check_labels(&targets)?;
            if !context.everyone().any(!set.has_margins_of(training))? {
                return Ok((targets, None));
            }
            if set.prebinned_max_bin().is_some() {
                return Err(Error::data(
                    "it holds only bins of its own, which would blur its values; give it unbinned",
                ));
            }
            let features = AlignedFeatures::new(set, model.schema(), context.warnings())?;
            let margins = model.head.starting_margins(&targets)?;
            Ok((targets, Some((features, margins))))
        };
        let (targets, cache) = prepare().map_err(|error| about(&description, error))?;
        let context = set.context().with_warnings(context.warnings().clone());
        Ok(Self { description, targets, context, cache })
    }
}

/// An error that names the set.
pub(super) fn about(description: &str, error: Error) -> Error {
    Error::data(format!("{description}: {error}"))
}

//! One model in training for each fold. They advance in step, so that at any moment they give
//! out-of-fold margins for one number of rounds.

use hedgerow_core::{Dataset, Model, Output, Params, Planes, Result};
use hedgerow_train::{Stepper, Training, UnknownParams, overridden};
use rayon::prelude::*;

use crate::folds::Fold;
use crate::problem::Problem;

pub(crate) struct FoldModel {
    pub(crate) stepper: Stepper<'static>,
    /// The number of the watched set of held-out rows, and their positions among the scored rows.
    held_out: Option<(usize, Vec<usize>)>,
}

impl FoldModel {
    /// Continues `start` on the first of a `fold`'s `parts`, and watches the second.
    pub(crate) fn new(
        problem: &Problem<'_>,
        start: Model,
        params: &Params,
        [kept, held_out]: &[Dataset<'static>; 2],
        fold: &Fold,
        scored: &[usize],
    ) -> Result<Self> {
        // The job's own pool runs the folds, and unknown parameters have been reported.
        let params = overridden(params, &Params::new().set("nthread", 0));
        let training =
            Training::new(&params, 0).continue_from(start).unknown_params(UnknownParams::Warn);
        let stepper = training.warnings(problem.context.warnings().clone()).step_by_step(kept)?;
        let place = |row: &usize| scored.partition_point(|other| other < row);
        let watch = || {
            Result::<_>::Ok((
                stepper.watch("held out", held_out)?,
                fold.held_out.iter().map(place).collect(),
            ))
        };
        let held_out = (!fold.held_out.is_empty()).then(watch).transpose()?;
        Ok(Self { stepper, held_out })
    }
}

/// Trains `n_rounds` more rounds of each of `models`.
pub(crate) fn advance(models: &[FoldModel], n_rounds: usize) -> Result<()> {
    models
        .par_iter()
        .with_max_len(1)
        .try_for_each(|one| (0..n_rounds).try_for_each(|_| one.stepper.step()))
}

/// The margins of the `n_scored` rows, each from the model that holds it out.
pub(crate) fn out_of_fold(
    models: &[FoldModel],
    n_scored: usize,
    n_outputs: usize,
) -> Result<Planes<f32>> {
    let predict = |model: &FoldModel| {
        model
            .held_out
            .as_ref()
            .map(|(set_idx, _)| model.stepper.predict(*set_idx, Output::Margin))
            .transpose()
    };
    let parts: Vec<_> = models.par_iter().with_max_len(1).map(predict).collect::<Result<_>>()?;
    let mut margins = Planes::zeros(n_scored, n_outputs)?;
    for ((_, places), part) in
        models.iter().zip(parts).filter_map(|(one, part)| one.held_out.as_ref().zip(part))
    {
        for (output_idx, values) in part.columns().into_iter().enumerate() {
            let plane = margins.plane_mut(output_idx);
            places.iter().zip(values).for_each(|(&place, &value)| plane[place] = value);
        }
    }
    Ok(margins)
}

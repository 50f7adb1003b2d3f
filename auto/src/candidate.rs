//! Trains one recipe on every fold, until its out-of-fold loss stops falling.
//!
//! All folds stop at one round. Letting each choose its own would fit their held-out rows, which
//! flatters the score and narrows the intervals.

use std::time::Instant;

use hedgerow_core::data::Targets;
use hedgerow_core::math::MinMax;
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Model, Params, Planes, Result};
use hedgerow_train::overridden;
use rayon::prelude::*;

use crate::encoder::{Encoder, N_PARTS};
use crate::encoding::Encoding;
use crate::fold_models::{self, FoldModel};
use crate::folds::{Fold, Splitter, pick};
use crate::linear::{Coefficients, Design};
use crate::problem::Problem;
use crate::progress::Monitor;
use crate::recipes::Recipe;

/// The least rounds between two scores, and the least with no better one before training stops.
/// Both grow with the rounds so far.
const MIN_STRIDE: usize = 5;
const MIN_PATIENCE: usize = 15;

/// What every candidate is trained from.
pub(crate) struct Shared<'a> {
    pub(crate) problem: Problem<'a>,
    pub(crate) splitter: Splitter,
    pub(crate) encoding: Encoding,
    pub(crate) design: Option<Design>,
    /// The targets of the scored rows.
    pub(crate) targets: Targets,
}

/// One fold's part of a candidate.
pub(crate) struct FoldFit<'s> {
    /// Trees on the encoded columns.
    pub(crate) model: Model,
    pub(crate) encoder: Encoder<'s>,
    pub(crate) linear: Option<Coefficients>,
}

pub(crate) struct Candidate<'s> {
    pub(crate) params: Params,
    pub(crate) linear_share: f32,
    pub(crate) n_rounds: usize,
    /// The folds whose mean is the candidate's model.
    pub(crate) fits: Vec<FoldFit<'s>>,
    /// The out-of-fold margins of the scored rows, and their loss.
    pub(crate) margins: Planes<f32>,
    pub(crate) loss: f64,
}

/// The best round so far.
struct Best {
    n_rounds: usize,
    margins: Planes<f32>,
    loss: f64,
}

impl Shared<'_> {
    pub(crate) fn loss(&self, margins: &Planes<f32>) -> Result<f64> {
        self.problem.loss(margins, &self.targets)
    }

    pub(crate) fn train(
        &self,
        recipe: &Recipe,
        max_rounds: usize,
        monitor: &mut Monitor<'_>,
    ) -> Result<Candidate<'_>> {
        let Self { problem, splitter, encoding, design, .. } = self;
        let candidate_idx = monitor.progress.candidate_idx;
        let key = RandomKey::new(problem.seed).named("candidates").child(candidate_idx as u64);
        let (folds, params) = (splitter.folds(candidate_idx), recipe.params(problem));
        // Only the linear model tells a large category's rare levels apart.
        let linear_share = match design {
            Some(_) if !encoding.pooled_features().is_empty() => 1.0,
            Some(_) => recipe.linear_share,
            None => 0.0,
        };
        let (linear, (encoders, models)) = monitor.in_pool(|| {
            let design = design.as_ref().filter(|_| linear_share > 0.0);
            let fit = |design: &Design| {
                design.fit(problem, splitter, &folds, |margins| self.loss(margins))
            };
            let linear = design.map(fit).transpose()?.unwrap_or_default();
            let set_up = |(idx, fold)| {
                let start = linear.get(idx).map(|coefficients| (coefficients, linear_share));
                self.set_up(fold, recipe, start, key.child(idx as u64))
            };
            let all: (Vec<_>, Vec<_>) =
                folds.par_iter().enumerate().map(set_up).collect::<Result<_>>()?;
            Ok((linear, all))
        })?;
        let Best { n_rounds, margins, loss } = self.boost(&models, max_rounds, monitor)?;
        let (mut linear, mut fits) = (linear.into_iter(), Vec::new());
        for ((fold, model), encoder) in folds.iter().zip(models).zip(encoders) {
            let linear = linear.next();
            if fold.is_kept {
                let model = monitor.in_pool(|| model.stepper.model_at(n_rounds))?;
                fits.push(FoldFit { model, encoder, linear });
            }
        }
        Ok(Candidate { params, linear_share, n_rounds, fits, margins, loss })
    }

    /// Encodes a `fold`, and sets its model up to start from a share of a `linear` one.
    fn set_up(
        &self,
        fold: &Fold,
        recipe: &Recipe,
        linear: Option<(&Coefficients, f32)>,
        key: RandomKey,
    ) -> Result<(Encoder<'_>, FoldModel)> {
        let Self { problem, splitter, encoding, .. } = self;
        let part = |rows: &[usize]| {
            let data = splitter.select(&problem.data, rows)?;
            let Some((design, (coefficients, share))) = self.design.as_ref().zip(linear) else {
                return Ok(data);
            };
            let mut margins = pick(&problem.start, rows)?;
            design.add_margins(coefficients, share, rows, &mut margins);
            data.with_base_margin(margins.view())
        };
        // The rows of a group leave each other out of their statistics.
        let parts_key = key.named("parts");
        let part_of = |row: usize| parts_key.below(splitter.groups[row] as u64, N_PARTS);
        let encoder = Encoder::new(encoding, recipe.max_plain_levels, problem, &fold.kept, part_of);
        let parts = [
            encoder.encode(part(&fold.kept)?, &fold.kept, part_of)?,
            encoder.encode(part(&fold.held_out)?, &fold.held_out, |_| N_PARTS)?,
        ];
        let start = problem.untrained(encoder.schema_like(problem.constant.schema()), "gbtree")?;
        let own = encoder.constraints(problem.constant.constraints()).to_params();
        let params = overridden(&recipe.params(problem), &own.set("seed", key.bits(0) >> 1));
        Ok((encoder, FoldModel::new(problem, start, &params, &parts, fold, &splitter.scored)?))
    }

    fn boost(
        &self,
        models: &[FoldModel],
        max_rounds: usize,
        monitor: &mut Monitor<'_>,
    ) -> Result<Best> {
        let score = |n_rounds: usize| {
            let margins = fold_models::out_of_fold(
                models,
                self.splitter.scored.len(),
                self.problem.n_outputs(),
            )?;
            Ok(Best { n_rounds, loss: self.loss(&margins)?, margins })
        };
        let (mut best, mut n_rounds) = (monitor.in_pool(|| score(0))?, 0);
        // The clock decides only how many rounds pass between polls, never which are scored.
        let mut rounds_per_poll = 1;
        while n_rounds < max_rounds.min(best.n_rounds + MIN_PATIENCE + best.n_rounds / 8) {
            let end = max_rounds.min(n_rounds + MIN_STRIDE + n_rounds / 20);
            while n_rounds < end {
                let (n_more, started) = (rounds_per_poll.min(end - n_rounds), Instant::now());
                monitor.in_pool(|| fold_models::advance(models, n_more))?;
                let pace = Monitor::INTERVAL.div_duration_f64(started.elapsed()) * n_more as f64;
                (n_rounds, rounds_per_poll) = (n_rounds + n_more, (pace as usize).max(1));
                monitor.progress.n_rounds = n_rounds;
                monitor.poll()?;
                if monitor.is_stopped {
                    break;
                }
            }
            let latest = monitor.in_pool(|| score(n_rounds))?;
            if latest.loss < best.loss {
                models.iter().for_each(|model| model.stepper.bookmark());
                best = latest;
            }
            monitor.best_loss = monitor.best_loss.smaller(best.loss);
            monitor.progress.score = self.problem.score_of(monitor.best_loss);
            if monitor.is_stopped {
                break;
            }
        }
        Ok(best)
    }
}

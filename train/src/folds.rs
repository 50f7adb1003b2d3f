//! Assigning rows to the folds of a cross-validation.
//!
//! A *unit* is a group of rows, or one row if there are no groups. The units are shuffled within
//! their strata, and each goes to the fold that has the fewest rows so far. So with two folds,
//!
//! ```text
//! strata  a a a b b b b  ->  folds  0 1 0 1 0 1 0
//! ```
//!
//! and the folds' counts of single rows differ by at most one, in each stratum and in all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use hedgerow_core::data::Targets;
use hedgerow_core::plugin::Task;
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Error, Result};
use rayon::prelude::*;

/// How rows are split for cross-validation. The parameter `seed` chooses them.
///
/// Groups stay whole. Each fold gets its share of each class, or of survival data's events.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Folds {
    pub(crate) n_folds: usize,
    pub(crate) n_repeats: usize,
}

/// The rows of one fold.
#[derive(Debug)]
#[non_exhaustive]
pub struct FoldRows {
    /// The rows to train on.
    pub kept: Dataset<'static>,
    /// The rows to score.
    pub held_out: Dataset<'static>,
    /// The positions of the held-out rows in the data, ascending.
    pub rows: Vec<usize>,
}

impl Folds {
    /// So many folds, each of which is held out once.
    pub fn new(n_folds: usize) -> Self {
        Self { n_folds, n_repeats: 1 }
    }

    /// Splits the rows so many times, each time differently.
    pub fn repeats(self, n_repeats: usize) -> Self {
        Self { n_repeats, ..self }
    }

    /// Each fold of `data` in turn, repeat by repeat, copied only when it is reached. They are the
    /// folds that cross-validation makes for a model of this `task`, with this `seed`.
    pub fn split<'a>(
        self,
        data: &'a Dataset<'a>,
        task: Task,
        seed: u64,
    ) -> Result<impl Iterator<Item = Result<FoldRows>>> {
        let (assigned, n_folds) = (self.assign(data, task, seed)?, self.n_folds);
        Ok((0..assigned.len() * n_folds).map(move |idx| {
            let (rows, [kept, held_out]) =
                data.split(|unit| assigned[idx / n_folds][unit] == idx % n_folds)?;
            Ok(FoldRows { kept, held_out, rows })
        }))
    }

    /// The fold at this position, as messages name it.
    pub(crate) fn describe(self, idx: usize) -> String {
        let (fold, repeat) = (idx % self.n_folds + 1, idx / self.n_folds + 1);
        match self.n_repeats {
            1 => format!("fold {fold}"),
            _ => format!("fold {fold} of repeat {repeat}"),
        }
    }

    /// For each repeat, the fold that holds out each of this worker's units.
    fn assign(&self, data: &Dataset<'_>, task: Task, seed: u64) -> Result<Vec<Vec<usize>>> {
        let targets = data.targets();
        let (own, noun): (Vec<Range<usize>>, _) = match targets.groups() {
            Some(groups) => (groups.collect(), "groups"),
            None => ((0..targets.n_rows()).map(|row| row..row + 1).collect(), "rows"),
        };
        let context = data.sampling_context()?;
        let describe = |rows: &Range<usize>| {
            (rows.clone().map(|row| stratum(targets, task, row)).max(), rows.len())
        };
        let described: Vec<_> = own.iter().map(describe).collect();
        let (strata, sizes): (Vec<_>, Vec<_>) = context.gather(described)?.into_iter().unzip();
        self.check(sizes.len(), noun)?;
        let own_part = |folds: Vec<usize>| {
            (0..own.len()).map(|unit| folds[context.global_row(unit) as usize]).collect()
        };
        Ok((0..self.n_repeats)
            .map(|repeat| own_part(self.deal(&strata, &sizes, seed, repeat)))
            .collect())
    }

    /// For each repeat, the fold that holds out each row of one worker. `groups` numbers each row's
    /// group from 0, and a group's rows need not be next to each other.
    pub fn of_groups(
        self,
        targets: &Targets,
        groups: &[usize],
        task: Task,
        seed: u64,
    ) -> Result<Vec<Vec<usize>>> {
        let n_groups = groups.iter().max().map_or(0, |last| last + 1);
        self.check(n_groups, "groups")?;
        let (mut strata, mut sizes) = (vec![None; n_groups], vec![0; n_groups]);
        for (row, &group) in groups.iter().enumerate() {
            strata[group] = strata[group].max(Some(stratum(targets, task, row)));
            sizes[group] += 1;
        }
        let of_rows = |folds: Vec<usize>| groups.iter().map(|&group| folds[group]).collect();
        Ok((0..self.n_repeats)
            .map(|repeat| of_rows(self.deal(&strata, &sizes, seed, repeat)))
            .collect())
    }

    /// The fold of each unit, given each one's stratum and number of rows.
    fn deal(
        &self,
        strata: &[Option<u32>],
        sizes: &[usize],
        seed: u64,
        repeat: usize,
    ) -> Vec<usize> {
        let key = RandomKey::new(seed).named("folds").child(repeat as u64);
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        // A stream never repeats a draw, so there are no ties.
        order.par_sort_unstable_by_key(|&unit| (strata[unit], key.bits(unit as u64)));
        let mut by_size: BinaryHeap<_> = (0..self.n_folds).map(|x| Reverse((0, x))).collect();
        let mut folds = vec![0; sizes.len()];
        for unit in order {
            let Some(mut smallest) = by_size.peek_mut() else { break };
            let Reverse((n_rows, fold_idx)) = &mut *smallest;
            *n_rows += sizes[unit];
            folds[unit] = *fold_idx;
        }
        folds
    }

    fn check(&self, n_units: usize, noun: &str) -> Result<()> {
        /// Every fold's model is in memory at once.
        const MAX_MODELS: usize = 10_000;
        let Self { n_folds, n_repeats } = *self;
        if !(2..=n_units).contains(&n_folds) {
            let problem =
                format!("got {n_folds}; expected 2 or more, and at most the {n_units} {noun}");
            return Err(Error::param("folds", problem));
        }
        if !(1..=MAX_MODELS).contains(&n_folds.saturating_mul(n_repeats)) {
            let problem = format!(
                "got {n_repeats} of {n_folds} folds; expected 1 or more, and at most {MAX_MODELS} \
                 folds in all"
            );
            return Err(Error::param("repeats", problem));
        }
        Ok(())
    }
}

/// The kind of row that every fold should have its share of.
fn stratum(targets: &Targets, task: Task, row: usize) -> u32 {
    let label = || targets.labels().view().get((row, 0)).copied().unwrap_or(0.0);
    match (task, targets.time_bounds()) {
        (Task::Binary | Task::Multiclass, _) => label().round() as u32,
        (Task::Survival, Some(bounds)) => bounds[row].times()[1].is_finite().into(),
        (Task::Survival, None) => (label() > 0.0).into(),
        _ => 0,
    }
}

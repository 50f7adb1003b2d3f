//! The steps of one round, and the scores after it.

use hedgerow_core::gradients::GradientPair;
use hedgerow_core::plugin::{GradientJob, Round, RowSet};
use hedgerow_core::random::RandomKey;
use hedgerow_core::{Dataset, Error, Output, Planes, Result};
use ndarray::{Array2, ArrayView2, Zip};

use super::{Session, Validation};
use crate::Series;

impl<'a> Session<'a> {
    /// Trains one round and records its metrics.
    pub(crate) fn train_round(&mut self) -> Result<()> {
        self.boost_by_objective()?;
        let of_sets = self.validation.iter().map(|set| self.scores_of(set));
        let values = of_sets.collect::<Result<Vec<_>>>()?.concat();
        self.series.iter_mut().zip(values).for_each(|(series, x)| series.values.push(x));
        Ok(())
    }

    /// The margins at which this round's gradients are taken, however often it is called.
    pub(crate) fn begin_round(&mut self) -> Result<&Planes<f32>> {
        if !std::mem::replace(&mut self.is_in_round, true) {
            let key = self.round_key();
            self.trainer.begin_round(&self.data, key, &mut self.margins)?;
        }
        Ok(&self.margins)
    }

    pub(crate) fn boost_by_objective(&mut self) -> Result<()> {
        self.begin_round()?;
        let key = self.round_key().named("objective");
        let job = GradientJob::new(&self.margins, &self.targets, key, &self.context);
        self.metadata.objective.gradients(&job, &mut self.gradients)?;
        self.boost(!self.metadata.objective.applies_weights())
    }

    pub(crate) fn boost_by(
        &mut self,
        gradients: ArrayView2<'_, f32>,
        hessians: ArrayView2<'_, f32>,
    ) -> Result<()> {
        let shape = self.margins.view().dim();
        for (what, values) in [("gradient", gradients.view()), ("hessian", hessians.view())] {
            if values.dim() != shape {
                let given = values.dim();
                return Err(Error::data(format!(
                    "got {what}s of the shape {given:?}; expected {shape:?}"
                )));
            }
            if let Some(((row, _), value)) = values.indexed_iter().find(|(_, x)| !x.is_finite()) {
                let problem = format!("the {what} is {value}; expected a finite number");
                return Err(self.targets.row_error(row, problem));
            }
        }
        let pairs = Zip::from(self.gradients.view_mut()).and(gradients).and(hessians);
        pairs.for_each(|pair, &g, &h| *pair = GradientPair { g, h });
        self.begin_round()?;
        self.boost(false)
    }

    /// Ends the round that has begun, with the gradients that are in place.
    fn boost(&mut self, needs_weights: bool) -> Result<()> {
        let (weights, key) = (self.targets.weights().filter(|_| needs_weights), self.round_key());
        let round = Round::new(&self.data, &self.gradients, weights, key, &self.context);
        self.trainer.boost(&round, &mut self.margins)?;
        self.data.check_reads()?;
        (self.rounds.end, self.is_in_round) = (self.rounds.end + 1, false);
        for (set_idx, set) in self.validation.iter_mut().enumerate() {
            if let Some((features, margins)) = &mut set.cache {
                self.trainer.advance_margins(RowSet::Validation(set_idx), features, margins)?;
                features.check_reads()?;
            }
        }
        Ok(())
    }

    fn round_key(&self) -> RandomKey {
        self.key.child(self.rounds.end as u64)
    }

    /// Adds a set whose scores are not recorded, and gives its position.
    pub(crate) fn watch(&mut self, name: &str, data: &Dataset<'a>) -> Result<usize> {
        let (description, set_idx) =
            (format!("the validation set {name:?}"), self.validation.len());
        let mut set =
            Validation::new(description, data, &self.given_data, &self.metadata, &self.context)?;
        set.start_margins(set_idx, &self.metadata, &mut *self.trainer)?;
        self.validation.push(set);
        Ok(set_idx)
    }

    pub(crate) fn present_scores(&self, set_idx: usize) -> Result<Vec<Series>> {
        let set = self.set(set_idx)?;
        let scored = self.metrics.iter().zip(self.scores_of(set)?);
        let series = scored.map(|((name, metric), value)| Series {
            set: set.description.clone(),
            metric: name.clone(),
            direction: metric.direction(),
            values: vec![value],
        });
        Ok(series.collect())
    }

    pub(crate) fn present_predictions(
        &self,
        set_idx: usize,
        output: Output,
    ) -> Result<Array2<f32>> {
        self.metadata.predict_from_margins(self.margins_of(self.set(set_idx)?), output)
    }

    fn set(&self, set_idx: usize) -> Result<&Validation<'a>> {
        self.validation
            .get(set_idx)
            .ok_or_else(|| Error::data(format!("set {set_idx} is not watched")))
    }

    fn margins_of<'s>(&'s self, set: &'s Validation<'a>) -> &'s Planes<f32> {
        set.cache.as_ref().map_or(&self.margins, |(_, margins)| margins)
    }

    fn scores_of(&self, set: &Validation<'a>) -> Result<Vec<f64>> {
        let Validation { description, targets, context, .. } = set;
        self.metadata.scores(&self.metrics, self.margins_of(set), targets, description, context)
    }
}

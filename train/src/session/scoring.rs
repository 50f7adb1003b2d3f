//! A session's watched sets: adding them, and scoring and predicting them from cached margins.

use hedgerow_core::{Dataset, Output, Result};
use hedgerow_support::profile;
use ndarray::Array2;

use super::Session;
use super::watched::{self, WatchedSet};
use crate::history::{Score, Series};

impl<'a> Session<'a> {
    /// Adds a set, and gives its position.
    pub(crate) fn watch(&mut self, description: String, data: &Dataset<'a>) -> Result<usize> {
        let mut set = WatchedSet::new(description, data, self.context.warnings());
        set.compare_with(&self.rows)?;
        let set_idx = self.watched.iter().position(Option::is_none).unwrap_or_else(|| {
            self.watched.push(None);
            self.watched.len() - 1
        });
        self.watched[set_idx] = Some(set);
        Ok(set_idx)
    }

    pub(crate) fn replace_watched(&mut self, set_idx: usize, data: &Dataset<'a>) -> Result<()> {
        let set = watched::find(&mut self.watched, set_idx)?;
        set.replace(data);
        set.compare_with(&self.rows)
    }

    pub(crate) fn unwatch(&mut self, set_idx: usize) {
        if set_idx >= self.validation.len() {
            self.watched.get_mut(set_idx).map(Option::take);
        }
    }

    pub(crate) fn watched_data(&mut self, set_idx: usize) -> Result<&Dataset<'a>> {
        Ok(&watched::find(&mut self.watched, set_idx)?.data)
    }

    /// Adds a set to score after each round, and refuses it now if it cannot be scored.
    pub(super) fn add_validation_set(
        &mut self,
        name: &str,
        description: String,
        data: &Dataset<'a>,
    ) -> Result<()> {
        let set_idx = self.watch(description, data)?;
        let set = watched::find(&mut self.watched, set_idx)?;
        set.targets(&self.metadata)?;
        if !set.is_training_rows {
            let cached = set.cache(set_idx, &self.metadata, &mut *self.trainer).map(drop);
            cached.map_err(|error| set.named_in(error))?;
        }
        let series = self.metrics.iter().map(|(metric_name, metric)| Series {
            set: name.to_owned(),
            metric: metric_name.clone(),
            direction: metric.direction(),
            values: Vec::new(),
        });
        self.validation.push((name.to_owned(), series.collect()));
        Ok(())
    }

    pub(crate) fn n_validation_sets(&self) -> usize {
        self.validation.len()
    }

    /// The recorded scores: set by set, and within a set metric by metric.
    pub(crate) fn series(&self) -> impl Iterator<Item = &Series> {
        self.validation.iter().flat_map(|(_, series)| series)
    }

    /// Records each metric on each validation set, for the round just trained.
    pub(crate) fn record_scores(&mut self) -> Result<()> {
        for set_idx in 0..self.validation.len() {
            let values = self.scores(set_idx)?;
            let series = self.validation[set_idx].1.iter_mut();
            series.zip(values).for_each(|(series, value)| series.values.push(value));
        }
        Ok(())
    }

    /// Records a metric function's `scores` for the round just trained. A name that the function
    /// leaves out in some rounds has NaN for those.
    pub(crate) fn record_function_scores(&mut self, set_idx: usize, scores: Vec<Score>) {
        let ((set, all), n_rounds) = (&mut self.validation[set_idx], self.rounds.len());
        for Score { metric, direction, value } in scores {
            let is_open = |one: &&mut Series| one.metric == metric && one.values.len() < n_rounds;
            match all.iter_mut().find(is_open) {
                Some(series) => series.values.push(value),
                None => {
                    let mut values = vec![f64::NAN; n_rounds - 1];
                    values.push(value);
                    all.push(Series { set: set.clone(), metric, direction, values });
                }
            }
        }
        all.iter_mut().for_each(|series| series.values.resize(n_rounds, f64::NAN));
    }

    pub(crate) fn present_scores(&mut self, set_idx: usize) -> Result<Vec<Series>> {
        let values = self.scores(set_idx)?;
        let set = &watched::find(&mut self.watched, set_idx)?.description;
        let series = self.metrics.iter().zip(values).map(|((name, metric), value)| Series {
            set: set.clone(),
            metric: name.clone(),
            direction: metric.direction(),
            values: vec![value],
        });
        Ok(series.collect())
    }

    pub(crate) fn predict(&mut self, set_idx: usize, output: Output) -> Result<Array2<f32>> {
        self.fetch_margins_of(set_idx)?;
        let set = watched::find(&mut self.watched, set_idx)?;
        let margins = match set.is_training_rows && !self.is_in_round && !self.rows.has_zero_weight
        {
            true => &self.margins,
            false => &set.cache(set_idx, &self.metadata, &mut *self.trainer)?.margins,
        };
        self.metadata.predict_from_margins(margins, output)
    }

    fn fetch_margins_of(&mut self, set_idx: usize) -> Result<()> {
        match watched::find(&mut self.watched, set_idx)?.is_training_rows {
            true => self.fetch_margins(),
            false => Ok(()),
        }
    }

    fn scores(&mut self, set_idx: usize) -> Result<Vec<f64>> {
        let _phase = profile::enter("evaluation");
        self.fetch_margins_of(set_idx)?;
        let set = watched::find(&mut self.watched, set_idx)?;
        let targets = set.targets(&self.metadata)?;
        let (description, context) = (set.description.clone(), set.context.clone());
        // Under dropout, a round that has begun has left trees out of the training margins.
        let margins = match set.is_training_rows && !self.is_in_round {
            true => &self.margins,
            false => &set.cache(set_idx, &self.metadata, &mut *self.trainer)?.margins,
        };
        self.metadata.scores(&self.metrics, margins, &targets, &description, &context)
    }
}

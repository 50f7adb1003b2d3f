//! The models of a running job, which advance in step under one stopping rule.

use std::time::Instant;

use hedgerow_core::{Context, Dataset, Model, Result};

use crate::config::SessionConfig;
use crate::early_stopping::{Best, EarlyStopper, EarlyStopping};
use crate::functions::Functions;
use crate::history::{History, Series, Spread};
use crate::model_checkpoint;
use crate::session::Session;
use crate::stepper::Stepper;

/// What a training job produced.
#[derive(Debug)]
#[non_exhaustive]
pub struct Trained {
    /// The model. With early stopping, it ends at the best round.
    pub model: Model,
    /// Each metric on each validation set, for every round that was run.
    pub history: History,
    /// With early stopping, the best round and its score.
    pub best: Option<Best>,
    /// How many rows were kept out of training, to calibrate intervals on.
    pub n_calibration_rows: usize,
}

impl Trained {
    /// One metric on one validation set as of the model's last round, if the job trained that.
    pub fn final_score(&self, set: &str, metric: &str) -> Option<f64> {
        let round_idx = self.model.n_rounds().checked_sub(self.history.rounds.start + 1)?;
        self.history.values(set, metric)?.get(round_idx).copied()
    }
}

/// A running job, as its callbacks see it: one model, or one for each fold, and their scores.
pub struct TrainingState<'a> {
    /// What each of `models` was set up from.
    inputs: Vec<(SessionConfig<'a>, Dataset<'a>)>,
    /// There is at least one.
    models: Vec<Stepper<'a>>,
    history: History,
    max_rounds: usize,
    stopper: Option<EarlyStopper>,
    /// Joins all the job's workers, whether they share rows or columns.
    context: Context,
    pub(crate) resumed_from: Option<String>,
}

impl<'a> TrainingState<'a> {
    pub(crate) fn new(
        inputs: Vec<(SessionConfig<'a>, Dataset<'a>)>,
        max_rounds: usize,
        rule: Option<EarlyStopping>,
    ) -> Result<Self> {
        let set_up = |(config, data): &(_, _)| Session::new(config, data);
        let sessions = inputs.iter().map(set_up).collect::<Result<Vec<_>>>()?;
        let (first, series) = (&sessions[0], sessions[0].series().cloned().collect());
        let history = History { rounds: first.rounds(), series, seconds: Vec::new() };
        let (has_scores, best) = (first.n_validation_sets() > 0, first.inherited_best());
        let stopper = rule.map(|rule| EarlyStopper::new(rule, has_scores, &history, best));
        let (stopper, context) = (stopper.transpose()?, first.context().everyone());
        let models = sessions.into_iter().map(Stepper::new).collect();
        Ok(Self { inputs, models, history, max_rounds, stopper, context, resumed_from: None })
    }

    /// A handle on each model. A callback may do anything with one but train rounds of it.
    pub fn models(&self) -> &[Stepper<'a>] {
        &self.models
    }

    /// The scores so far. In cross-validation, each is the mean over the folds.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The mean and deviation over the models of one value of [`history`](Self::history): that of
    /// the series at `series_idx`, after this job's round at `round_idx`.
    pub fn spread(&self, series_idx: usize, round_idx: usize) -> Spread {
        let of_model = |model: &Stepper<'_>| {
            model.lock().series().nth(series_idx)?.values.get(round_idx).copied()
        };
        Spread::of(&self.models.iter().filter_map(of_model).collect::<Vec<_>>())
    }

    /// How many rounds the job has run.
    pub fn n_rounds(&self) -> usize {
        self.history.rounds.len()
    }

    /// The path of the checkpoint that the job resumed from, on the worker that had it.
    pub fn resumed_from(&self) -> Option<&str> {
        self.resumed_from.as_deref()
    }

    /// What each model would be if the job ended now, but for intervals. Every worker must call
    /// this together.
    pub fn results(&self) -> Result<Vec<Trained>> {
        let stopper = self.stopper.as_ref();
        let result = |session: &mut Session<'_>| {
            let mut model = match stopper.is_some_and(EarlyStopper::truncates) {
                true => session.bookmarked_model()?,
                false => session.model(),
            };
            stopper.map(|stopper| stopper.finish(&mut model)).transpose()?;
            session.finalize(&mut model)?;
            let series = session.series().cloned().collect();
            let history = History { series, ..self.history.clone() };
            let best = stopper.and_then(EarlyStopper::best);
            Ok(Trained { model, history, best, n_calibration_rows: 0 })
        };
        self.models.iter().map(|model| model.with_session(result)).collect()
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn n_threads(&self) -> usize {
        self.models[0].lock().n_threads()
    }

    pub(crate) fn max_rounds(&self) -> usize {
        self.max_rounds
    }

    pub(crate) fn is_finished(&self) -> bool {
        let has_stopped_early = self.stopper.as_ref().is_some_and(EarlyStopper::is_out_of_patience);
        has_stopped_early || self.n_rounds() >= self.max_rounds
    }

    /// A checksum of the parameters that callbacks have changed, for workers to compare.
    pub(crate) fn checksum_of_changes(&self) -> u32 {
        let changes: Vec<_> = self.models.iter().map(|model| model.lock().changes()).collect();
        crc32fast::hash(format!("{changes:?}").as_bytes())
    }

    pub(crate) fn train_round(&mut self, functions: &mut Functions<'_>) -> Result<()> {
        let started = Instant::now();
        for (model_idx, model) in self.models.iter().enumerate() {
            if model.n_rounds() != self.history.rounds.end {
                let problem = "a callback trained a round of the model, which only the job may do";
                return Err(hedgerow_core::Error::model(problem));
            }
            functions.train_round(model_idx, model)?;
        }
        self.record_round(started.elapsed().as_secs_f64());
        if self.stopper.as_ref().is_some_and(|stopper| stopper.would_truncate_here(&self.history)) {
            self.models.iter().for_each(Stepper::bookmark);
        }
        Ok(())
    }

    /// Adds the next of the rounds that the models have scored to the history.
    pub(crate) fn record_round(&mut self, seconds: f64) {
        let n_series = self.models[0].lock().series().count();
        let mut first_new = self.n_rounds();
        if n_series != self.history.series.len() {
            // A metric function's names are known only once it has been called.
            let without_values = |series: &Series| Series { values: Vec::new(), ..series.clone() };
            self.history.series = self.models[0].lock().series().map(without_values).collect();
            first_new = 0;
        }
        for round_idx in first_new..=self.n_rounds() {
            for series_idx in 0..n_series {
                let mean = self.spread(series_idx, round_idx).mean;
                self.history.series[series_idx].values.push(mean);
            }
        }
        self.history.rounds.end += 1;
        self.history.seconds.push(seconds);
        if let Some(stopper) = &mut self.stopper {
            stopper.observe(&self.history);
        }
    }

    /// The first model with all its rounds, and with its best round among its attributes, as a
    /// store of [models](crate::CheckpointStore::model_format) keeps it. One worker may call this alone.
    pub fn to_model_checkpoint(&self) -> Result<Model> {
        let session = self.models[0].lock();
        let mut model = session.model();
        let Some(stopper) = &self.stopper else { return Ok(model) };
        stopper.note_best(&mut model);
        if let Some(booster) = session.bookmarked_booster()? {
            let best = Model::from_parts(session.metadata().clone(), booster);
            model_checkpoint::store_best_model(&mut model, &best)?;
        }
        Ok(model)
    }

    /// Sets a job of one model up again, to go on from what
    /// [`to_model_checkpoint`](Self::to_model_checkpoint) gave.
    pub(crate) fn resume_from_model(&mut self, model: Model) -> Result<()> {
        let n_done = model.n_rounds().saturating_sub(self.history.rounds.start);
        let (config, data) = self.inputs[0].clone();
        let config = SessionConfig { start: Some(model), resumes: true, ..config };
        let rule = self.stopper.as_ref().map(EarlyStopper::rule);
        *self = Self::new(vec![(config, data)], self.max_rounds.saturating_sub(n_done), rule)?;
        Ok(())
    }
}

impl std::fmt::Debug for TrainingState<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("TrainingState").field("models", &self.models).finish_non_exhaustive()
    }
}

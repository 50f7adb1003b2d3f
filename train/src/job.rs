//! Sessions that advance in step under one stopping rule: one for a model, or one for each fold.

use std::time::Instant;

use hedgerow_core::params::Settings;
use hedgerow_core::{Context, Model, Params, Result};

use super::early_stopping::Watch;
use super::session::Session;
use super::{EarlyStopping, History, Series, Trained, resume};

pub(super) struct Job<'a> {
    /// At least one, and all with the same parameters, sets and metrics.
    sessions: Vec<Session<'a>>,
    /// Each value is the mean over the sessions in which it is defined.
    history: History,
    watch: Option<Watch>,
}

impl<'a> Job<'a> {
    pub(super) fn new(sessions: Vec<Session<'a>>, rule: Option<EarlyStopping>) -> Result<Self> {
        let (rounds, series) = (sessions[0].rounds(), sessions[0].series().to_vec());
        let history = History { rounds, series, seconds: Vec::new() };
        let best = sessions[0].inherited_best();
        let watch = rule.map(|rule| Watch::new(rule, &history, best)).transpose()?;
        Ok(Self { sessions, history, watch })
    }

    pub(super) fn sessions(&self) -> &[Session<'a>] {
        &self.sessions
    }

    pub(super) fn sessions_mut(&mut self) -> &mut [Session<'a>] {
        &mut self.sessions
    }

    pub(super) fn n_threads(&self) -> usize {
        self.sessions[0].n_threads()
    }

    /// Joins all its workers, whether they share rows or columns.
    pub(super) fn context(&self) -> Context {
        self.sessions[0].context().everyone()
    }

    pub(super) fn history(&self) -> &History {
        &self.history
    }

    /// How many rounds it has run.
    pub(super) fn n_rounds(&self) -> usize {
        self.history.rounds.len()
    }

    /// Its stopping rule, in a form that two jobs can compare.
    pub(super) fn settings(&self) -> Settings {
        self.watch.as_ref().map(Watch::settings).unwrap_or_default()
    }

    pub(super) fn has_stopped_early(&self) -> bool {
        self.watch.as_ref().is_some_and(Watch::is_stale)
    }

    pub(super) fn change_params(&mut self, changes: &Params) -> Result<()> {
        self.sessions.iter_mut().try_for_each(|session| session.change_params(changes))
    }

    pub(super) fn train_round(&mut self) -> Result<()> {
        let started = Instant::now();
        self.sessions.iter_mut().try_for_each(Session::train_round)?;
        self.record_round(started.elapsed().as_secs_f64());
        if self.watch.as_ref().is_some_and(|watch| watch.would_cut_here(&self.history)) {
            self.sessions.iter_mut().for_each(Session::bookmark);
        }
        Ok(())
    }

    /// Takes in the next of the rounds that the sessions have run.
    pub(super) fn record_round(&mut self, seconds: f64) {
        let round_idx = self.n_rounds();
        for (idx, series) in self.history.series.iter_mut().enumerate() {
            let values = self.sessions.iter().map(|one| one.series()[idx].values[round_idx]);
            series.values.push(defined_mean(values));
        }
        self.history.rounds.end += 1;
        self.history.seconds.push(seconds);
        if let Some(watch) = &mut self.watch {
            watch.observe(&self.history);
        }
    }

    /// Each session's model with all its rounds, and with what early stopping needs to go on.
    pub(super) fn progress(&self) -> Result<Vec<Model>> {
        let progress = |session: &Session<'_>| {
            let mut model = session.model(false)?;
            let Some(watch) = &self.watch else { return Ok(model) };
            watch.note_best(&mut model);
            if let Some(booster) = session.bookmarked()? {
                let best = Model::from_parts(session.metadata().clone(), booster);
                resume::note_best_model(&mut model, &best)?;
            }
            Ok(model)
        };
        self.sessions.iter().map(progress).collect()
    }

    /// What each session would produce if the job ended now.
    pub(super) fn results(&self) -> Result<Vec<Trained>> {
        let watch = self.watch.as_ref();
        let result = |session: &Session<'_>| {
            let mut model = session.model(watch.is_some_and(Watch::cuts))?;
            watch.map(|watch| watch.conclude(&mut model)).transpose()?;
            session.conclude(&mut model)?;
            let series: Vec<Series> = session.series().to_vec();
            let history = History { series, ..self.history.clone() };
            Ok(Trained { model, history, best: watch.and_then(Watch::best), n_calibration_rows: 0 })
        };
        self.sessions.iter().map(result).collect()
    }
}

/// The mean of those `values` that are not NaN.
pub(super) fn defined_mean(values: impl Iterator<Item = f64>) -> f64 {
    let defined = values.filter(|value| !value.is_nan());
    let (sum, count) = defined.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

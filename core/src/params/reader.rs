//! Offers one flat list of parameters to every plugin, and records which were read.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::sync::Mutex;

use hedgerow_support::threads::lock;

use super::list::Params;
use crate::Warnings;

/// The parameters that affect a model and differ from their defaults, by canonical name.
pub type Settings = BTreeMap<String, String>;

/// The parameters of one job, from which each plugin reads its own.
#[derive(Debug)]
pub struct ParamReader {
    given: Params,
    /// Values that apply where the user gave none, such as an objective's own defaults.
    fallbacks: Params,
    taken: Mutex<BTreeSet<&'static str>>,
    settings: Mutex<Settings>,
    warnings: Warnings,
}

impl ParamReader {
    /// A reader of the parameters that a user gave.
    pub fn new(given: Params, warnings: Warnings) -> Self {
        let (taken, settings) = Default::default();
        Self { given, fallbacks: Params::new(), taken, settings, warnings }
    }

    /// Whether the user gave a value under exactly this name.
    pub fn is_given(&self, name: &str) -> bool {
        self.given.get(name).is_some()
    }

    /// Emits a warning, unless the same one was emitted before.
    pub fn warn(&self, message: impl Display) {
        self.warnings.warn(message);
    }

    /// Sends later warnings to `warnings`.
    pub fn set_warnings(&mut self, warnings: Warnings) {
        self.warnings = warnings;
    }

    /// Adds values for parameters that the user leaves out.
    pub fn add_fallbacks(&mut self, fallbacks: &Params) {
        self.fallbacks.extend(fallbacks.iter());
    }

    /// The names that the user gave and nothing has read.
    pub fn unused(&self) -> BTreeSet<&str> {
        let taken = lock(&self.taken);
        self.given.iter().map(|(name, _)| name).filter(|name| !taken.contains(name)).collect()
    }

    /// Marks a parameter as read, and returns the name or alias that it was given under, and its
    /// text.
    pub(super) fn take(
        &self,
        name: &'static str,
        aliases: &[&'static str],
        accumulates: bool,
    ) -> Option<(&'static str, String)> {
        let spellings = || std::iter::once(name).chain(aliases.iter().copied());
        lock(&self.taken).extend(spellings());
        // As in XGBoost, the spelling that sorts last wins, whatever the order given.
        let Some(winner) = spellings().filter(|spelling| self.is_given(spelling)).max() else {
            return self.fallbacks.get(name).map(|text| (name, text.to_owned()));
        };
        let text = self.given.get(winner)?;
        for loser in spellings().filter(|other| self.given.get(other).is_some_and(|t| t != text)) {
            self.warn(format!("{loser} and {winner} are one parameter; using {winner}={text}"));
        }
        if accumulates {
            let all = self.given.iter().filter(|(given, _)| *given == winner).map(|(_, text)| text);
            return Some((winner, all.collect::<Vec<_>>().join(",")));
        }
        Some((winner, text.to_owned()))
    }

    pub(super) fn record_setting(&self, name: &str, value: String) {
        lock(&self.settings).insert(name.to_owned(), value);
    }

    /// The settings read so far, in a form that two jobs can compare.
    pub fn settings(&self) -> Settings {
        lock(&self.settings).clone()
    }
}

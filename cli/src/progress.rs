//! Training progress: notes, warnings, and a bar that is drawn only on a terminal.

use std::fmt::Display;

use hedgerow::{Callback, Flow, History, Result, Warnings};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console;

const TEMPLATE: &str = "{bar:30} {pos}/{len} rounds, {eta} left  {wide_msg}";

#[derive(Clone)]
pub(crate) struct Progress {
    bar: ProgressBar,
    is_quiet: bool,
}

impl Progress {
    /// The bar appears after the first round. With `is_quiet`, there is no bar and there are no
    /// notes.
    pub(crate) fn new(n_rounds: usize, is_quiet: bool) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE);
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = if is_quiet { ProgressBar::hidden() } else { ProgressBar::new(n_rounds as u64) };
        Self { bar: bar.with_style(style), is_quiet }
    }

    /// Prints a line of progress. Call it only while the bar is not shown.
    pub(crate) fn note(&self, line: impl Display) {
        if !self.is_quiet {
            console::note(line);
        }
    }

    /// A destination for warnings that prints them above the bar.
    pub(crate) fn warnings(&self) -> Warnings {
        let bar = self.bar.clone();
        Warnings::new(move |message| match bar.position() {
            0 => console::warn(message),
            _ if bar.is_finished() => console::warn(message),
            _ => bar.suspend(|| console::warn(message)),
        })
    }

    /// Shows which of `n_steps` a job is at, in place of its rounds.
    #[cfg(feature = "auto")]
    pub(crate) fn show_step(&self, noun: &str, step_idx: usize, n_steps: usize, message: &str) {
        if let (0, Ok(style)) =
            (self.bar.position(), ProgressStyle::with_template("{spinner} {wide_msg}"))
        {
            self.bar.set_style(style);
        }
        let message = format!("{noun} {} of {n_steps}, {message}", step_idx + 1);
        self.bar.set_message(console::printable(&message).into_owned());
        self.bar.inc(1);
    }

    pub(crate) fn finish(&self) {
        self.bar.finish_and_clear();
    }
}

impl Callback for Progress {
    fn after_resuming(&mut self, history: &History) -> Result<()> {
        let n_rounds = history.rounds().len();
        self.note(format!(
            "resuming from the checkpoint of {}",
            console::pluralize(n_rounds, "round")
        ));
        self.bar.set_position(n_rounds as u64);
        self.bar.reset_eta();
        Ok(())
    }

    fn after_round(&mut self, history: &History) -> Result<Flow> {
        // The last series is the one that early stopping watches.
        if let Some(series) = history.series().last()
            && let Some(&value) = series.values.last()
        {
            let message =
                format!("{} {} on {}", series.metric, console::format_score(value), series.set);
            self.bar.set_message(console::printable(&message).into_owned());
        }
        self.bar.set_position(history.rounds().len() as u64);
        Ok(Flow::Continue)
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

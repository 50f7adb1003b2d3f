//! The progress bar, which is drawn only on a terminal.

use hedgerow::{Callback, Flow, History, Result, Warnings};
use indicatif::{ProgressBar, ProgressStyle};

use crate::console;

const TEMPLATE: &str = "{bar:30} {pos}/{len} rounds, {eta} left  {wide_msg}";

#[derive(Clone)]
pub(crate) struct Progress(ProgressBar);

impl Progress {
    /// A bar that first appears when a round has been trained.
    pub(crate) fn new(n_rounds: usize) -> Self {
        let style = ProgressStyle::with_template(TEMPLATE);
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar());
        Self(ProgressBar::new(n_rounds as u64).with_style(style))
    }

    pub(crate) fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// Warnings that are printed above the bar, and not through it.
    pub(crate) fn warnings(&self) -> Warnings {
        let bar = self.0.clone();
        Warnings::new(move |message| match bar.position() {
            0 => console::warn(message),
            _ if bar.is_finished() => console::warn(message),
            _ => bar.suspend(|| console::warn(message)),
        })
    }

    pub(crate) fn finish(&self) {
        self.0.finish_and_clear();
    }
}

impl Callback for Progress {
    fn after_round(&mut self, history: &History) -> Result<Flow> {
        // The last series is the one that early stopping watches.
        if let Some(series) = history.series().last()
            && let Some(&value) = series.values.last()
        {
            let message = format!("{} {} on {}", series.metric, console::score(value), series.set);
            self.0.set_message(console::printable(&message).into_owned());
        }
        self.0.set_position(history.rounds().len() as u64);
        Ok(Flow::Continue)
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

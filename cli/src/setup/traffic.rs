//! Measures how many bytes a worker sends in a round, for the summary line.

use std::cell::Cell;
use std::rc::Rc;

use hedgerow::{Callback, Flow, History, Result};
use indicatif::DecimalBytes;

use crate::workers::Workers;

/// A callback that counts from the end of the first round, to leave out reading and binning.
#[derive(Clone)]
pub(super) struct TrafficMeter {
    workers: Workers,
    /// The first reading and the latest.
    readings: Rc<Cell<Option<[Reading; 2]>>>,
}

#[derive(Clone, Copy)]
struct Reading {
    n_rounds: u64,
    bytes_sent: u64,
}

impl TrafficMeter {
    pub(super) fn new(workers: &Workers) -> Self {
        Self { workers: workers.clone(), readings: Rc::default() }
    }

    /// The clause of the summary line about the workers and their traffic. Empty for one worker.
    pub(super) fn describe(&self) -> String {
        let Some(collective) = self.workers.cluster() else { return String::new() };
        let rate = self.readings.get().and_then(|[first, last]| {
            (last.bytes_sent - first.bytes_sent).checked_div(last.n_rounds - first.n_rounds)
        });
        let sent = rate.map(|rate| format!(", this one sending {} a round", DecimalBytes(rate)));
        format!("; {} workers{}", collective.n_workers(), sent.unwrap_or_default())
    }
}

impl Callback for TrafficMeter {
    fn after_round(&mut self, history: &History) -> Result<Flow> {
        let bytes_sent = self.workers.bytes_sent();
        let now = Reading { n_rounds: history.rounds().len() as u64, bytes_sent };
        self.readings.set(Some([self.readings.get().map_or(now, |[first, _]| first), now]));
        Ok(Flow::Continue)
    }

    fn needs_every_round(&self) -> bool {
        false
    }
}

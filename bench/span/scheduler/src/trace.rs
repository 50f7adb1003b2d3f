//! Adds up all the work, and the longest chain of dependent work that leads to the running task.

use std::cell::RefCell;
use std::collections::BTreeMap;

/// The seconds of each phase.
pub type Seconds = BTreeMap<&'static str, f64>;

/// What [`run`] measured.
#[derive(Default)]
pub struct Trace {
    pub work: Seconds,
    pub chain: Seconds,
    /// Gives the seconds since it was last called.
    lap: Option<fn() -> Seconds>,
}

thread_local! {
    static TRACE: RefCell<Trace> = RefCell::default();
}

/// Traces a `job`. `lap` gives the seconds since it was last called.
pub fn run<T>(lap: fn() -> Seconds, job: impl FnOnce() -> T) -> (T, Trace) {
    lap();
    TRACE.set(Trace { lap: Some(lap), ..Trace::default() });
    let result = job();
    (result, update(std::mem::take))
}

pub(crate) fn chain() -> Seconds {
    update(|trace| trace.chain.clone())
}

/// Switches to another chain, and returns the present one.
pub(crate) fn replace_chain(chain: Seconds) -> Seconds {
    update(|trace| std::mem::replace(&mut trace.chain, chain))
}

/// Goes on from the longer of the present chain and an `other`.
pub(crate) fn wait_for(other: Seconds) {
    update(|trace| {
        if other.values().sum::<f64>() > trace.chain.values().sum() {
            trace.chain = other;
        }
    });
}

/// Brings the trace up to date and makes a `change`, whose own time is not counted.
fn update<T>(change: impl FnOnce(&mut Trace) -> T) -> T {
    TRACE.with_borrow_mut(|trace| {
        let lap = trace.lap.unwrap_or(Seconds::new);
        for (phase, seconds) in lap() {
            *trace.work.entry(phase).or_default() += seconds;
            *trace.chain.entry(phase).or_default() += seconds;
        }
        let result = change(trace);
        lap();
        result
    })
}

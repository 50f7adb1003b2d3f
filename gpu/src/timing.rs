//! Times each kernel by the device's own clock, for benchmarks.

use std::collections::BTreeMap;
use std::sync::Mutex;

use hedgerow_support::threads::lock;

/// The most dispatches of one submission that are timed.
pub(crate) const MAX_TIMED: usize = 2048;

/// Each kernel's seconds so far, while they are being measured.
static SECONDS: Mutex<Option<BTreeMap<&'static str, f64>>> = Mutex::new(None);

/// Runs `work`, and gives the seconds that GPUs spent in each kernel meanwhile.
///
/// Every submission is then waited for, so `work` takes longer. A device with no clock adds nothing.
pub fn time_kernels<T>(work: impl FnOnce() -> T) -> (T, BTreeMap<&'static str, f64>) {
    *lock(&SECONDS) = Some(BTreeMap::new());
    let outcome = work();
    (outcome, lock(&SECONDS).take().unwrap_or_default())
}

pub(crate) fn is_on() -> bool {
    lock(&SECONDS).is_some()
}

/// Takes the `ticks` at which each of some kernels started and ended.
pub(crate) fn record(names: &[&'static str], ticks: &[[u64; 2]], nanoseconds_a_tick: f32) {
    if let Some(seconds) = &mut *lock(&SECONDS) {
        for (name, [start, end]) in names.iter().zip(ticks) {
            let nanoseconds = end.saturating_sub(*start) as f64 * f64::from(nanoseconds_a_tick);
            *seconds.entry(name).or_default() += nanoseconds / 1e9;
        }
    }
}

//! Counts of the work that GPUs have done.

use std::sync::Mutex;
use std::time::Duration;

use hedgerow_support::profile;
use hedgerow_support::threads::lock;

/// What all the GPUs have done for this process so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// Submissions that ran kernels or read results.
    pub n_submissions: u64,
    /// Kernels that were run.
    pub n_dispatches: u64,
    /// Times that the host waited for a device, to upload or to read.
    pub n_waits: u64,
    /// Nodes whose whole histogram was read because their shortlist did not settle their split.
    pub n_fallbacks: u64,
    /// Rows summed into histograms, by the device's own count.
    pub n_rows_summed: u64,
    /// Times that a page of bins was uploaded.
    pub n_pages_uploaded: u64,
    /// Bytes sent to a device, the kernels' arguments included.
    pub bytes_uploaded: u64,
    /// Bytes read back.
    pub bytes_read: u64,
    /// Time spent waiting for a device.
    pub waiting: Duration,
}

impl Activity {
    /// What was done between an `earlier` reading and this one.
    pub fn since(&self, earlier: &Self) -> Self {
        Self {
            n_submissions: self.n_submissions.saturating_sub(earlier.n_submissions),
            n_dispatches: self.n_dispatches.saturating_sub(earlier.n_dispatches),
            n_waits: self.n_waits.saturating_sub(earlier.n_waits),
            n_fallbacks: self.n_fallbacks.saturating_sub(earlier.n_fallbacks),
            n_rows_summed: self.n_rows_summed.saturating_sub(earlier.n_rows_summed),
            n_pages_uploaded: self.n_pages_uploaded.saturating_sub(earlier.n_pages_uploaded),
            bytes_uploaded: self.bytes_uploaded.saturating_sub(earlier.bytes_uploaded),
            bytes_read: self.bytes_read.saturating_sub(earlier.bytes_read),
            waiting: self.waiting.saturating_sub(earlier.waiting),
        }
    }
}

static ACTIVITY: Mutex<Option<Activity>> = Mutex::new(None);

/// What all the GPUs have done for this process so far.
pub fn activity() -> Activity {
    lock(&ACTIVITY).unwrap_or_default()
}

/// Adds to the counts, and to those of the tree in any profile.
pub(crate) fn record(add: impl Fn(&mut Activity)) {
    add(lock(&ACTIVITY).get_or_insert_default());
    profile::count_traffic(|traffic| {
        let mut added = Activity::default();
        add(&mut added);
        traffic.bytes_up += added.bytes_uploaded;
        traffic.bytes_down += added.bytes_read;
        traffic.waits += added.n_waits;
        traffic.dispatches += added.n_dispatches;
        traffic.fallbacks += added.n_fallbacks;
        traffic.rows_summed += added.n_rows_summed;
    });
}

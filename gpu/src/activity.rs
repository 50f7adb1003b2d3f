//! Counts of the work that GPUs have done.

use std::sync::Mutex;
use std::time::Duration;

use hedgerow_support::threads::lock;

/// What all the GPUs have done for this process so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Activity {
    /// Submissions that ran kernels.
    pub n_submissions: u64,
    /// Rows summed into histograms, by the device's own count.
    pub n_rows_summed: u64,
    /// Times that a page of bins was uploaded.
    pub n_pages_uploaded: u64,
    /// Bytes of data sent to a device.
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

pub(crate) fn record(change: impl FnOnce(&mut Activity)) {
    change(lock(&ACTIVITY).get_or_insert_default());
}

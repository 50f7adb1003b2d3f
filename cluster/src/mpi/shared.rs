//! The state shared by the thread that trains and the thread that calls MPI.

use std::sync::atomic::AtomicBool;

use crate::step_state::StepState;

#[derive(Debug)]
pub(super) struct Shared {
    pub(super) steps: StepState,
    pub(super) n_workers: usize,
    pub(super) is_closing: AtomicBool,
    /// Whether the program has already printed why the job failed.
    pub(super) is_reported: AtomicBool,
}

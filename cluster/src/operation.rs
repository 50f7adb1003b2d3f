//! The header of each message. It names the sender's operation, so that workers can detect that
//! they are out of step.

use std::fmt::{self, Display};

use bytemuck::{Pod, Zeroable};
use hedgerow_core::{Error, Reduce, Result};

const GATHER: u64 = 0;
const SUM: u64 = 1;
const MAX: u64 = 2;
const SCATTER: u64 = 3;

/// The 32 bytes that precede a worker's data.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub(crate) operation: Operation,
    pub(crate) n_bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Operation {
    step: u64,
    kind: u64,
    n_values: u64,
}

impl Operation {
    pub(crate) fn gather(step: u64) -> Self {
        Self { step, kind: GATHER, n_values: 0 }
    }

    pub(crate) fn reduce(step: u64, reduce: Reduce, n_values: usize) -> Self {
        let kind = match reduce {
            Reduce::Sum => SUM,
            Reduce::Max => MAX,
        };
        Self { step, kind, n_values: n_values as u64 }
    }

    pub(crate) fn scatter(step: u64, n_values: usize) -> Self {
        Self { step, kind: SCATTER, n_values: n_values as u64 }
    }

    /// Fails unless this operation, of the worker `rank`, equals `theirs`, of the worker `other`.
    pub(crate) fn check(self, rank: usize, theirs: Self, other: usize) -> Result<()> {
        if self == theirs {
            return Ok(());
        }
        Err(Error::other(format!(
            "the workers are out of step: worker {rank} {self}, and worker {other} {theirs}"
        )))
    }
}

impl Display for Operation {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { step, kind, n_values } = *self;
        match kind {
            GATHER => write!(out, "gathers bytes in step {step}"),
            SUM => write!(out, "sums {n_values} values in step {step}"),
            MAX => write!(out, "takes the largest of {n_values} values in step {step}"),
            SCATTER => write!(out, "shares out the sums of {n_values} values in step {step}"),
            _ => out.write_str("sent something that is no message"),
        }
    }
}

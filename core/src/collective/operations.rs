//! The `Collective` trait, and its implementation for a single worker.

use std::fmt::{Debug, Display};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

/// How [`Collective::allreduce`] combines the workers' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    /// The sum.
    Sum,
    /// The maximum.
    Max,
}

/// Operations that all the workers of a job call together, in the same order.
///
/// Only integers are reduced, so no result depends on how the rows are shared out. A worker makes
/// one call at a time, but not always from the same thread.
pub trait Collective: Debug + Send + Sync {
    /// This worker's index, from 0.
    fn rank(&self) -> usize;

    /// How many workers there are.
    fn n_workers(&self) -> usize;

    /// Replaces each of `values` with its reduction over all workers.
    fn allreduce(&self, values: &mut [i64], reduce: Reduce) -> Result<()>;

    /// Sums `values` over all workers, as far as each needs: the worker of rank `r` gets the sums of
    /// `starts[r]..starts[r + 1]`, and may find anything in the rest. `starts` go from 0 to the
    /// length of `values`, and are the same on every worker.
    fn reduce_scatter(&self, values: &mut [i64], starts: &[usize]) -> Result<()> {
        let _ = starts;
        self.allreduce(values, Reduce::Sum)
    }

    /// Every worker's `bytes`, in rank order.
    fn allgather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>>;

    /// Returns the `bytes` of the worker `root` on every worker. The other workers' `bytes` are
    /// ignored.
    fn broadcast(&self, bytes: Vec<u8>, root: usize) -> Result<Vec<u8>> {
        let own = if self.rank() == root { bytes } else { Vec::new() };
        let absent = || Error::other(format!("there is no worker {root} to broadcast from"));
        self.allgather(own)?.into_iter().nth(root).ok_or_else(absent)
    }

    /// Tells the other workers that this one has failed and why, so that they stop waiting. Only
    /// the failed worker calls this, and no operation may follow.
    fn abort(&self, reason: &dyn Display) {
        let _ = reason;
    }
}

impl dyn Collective + '_ {
    /// Every worker's `value`, in rank order. Every worker must call this together.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        if self.n_workers() == 1 {
            return Ok(vec![value]);
        }
        let shares = self.allgather(rmp_serde::to_vec_named(&value).map_err(Error::other)?)?;
        let decode = |(rank, bytes): (usize, &Vec<u8>)| {
            rmp_serde::from_slice(bytes).map_err(|cause| {
                Error::other(format!(
                    "worker {rank} is out of step, or of another release: {cause}"
                ))
            })
        };
        shares.iter().enumerate().map(decode).collect()
    }
}

/// The collective of a job with one worker.
#[derive(Debug)]
pub struct Solo;

impl Collective for Solo {
    fn rank(&self) -> usize {
        0
    }

    fn n_workers(&self) -> usize {
        1
    }

    fn allreduce(&self, _: &mut [i64], _: Reduce) -> Result<()> {
        Ok(())
    }

    fn allgather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>> {
        Ok(vec![bytes])
    }
}

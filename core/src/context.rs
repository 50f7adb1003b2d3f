//! What a plugin knows of the job that it runs in: the other workers, and where warnings go.

use std::fmt::{Debug, Display};
use std::sync::Arc;

use crate::{Result, Warnings};

/// How [`Collective::allreduce`] combines the workers' values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reduce {
    /// Their sum.
    Sum,
    /// The largest.
    Max,
}

/// Operations that all the workers of a job call together, in the same order.
///
/// Only integers are reduced, so no result depends on how the rows are shared out.
pub trait Collective: Debug + Send + Sync {
    /// This worker's position, from 0.
    fn rank(&self) -> usize;

    /// How many workers there are.
    fn n_workers(&self) -> usize;

    /// Replaces each of `values` with its reduction over all workers.
    fn allreduce(&self, values: &mut [i64], reduce: Reduce) -> Result<()>;

    /// Every worker's `bytes`, in rank order.
    fn allgather(&self, bytes: Vec<u8>) -> Result<Vec<Vec<u8>>>;
}

/// The collective of a job with one worker.
#[derive(Debug)]
struct Solo;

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

/// This worker's place in the job, for one dataset. The default is a job with one worker.
#[derive(Clone, Debug)]
pub struct Context {
    collective: Arc<dyn Collective>,
    first_row: u64,
    warnings: Warnings,
}

impl Context {
    /// The context of a job with one worker.
    pub fn solo(warnings: Warnings) -> Self {
        Self { collective: Arc::new(Solo), first_row: 0, warnings }
    }

    /// The context of a worker that holds `n_rows` rows. Every worker must call this together.
    pub fn join(
        collective: Arc<dyn Collective>,
        n_rows: usize,
        warnings: Warnings,
    ) -> Result<Self> {
        let rank = collective.rank();
        let mut counts: Vec<i64> = (0..collective.n_workers())
            .map(|worker| if worker == rank { n_rows as i64 } else { 0 })
            .collect();
        collective.allreduce(&mut counts, Reduce::Sum)?;
        let first_row = counts.iter().take(rank).sum::<i64>() as u64;
        Ok(Self { collective, first_row, warnings })
    }

    /// The link to the other workers.
    pub fn collective(&self) -> &dyn Collective {
        &*self.collective
    }

    /// The position of this worker's first row among the rows of all workers.
    pub fn first_row(&self) -> u64 {
        self.first_row
    }

    /// Every worker's `rows`, in their global order. Every worker must call this together.
    pub fn gather_rows<const N: usize>(&self, rows: Vec<[f32; N]>) -> Result<Vec<[f32; N]>> {
        if self.collective.n_workers() == 1 {
            return Ok(rows);
        }
        let bytes = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
        let shares = self.collective.allgather(bytes)?;
        let words = shares.iter().flat_map(|bytes| bytes.as_chunks().0.as_chunks::<N>().0);
        Ok(words.map(|words| words.map(f32::from_le_bytes)).collect())
    }

    /// Gives a warning, once.
    pub fn warn(&self, message: impl Display) {
        self.warnings.warn(message);
    }

    /// Where warnings go.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::solo(Warnings::default())
    }
}

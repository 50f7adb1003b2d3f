//! What a plugin knows of the job that it runs in: the other workers, and where warnings go.

use std::fmt::Display;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::collective::Solo;
use crate::{Collective, Error, Reduce, Result, Warnings};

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

    /// Whether the job has no other worker.
    pub fn is_solo(&self) -> bool {
        self.collective.n_workers() == 1
    }

    /// The same place, with warnings that go elsewhere.
    pub(crate) fn with_warnings(&self, warnings: Warnings) -> Self {
        Self { warnings, ..self.clone() }
    }

    /// The context of `n_rows` other rows in the same job. Every worker must call this together.
    pub(crate) fn for_rows(&self, n_rows: usize) -> Result<Self> {
        Self::join(Arc::clone(&self.collective), n_rows, self.warnings.clone())
    }

    pub(crate) fn shared_collective(&self) -> Arc<dyn Collective> {
        Arc::clone(&self.collective)
    }

    /// The sum of every worker's `count`. Every worker must call this together.
    pub fn total(&self, count: usize) -> Result<u64> {
        let mut sum = [count as i64];
        self.collective.allreduce(&mut sum, Reduce::Sum)?;
        Ok(sum[0] as u64)
    }

    /// Whether something `holds` for any worker. Every worker must call this together.
    pub fn any(&self, holds: bool) -> Result<bool> {
        Ok(self.total(holds.into())? > 0)
    }

    /// Every worker's `value`, in rank order. Every worker must call this together.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        if self.is_solo() {
            return Ok(vec![value]);
        }
        let shares =
            self.collective.allgather(rmp_serde::to_vec_named(&value).map_err(Error::other)?)?;
        let decode = |(rank, bytes): (usize, &Vec<u8>)| {
            rmp_serde::from_slice(bytes).map_err(|cause| {
                Error::other(format!(
                    "worker {rank} is out of step, or of another release: {cause}"
                ))
            })
        };
        shares.iter().enumerate().map(decode).collect()
    }

    /// The position of this worker's first row among the rows of all workers.
    pub fn first_row(&self) -> u64 {
        self.first_row
    }

    /// Every worker's `rows`, in their global order. Every worker must call this together.
    pub fn gather_rows<const N: usize>(&self, rows: Vec<[f32; N]>) -> Result<Vec<[f32; N]>> {
        if self.is_solo() {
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

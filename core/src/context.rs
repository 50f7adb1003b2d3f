//! What a plugin knows about the job it runs in: the other workers, and where warnings go.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::collective::{Collective, ColumnShare, Reduce, RowOrder, Solo};
use crate::{Error, Result, Warnings};

/// This worker's place in the job, for one dataset. The default is a job with one worker.
///
/// The collective connects the workers that hold the other rows. Under a column split every worker
/// has all the rows, so the collective has one member and row-wise code need not know about the
/// other workers.
#[derive(Clone, Debug)]
pub struct Context {
    collective: Arc<dyn Collective>,
    order: Arc<RowOrder>,
    columns: Option<ColumnShare>,
    warnings: Warnings,
}

impl Context {
    /// The context of a job with one worker.
    pub fn solo(warnings: Warnings) -> Self {
        Self { collective: Arc::new(Solo), order: Arc::default(), columns: None, warnings }
    }

    /// The context of a worker that holds some columns of all the rows.
    pub(crate) fn of_columns(share: ColumnShare) -> Self {
        Self { columns: Some(share), ..Self::solo(Warnings::silent()) }
    }

    /// The context of a worker that holds `n_rows` rows. Every worker must call this together.
    pub fn join(
        collective: Arc<dyn Collective>,
        n_rows: usize,
        warnings: Warnings,
    ) -> Result<Self> {
        let part = (collective.rank() as u64, n_rows);
        Self::join_parts(collective, &[part], warnings)
    }

    /// The context of a worker whose rows are `parts` of the table, in order. Each part is its
    /// position among the parts of all workers, and its number of rows.
    pub(crate) fn join_parts(
        collective: Arc<dyn Collective>,
        parts: &[(u64, usize)],
        warnings: Warnings,
    ) -> Result<Self> {
        let unplaced = Self { collective, ..Self::solo(warnings) };
        if unplaced.is_solo() {
            return Ok(unplaced);
        }
        let mut all = Vec::new();
        for (rank, parts) in unplaced.exchange(parts.to_vec())?.into_iter().enumerate() {
            all.extend(parts.into_iter().map(|(position, n_rows)| (position, rank, n_rows)));
        }
        all.sort_unstable();
        if let Some([(position, a, _), (_, b, _)]) = all.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(Error::data(format!("workers {a} and {b} both have part {position}")));
        }
        let parts = all.into_iter().map(|(_, rank, n_rows)| (rank, n_rows)).collect();
        Ok(Self { order: Arc::new(RowOrder::new(parts, unplaced.collective.rank())), ..unplaced })
    }

    /// The collective of the workers that hold the other rows.
    pub fn collective(&self) -> &dyn Collective {
        &*self.collective
    }

    /// This worker's columns, if other workers hold the rest.
    pub fn column_share(&self) -> Option<&ColumnShare> {
        self.columns.as_ref()
    }

    /// A context for exchanges among all the job's workers, whether they share rows or columns.
    pub fn everyone(&self) -> Self {
        let collective = self.columns.as_ref().map_or(&self.collective, |share| &share.collective);
        Self { collective: Arc::clone(collective), columns: None, ..self.clone() }
    }

    /// Whether no other worker holds rows that this one lacks.
    pub fn is_solo(&self) -> bool {
        self.collective.n_workers() == 1
    }

    /// A copy that sends warnings to `warnings`.
    pub fn with_warnings(&self, warnings: Warnings) -> Self {
        Self { warnings, ..self.clone() }
    }

    /// A context that numbers other items than rows, such as query groups or a subset of the rows.
    /// `count` gives the number of items in a range of this worker's rows. Every worker must call
    /// this together.
    pub(crate) fn for_items(&self, count: impl Fn(Range<usize>) -> usize) -> Result<Self> {
        let order = Arc::new(self.order.of_items(count, self.collective())?);
        Ok(Self { order, ..self.clone() })
    }

    /// An owned handle to the [`collective`](Self::collective).
    pub fn shared_collective(&self) -> Arc<dyn Collective> {
        Arc::clone(&self.collective)
    }

    /// The sum of every worker's `count`. Every worker must call this together.
    pub fn total(&self, count: usize) -> Result<u64> {
        let mut sum = [count as i64];
        self.collective.allreduce(&mut sum, Reduce::Sum)?;
        Ok(sum[0] as u64)
    }

    /// Whether `holds` is true on any worker. Every worker must call this together.
    pub fn any(&self, holds: bool) -> Result<bool> {
        Ok(self.total(holds.into())? > 0)
    }

    /// Every worker's `value`, in rank order. Every worker must call this together.
    pub fn exchange<T: Serialize + DeserializeOwned>(&self, value: T) -> Result<Vec<T>> {
        self.collective.exchange(value)
    }

    /// The position of one of this worker's rows among the rows of all workers.
    #[inline]
    pub fn global_row(&self, row: usize) -> u64 {
        self.order.global_row(row)
    }

    /// The local index of `global_row`, or `None` if another worker has that row.
    #[inline]
    pub fn own_row(&self, global_row: u64) -> Option<usize> {
        self.order.own_row(global_row)
    }

    /// As [`gather_rows`](Self::gather_rows), for items of any kind.
    pub fn gather<T: Serialize + DeserializeOwned>(&self, rows: Vec<T>) -> Result<Vec<T>> {
        if self.is_solo() { Ok(rows) } else { self.order.interleave(self.exchange(rows)?) }
    }

    /// Gathers one item per row from all workers, in global row order. `rows` has this worker's
    /// items. Every worker must call this together.
    pub fn gather_rows<const N: usize>(&self, rows: Vec<[f32; N]>) -> Result<Vec<[f32; N]>> {
        if self.is_solo() {
            return Ok(rows);
        }
        let bytes = rows.iter().flatten().flat_map(|value| value.to_le_bytes()).collect();
        let shares = self.collective.allgather(bytes)?;
        let decode = |bytes: Vec<u8>| {
            let words = bytes.as_chunks().0.as_chunks::<N>().0.iter();
            words.map(|words| words.map(f32::from_le_bytes)).collect()
        };
        self.order.interleave(shares.into_iter().map(decode).collect())
    }

    /// Emits a warning, unless the same one was emitted before.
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

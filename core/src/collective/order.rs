//! Maps each worker's local rows to the global row order of the table.
//!
//! The table is a sequence of *parts*, each held by one worker. Usually a worker has one, but a
//! scheduler such as Dask's may have dealt them out in any way:
//!
//! ```text
//! parts (worker, rows)   (1, 2) (0, 3) (1, 2)
//! worker 1's rows 0 1 2 3   ->   global rows 0 1 5 6
//! ```

use std::ops::Range;

use super::operations::{Collective, Reduce};
use crate::{Error, Result};

#[derive(Debug, Default)]
pub(crate) struct RowOrder {
    /// Each part's worker and number of rows. Empty if there is only one worker.
    parts: Vec<(usize, usize)>,
    own: Vec<OwnPart>,
}

#[derive(Debug)]
struct OwnPart {
    part_idx: usize,
    rows: Range<usize>,
    /// The number of other workers' rows that come before this part.
    offset: u64,
}

impl RowOrder {
    /// The order of these `parts`, as the worker `rank` sees it.
    pub(crate) fn new(parts: Vec<(usize, usize)>, rank: usize) -> Self {
        let (mut own, mut n_own, mut offset) = (Vec::new(), 0, 0);
        for (part_idx, &(worker, n_rows)) in parts.iter().enumerate() {
            if worker == rank {
                own.push(OwnPart { part_idx, rows: n_own..n_own + n_rows, offset });
                n_own += n_rows;
            } else {
                offset += n_rows as u64;
            }
        }
        Self { parts, own }
    }

    /// The order of other items than rows. `count` gives the number of items in a range of local
    /// rows.
    pub(crate) fn of_items(
        &self,
        count: impl Fn(Range<usize>) -> usize,
        collective: &dyn Collective,
    ) -> Result<Self> {
        let mut counts = vec![0; self.parts.len()];
        self.own.iter().for_each(|part| counts[part.part_idx] = count(part.rows.clone()) as i64);
        collective.allreduce(&mut counts, Reduce::Sum)?;
        let parts = self.parts.iter().zip(counts).map(|(&(worker, _), n)| (worker, n as usize));
        Ok(Self::new(parts.collect(), collective.rank()))
    }

    #[inline]
    pub(crate) fn global_row(&self, row: usize) -> u64 {
        let part = match self.own.as_slice() {
            [only] => Some(only),
            own => own.get(own.partition_point(|part| part.rows.end <= row)),
        };
        part.map_or(0, |part| part.offset) + row as u64
    }

    #[inline]
    pub(crate) fn own_row(&self, global_row: u64) -> Option<usize> {
        if self.parts.is_empty() {
            return Some(global_row as usize);
        }
        let is_before = |part: &OwnPart| part.offset + part.rows.end as u64 <= global_row;
        let part = self.own.get(self.own.partition_point(is_before))?;
        Some(global_row.checked_sub(part.offset)? as usize).filter(|row| part.rows.contains(row))
    }

    /// Merges the workers' `shares`, which have one item per row, into one list in global row
    /// order.
    pub(crate) fn interleave<T>(&self, shares: Vec<Vec<T>>) -> Result<Vec<T>> {
        let n_items = shares.iter().map(Vec::len).sum();
        let mut shares: Vec<_> = shares.into_iter().map(Vec::into_iter).collect();
        let mut all = Vec::with_capacity(n_items);
        for &(worker, n_rows) in &self.parts {
            all.extend(shares[worker].by_ref().take(n_rows));
        }
        if all.len() < n_items || self.parts.iter().map(|part| part.1).sum::<usize>() > n_items {
            return Err(Error::other("the workers did not each bring one item for each row"));
        }
        Ok(all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_map_both_ways_across_parts() {
        let order = RowOrder::new(vec![(1, 2), (0, 3), (1, 0), (1, 2), (0, 1)], 1);
        assert!((0..4).map(|row| order.global_row(row)).eq([0, 1, 5, 6]));
        let own: Vec<_> = (0..8).map(|row| order.own_row(row)).collect();
        assert_eq!(own, [Some(0), Some(1), None, None, None, Some(2), Some(3), None]);
        let shares = |last| vec![vec![2, 3, 4, 7], vec![0, 1, 5, 6, 8][..last].to_vec()];
        assert_eq!(order.interleave(shares(4)).unwrap(), [0, 1, 2, 3, 4, 5, 6, 7]);
        assert!(order.interleave(shares(3)).is_err() && order.interleave(shares(5)).is_err());
    }
}

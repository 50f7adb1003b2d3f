//! The destination of the messages that a worker receives in one step.

use std::io::{self, Read};

use bytemuck::cast_slice_mut;
use hedgerow_core::Reduce;

/// Values are accumulated this many at a time, while they are still in cache.
const CHUNK_VALUES: usize = 16_384;
const CHUNK_BYTES: usize = CHUNK_VALUES * size_of::<i64>();

/// How received messages are stored. `Gather` and `Place` have an item for each rank.
pub(super) enum Inbox<'a> {
    /// Messages of any length. A buffer grows as bytes arrive, and not to the length in the header.
    Gather(&'a mut [Vec<u8>]),
    /// Each message is read straight into its place.
    Place(Vec<&'a mut [i64]>),
    /// Each message is reduced into `totals`. The values are integers, so the order does not
    /// matter.
    Accumulate { totals: &'a mut [i64], reduce: Reduce },
}

impl Inbox<'_> {
    /// Whether a message of `n_bytes` from the worker `rank` fits.
    pub(super) fn fits(&self, rank: usize, n_bytes: usize) -> bool {
        match self {
            Self::Gather(_) => true,
            Self::Place(places) => size_of_val(places[rank]) == n_bytes,
            Self::Accumulate { totals, .. } => size_of_val(*totals) == n_bytes,
        }
    }

    /// Continues a message of `n_bytes` from byte `n_read`, and returns how many more bytes were
    /// read. `chunk` is that connection's buffer for values that are not yet accumulated.
    pub(super) fn read(
        &mut self,
        rank: usize,
        stream: &mut impl Read,
        chunk: &mut Vec<i64>,
        [n_read, n_bytes]: [usize; 2],
    ) -> io::Result<usize> {
        match self {
            Self::Gather(messages) => {
                let message = &mut messages[rank];
                message.resize(n_bytes.min(n_read + CHUNK_BYTES), 0);
                stream.read(&mut message[n_read..])
            }
            Self::Place(places) => stream.read(&mut cast_slice_mut(places[rank])[n_read..]),
            Self::Accumulate { totals, reduce } => {
                let (chunk_idx, offset) = (n_read / CHUNK_BYTES, n_read % CHUNK_BYTES);
                let totals = &mut totals[chunk_idx * CHUNK_VALUES..];
                chunk.resize(CHUNK_VALUES, 0);
                let values = &mut chunk[..totals.len().min(CHUNK_VALUES)];
                let n_more = stream.read(&mut cast_slice_mut(values)[offset..])?;
                if offset + n_more == size_of_val(values) {
                    accumulate(totals, values, *reduce);
                }
                Ok(n_more)
            }
        }
    }
}

fn accumulate(totals: &mut [i64], values: &[i64], reduce: Reduce) {
    let pairs = totals.iter_mut().zip(values);
    match reduce {
        Reduce::Sum => pairs.for_each(|(total, &value)| *total = total.wrapping_add(value)),
        Reduce::Max => pairs.for_each(|(total, &value)| *total = value.max(*total)),
    }
}

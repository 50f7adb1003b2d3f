//! A large array that is in memory or in a file, and is a slice either way.

use std::fmt;
use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;

use bytemuck::Zeroable;

use super::alloc::try_zeroed;
use super::budget::{Budget, Claim, Reservation};
use super::mapping::Mapping;
use crate::Result;

/// An array of fixed length, from a [`Budget`] or a `Vec`.
pub struct Buffer<T> {
    place: Place<T>,
    budget: Budget,
}

enum Place<T> {
    Memory {
        values: Vec<T>,
        _claim: Claim,
    },
    /// Invariant: the mapping is aligned for `T` and holds a whole number of valid values, which
    /// no other buffer reads or writes.
    File(Arc<Mapping>),
}

/// A guard for parts of mapped buffers that have been loaded. Dropping it releases their pages.
#[derive(Debug, Default)]
pub struct Held(Vec<(Arc<Mapping>, Range<usize>)>);

impl Drop for Held {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|(mapping, bytes)| mapping.release(bytes));
    }
}

impl Budget {
    /// `len` zeros, for values that change every round.
    pub fn zeroed<T: Copy + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        self.allocate(len, self.reserve(len.saturating_mul(size_of::<T>()))?)
    }

    /// `len` zeros, for values that are written once and so lose less by being in a file. A pass
    /// over the rows reads `n_runs` places at a time, across this array and others like it.
    pub fn zeroed_to_keep<T: Copy + Zeroable>(
        &self,
        len: usize,
        n_runs: usize,
    ) -> Result<Buffer<T>> {
        self.allocate(len, self.reserve_to_keep(len.saturating_mul(size_of::<T>()), n_runs)?)
    }

    fn allocate<T: Copy + Zeroable>(&self, len: usize, room: Reservation) -> Result<Buffer<T>> {
        Ok(match room {
            Reservation::Memory(claim) => Buffer::in_memory(try_zeroed(len)?, claim, self.clone()),
            Reservation::File(mapping) => Buffer::in_file(mapping, self.clone()),
        })
    }
}

impl<T> Buffer<T> {
    fn in_memory(values: Vec<T>, claim: Claim, budget: Budget) -> Self {
        Self { place: Place::Memory { values, _claim: claim }, budget }
    }

    /// `mapping` is new, all zeros, and not empty.
    fn in_file(mapping: Arc<Mapping>, budget: Budget) -> Self
    where
        T: Copy + Zeroable,
    {
        assert!(mapping.start().cast::<T>().is_aligned());
        Self { place: Place::File(mapping), budget }
    }

    /// The budget that allocated this buffer.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// If the buffer is in a file, loads `span` into memory until `held` is dropped.
    pub fn hold(&self, span: Range<usize>, held: &mut Held) -> Result<()> {
        let span = span.start..span.end.min(self.len());
        if let (Place::File(mapping), false) = (&self.place, span.is_empty()) {
            let bytes = span.start * size_of::<T>()..span.end * size_of::<T>();
            held.0.push((Arc::clone(mapping), bytes.clone()));
            mapping.load(bytes).map_err(|cause| self.budget.cannot_read(cause))?;
        }
        Ok(())
    }
}

fn values_of<T>(mapping: &Mapping) -> *mut [T] {
    std::ptr::slice_from_raw_parts_mut(mapping.start().cast(), mapping.n_bytes() / size_of::<T>())
}

#[allow(unsafe_code)]
impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.place {
            Place::Memory { values, .. } => values,
            // SAFETY: by the invariant of `Place::File`, and the mapping lives as long as `self`.
            Place::File(mapping) => unsafe { &*values_of(mapping) },
        }
    }
}

#[allow(unsafe_code)]
impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.place {
            Place::Memory { values, .. } => values,
            // SAFETY: as in `deref`, and `self` is borrowed uniquely.
            Place::File(mapping) => unsafe { &mut *values_of(mapping) },
        }
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self::in_memory(values, Claim::default(), Budget::default())
    }
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T: Copy + Zeroable> Clone for Buffer<T> {
    /// A clone cannot fail, so if the disk is full it goes over the limit.
    fn clone(&self) -> Self {
        match self.budget.is_limited().then(|| self.budget.zeroed(self.len())) {
            Some(Ok(mut copy)) => {
                copy.copy_from_slice(self);
                copy
            }
            _ => Self::in_memory(self.to_vec(), Claim::default(), self.budget.clone()),
        }
    }
}

impl<T: PartialEq> PartialEq for Buffer<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T: fmt::Debug> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_in_a_file_outlast_their_release() {
        let mut values = Budget::limited(0, std::env::temp_dir()).zeroed::<u32>(100_000).unwrap();
        assert!(matches!(values.place, Place::File(_)));
        values.iter_mut().zip(0..).for_each(|(value, idx)| *value = idx);
        values.hold(7..200_000, &mut Held::default()).unwrap();
        assert!(values.clone().iter().copied().eq(0..100_000));
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_full_disk_and_a_lost_page_are_errors() {
        let full = std::fs::File::options().read(true).write(true).open("/dev/full").unwrap();
        let error = Mapping::of_zeros(full, 4096, 0).unwrap_err();
        assert_eq!(error.kind(), std::io::ErrorKind::StorageFull);

        let budget = Budget::limited(0, std::env::temp_dir());
        let file = budget.file().unwrap();
        let mapping = Mapping::of_zeros(file.try_clone().unwrap(), 1 << 20, 0).unwrap();
        let values = Buffer::<u8>::in_file(Arc::new(mapping), budget);
        file.set_len(0).unwrap();
        let error = values.hold(0..100, &mut Held::default()).unwrap_err().to_string();
        assert!(error.contains("cannot read back the pages"), "{error}");
    }
}

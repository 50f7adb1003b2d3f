//! A temporary file of numbers, written in order and read from any place by any thread.

use std::fs::File;
use std::io::{self, Write};
use std::marker::PhantomData;

use bytemuck::Pod;
use hedgerow_support::memory::Budget;

use crate::Result;

#[derive(Debug)]
pub(crate) struct SpillFile<T> {
    /// Created on the first write.
    pub(super) file: Option<File>,
    len: usize,
    budget: Budget,
    item: PhantomData<T>,
}

impl<T: Pod> SpillFile<T> {
    pub(crate) fn new(budget: &Budget) -> Self {
        Self { file: None, len: 0, budget: budget.clone(), item: PhantomData }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn append(&mut self, values: &[T]) -> Result<()> {
        let file = match &mut self.file {
            _ if values.is_empty() => return Ok(()),
            Some(file) => file,
            unmade => unmade.insert(self.budget.file()?),
        };
        let written = file.write_all(bytemuck::cast_slice(values));
        written.map_err(|cause| self.budget.cannot_write(cause))?;
        self.len += values.len();
        Ok(())
    }

    /// Fills `out` with the values from `first` on.
    pub(crate) fn read(&self, first: usize, out: &mut [T]) -> Result<()> {
        let Some(file) = &self.file else { return Ok(()) };
        read_at(file, bytemuck::cast_slice_mut(out), first as u64 * size_of::<T>() as u64)
            .map_err(|cause| self.budget.cannot_read(cause))
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    use std::io::{Read, Seek, SeekFrom};

    static CURSOR: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _cursor = hedgerow_support::threads::lock(&CURSOR);
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

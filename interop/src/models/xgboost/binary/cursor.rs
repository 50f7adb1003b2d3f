//! Reads little-endian values from a byte slice, with bounds checks.

use hedgerow_core::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

impl<'a> Cursor<'a> {
    /// The next `count` items of `N` bytes each.
    pub(super) fn records<const N: usize>(&mut self, count: u64) -> Result<&'a [[u8; N]]> {
        let n_left = self.0.len();
        let len = usize::try_from(count).ok().and_then(|count| count.checked_mul(N));
        let bytes = len.and_then(|len| self.0.split_off(..len)).ok_or_else(|| {
            let n_needed = u128::from(count) * N as u128;
            Error::model(format!(
                "it is cut short: the next part needs {n_needed} bytes, and {n_left} are left"
            ))
        })?;
        Ok(bytes.as_chunks().0)
    }

    pub(super) fn bytes(&mut self, len: u64) -> Result<&'a [u8]> {
        self.records::<1>(len).map(<[_]>::as_flattened)
    }

    /// A struct of `N` 32-bit fields.
    pub(super) fn fields<const N: usize>(&mut self) -> Result<[u32; N]> {
        Ok(fields(self.bytes(4 * N as u64)?))
    }

    pub(super) fn words(&mut self, count: u64) -> Result<impl Iterator<Item = u32> + use<'a>> {
        Ok(self.records(count)?.iter().map(|&word| u32::from_le_bytes(word)))
    }

    /// Reads the 64-bit length that precedes a string or a list.
    pub(super) fn length(&mut self) -> Result<u64> {
        Ok(u64::from_le_bytes(self.records(1)?[0]))
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let len = self.length()?;
        Ok(String::from_utf8_lossy(self.bytes(len)?).into_owned())
    }

    pub(super) fn float_list(&mut self) -> Result<Vec<f32>> {
        let count = self.length()?;
        Ok(self.words(count)?.map(f32::from_bits).collect())
    }
}

/// The first `N` 32-bit fields of `record`, which must have at least that many.
pub(super) fn fields<const N: usize>(record: &[u8]) -> [u32; N] {
    let words = record.as_chunks().0;
    std::array::from_fn(|idx| u32::from_le_bytes(words[idx]))
}

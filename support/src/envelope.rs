//! The container format of models and checkpoints: a magic number, a version, MessagePack with
//! named fields, and a checksum.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const MAX_NESTING: usize = 64;

/// One kind of file.
pub struct Envelope {
    /// The name of this kind of file in error messages.
    pub noun: &'static str,
    /// The magic number at the start of the file.
    pub magic: &'static [u8; 8],
    /// The version that this release writes. It reads the earlier ones too.
    pub version: u32,
}

/// A file whose checksum is right.
pub struct VerifiedFile<'a> {
    /// The format version of the file.
    pub version: u32,
    body: &'a [u8],
}

impl Envelope {
    /// The bytes of a file that holds `body`.
    pub fn encode(&self, body: &impl Serialize) -> Result<Vec<u8>> {
        let mut bytes = [self.magic.as_slice(), &self.version.to_le_bytes()].concat();
        rmp_serde::encode::write_named(&mut bytes, body).map_err(Error::other)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Checks the magic number and the checksum.
    pub fn verify<'a>(&self, bytes: &'a [u8]) -> Result<VerifiedFile<'a>> {
        let cut_short = || self.damaged("it is cut short");
        let (checked, checksum) = bytes.split_last_chunk().ok_or_else(cut_short)?;
        let (magic, rest) = checked.split_first_chunk().ok_or_else(cut_short)?;
        let (version, body) = rest.split_first_chunk().ok_or_else(cut_short)?;
        if magic != self.magic || crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
            return Err(self.damaged("its checksum is wrong, so it was cut short or changed"));
        }
        Ok(VerifiedFile { version: u32::from_le_bytes(*version), body })
    }

    /// Deserialises the body of `file`. Fails if a later release wrote it.
    pub fn decode<T: DeserializeOwned>(&self, file: &VerifiedFile<'_>) -> Result<T> {
        if !(1..=self.version).contains(&file.version) {
            return Err(Error::model(format!(
                "the {} has format version {}, and this release reads up to {}; upgrade hedgerow",
                self.noun, file.version, self.version
            )));
        }
        let mut decoder = rmp_serde::Deserializer::from_read_ref(file.body);
        decoder.set_max_depth(MAX_NESTING);
        T::deserialize(&mut decoder).map_err(|cause| self.damaged(cause))
    }

    /// The error for a damaged file of this kind.
    pub fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        Error::model(format!("the {} is damaged: {cause}", self.noun))
    }
}

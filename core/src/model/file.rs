//! The native model file: magic, version, MessagePack with named fields, and a checksum.
//!
//! `docs/model-format.md` describes it. A file saved by any release must open in every later one:
//! give a new field a default, and raise the version if an older release would misread the file.

use std::collections::BTreeMap;
use std::path::Path;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Head, Model};
use crate::files::write_atomically;
use crate::plugin::{self, Kind, LeftOut, SavedBooster, SavedObjective};
use crate::{Error, Result};

const MAGIC: &[u8; 8] = b"HEDGEROW";
const VERSION: u32 = 1;
const MAX_NESTING: usize = 64;
/// Extensions that promise one of XGBoost's formats.
const FOREIGN_EXTENSIONS: [&str; 4] = ["json", "ubj", "bin", "bs64"];

#[derive(Serialize, Deserialize)]
struct Body<H, B> {
    head: H,
    booster: B,
}

/// The names of a file's plugins, readable by a build that lacks them.
type PluginNames = Body<ObjectiveName, BTreeMap<String, IgnoredAny>>;

#[derive(Deserialize)]
struct ObjectiveName {
    objective: BTreeMap<String, IgnoredAny>,
}

impl Model {
    /// The model in hedgerow's own format.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = [MAGIC.as_slice(), &VERSION.to_le_bytes()].concat();
        let body = Body { head: &self.head, booster: &self.booster };
        rmp_serde::encode::write_named(&mut bytes, &body).map_err(Error::other)?;
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let body = checked_body(bytes)?;
        let Body::<Head, Box<dyn SavedBooster>> { head, booster } =
            decode(body).map_err(|error| absent_plugin(body).unwrap_or(error))?;
        let model = Self { head, booster };
        model.check().map_err(damaged)?;
        Ok(model)
    }

    /// Saves the model. If that fails, a file already at `path` is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        Self::check_save_path(path)?;
        let bytes = self.to_bytes()?;
        write_atomically(path, |out| Ok(out.write_all(&bytes)?))
    }

    /// Refuses a path that [`save`](Self::save) would, so that no training is wasted on it.
    pub fn check_save_path(path: &Path) -> Result<()> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
        let problem = if FOREIGN_EXTENSIONS.contains(&extension.as_str()) {
            Error::model(format!(
                ".{extension} stands for an XGBoost format, which this build cannot write; use .hedgerow"
            ))
        } else if path.is_dir() {
            std::io::Error::from(std::io::ErrorKind::IsADirectory).into()
        } else if folder.is_some_and(|folder| !folder.is_dir()) {
            std::io::Error::new(std::io::ErrorKind::NotFound, "its folder does not exist").into()
        } else {
            return Ok(());
        };
        Err(problem.in_file(path))
    }

    /// Loads a saved model.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let load = || Self::from_bytes(&std::fs::read(path)?);
        load().map_err(|error| error.in_file(path))
    }
}

/// The MessagePack part of a file whose magic, version and checksum are right.
fn checked_body(bytes: &[u8]) -> Result<&[u8]> {
    let Some(after_magic) = bytes.strip_prefix(MAGIC) else {
        return Err(Error::model(match bytes.first() {
            None => "not a hedgerow model: it is empty",
            Some(b'{') => "not a hedgerow model: it may be XGBoost's, which this build cannot read",
            Some(_) => "not a hedgerow model: one starts with HEDGEROW",
        }));
    };
    let cut_short = || damaged("it is cut short");
    let (version, rest) = after_magic.split_first_chunk().ok_or_else(cut_short)?;
    let (body, checksum) = rest.split_last_chunk().ok_or_else(cut_short)?;
    if crc32fast::hash(&bytes[..bytes.len() - checksum.len()]) != u32::from_le_bytes(*checksum) {
        return Err(damaged("its checksum is wrong, so it was cut short or changed"));
    }
    match u32::from_le_bytes(*version) {
        VERSION => Ok(body),
        version => Err(Error::model(format!(
            "the model has format version {version}, and this release reads up to {VERSION}; \
             upgrade hedgerow"
        ))),
    }
}

fn decode<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    let mut decoder = rmp_serde::Deserializer::from_read_ref(body);
    decoder.set_max_depth(MAX_NESTING);
    T::deserialize(&mut decoder).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::model(format!("the model is damaged: {cause}"))
}

/// An error naming a plugin that the file needs and this build lacks.
fn absent_plugin(body: &[u8]) -> Option<Error> {
    fn absent<T: Kind + ?Sized>(names: &BTreeMap<String, IgnoredAny>) -> Option<Error> {
        let name = names.keys().find(|name| plugin::find::<T>(name).is_err())?;
        let advice =
            LeftOut::advice(T::NAME).map(|advice| format!(" ({advice})")).unwrap_or_default();
        Some(Error::model(format!(
            "the model needs the {} {name:?}; open it with a build that has that plugin{advice}",
            T::NAME
        )))
    }
    let names: PluginNames = decode(body).ok()?;
    absent::<dyn SavedObjective>(&names.head.objective)
        .or_else(|| absent::<dyn SavedBooster>(&names.booster))
}

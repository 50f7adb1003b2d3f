//! Saving and loading, and the native file. Any other format is left to [`foreign`].
//!
//! `docs/model-format.md` describes it. A file saved by any release must open in every later one:
//! give a new field a default, and raise the version if an older release would misread the file.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use hedgerow_support::envelope::{Envelope, VerifiedFile};
use hedgerow_support::files::{check_writable, write_atomically};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::foreign::{self, Writer};
use super::metadata::ModelMetadata;
use super::trained::Model;
use crate::plugin::{self, DisabledFeature, Kind, SavedBooster, SavedObjective};
use crate::{Error, Result, Warnings};

const NATIVE: Envelope = Envelope { noun: "model", magic: b"HEDGEROW", version: 2 };
const FORMAT_NAME: &str = "hedgerow";

#[derive(Serialize, Deserialize)]
struct Body<H, B> {
    #[serde(rename = "head")]
    metadata: H,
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
        NATIVE.encode(&Body { metadata: &self.metadata, booster: &self.booster })
    }

    /// The model in the format of this name: `hedgerow`, or with the Cargo feature
    /// `model-formats`, `json`, `ubj`, `bin` (also called `deprecated`), `bs64` or `onnx`.
    ///
    /// The error names whatever the format cannot hold.
    pub fn to_bytes_as(&self, format: &str) -> Result<Vec<u8>> {
        match format {
            FORMAT_NAME => self.to_bytes(),
            _ => Writer::named(format, FORMAT_NAME)?.write(self),
        }
    }

    /// Reads a model in any format that this build knows. The format is detected from the content.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        if bytes.is_empty() {
            return Err(Error::model("not a hedgerow model: it is empty"));
        }
        if !bytes.starts_with(NATIVE.magic) {
            let mut model = foreign::read(bytes)?;
            model.sync_best_round();
            return Ok(model);
        }
        let file = NATIVE.verify(bytes)?;
        let Body::<ModelMetadata, Box<dyn SavedBooster>> { metadata, booster } =
            NATIVE.decode(&file).map_err(|error| missing_plugin_error(&file).unwrap_or(error))?;
        let mut model = Self { metadata, booster };
        model.check().map_err(|cause| NATIVE.damaged(cause))?;
        if file.version == 1 {
            model.metadata.schema.mark_format_1();
            model.infer_one_based();
        }
        Ok(model)
    }

    /// Saves the model in the format that the extension stands for: `.json`, `.ubj`, `.bin` and
    /// `.bs64` are XGBoost's, `.onnx` is ONNX, and any other is hedgerow's own.
    ///
    /// If that fails, a file already at `path` is left as it was.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.save_with(path, &Warnings::default())
    }

    /// As [`save`](Self::save), with any [`export_warning`](Self::export_warning) sent to
    /// `warnings`, in place of standard error.
    pub fn save_with(&self, path: impl AsRef<Path>, warnings: &Warnings) -> Result<()> {
        let path = path.as_ref();
        let bytes = self.to_bytes_for(path)?;
        write_atomically(path, |out| Ok(out.write_all(&bytes)?))?;
        if let Some(loss) = self.export_warning().filter(|_| Self::is_foreign_path(path)) {
            warnings.warn(loss);
        }
        let classes = self.schema().classes().filter(|_| Self::is_foreign_path(path));
        if let (Some([other, positive]), Some(_)) = (classes, self.schema().named_positive_class())
            && positive < other
        {
            warnings.warn(format!(
                "other libraries read this file's classes by position: their 1 is the positive \
                 class {positive:?}, and their 0 is {other:?}"
            ));
        }
        Ok(())
    }

    /// What [`save`](Self::save) would write to `path`, or the error that it would give.
    pub fn to_bytes_for(&self, path: &Path) -> Result<Vec<u8>> {
        let bytes = writer_for(path).and_then(|writer| match writer {
            Some(writer) => writer.write(self),
            None => self.to_bytes(),
        });
        bytes.map_err(|error| error.in_file(path))
    }

    /// Fails if no model could be saved to `path`. Call this before training, to fail early.
    pub fn check_save_path(path: &Path) -> Result<()> {
        writer_for(path).map_err(|error| error.in_file(path))?;
        check_writable(path)
    }

    /// Whether a path stands for another library's format, which may not hold every model.
    pub fn is_foreign_path(path: &Path) -> bool {
        !matches!(Writer::of_extension(&extension(path)), Ok(None))
    }

    /// Loads a model in any format that this build knows, whatever the file is called.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let load = || Self::from_bytes(&std::fs::read(path)?);
        load().map_err(|error| error.in_file(path))
    }
}

/// The writer for `path`, or `None` for the native format. Fails if `path` cannot be saved to.
fn writer_for(path: &Path) -> Result<Option<&'static Writer>> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    if path.is_dir() {
        Err(io::Error::from(ErrorKind::IsADirectory).into())
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        Err(io::Error::new(ErrorKind::NotFound, "its folder does not exist").into())
    } else {
        Writer::of_extension(&extension(path))
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// An error naming a plugin that the file needs and this build lacks.
fn missing_plugin_error(file: &VerifiedFile<'_>) -> Option<Error> {
    fn absent<T: Kind + ?Sized>(names: &BTreeMap<String, IgnoredAny>) -> Option<Error> {
        let name = names.keys().find(|name| plugin::find::<T>(name).is_err())?;
        let advice = DisabledFeature::advice(T::NAME)
            .map(|advice| format!(" ({advice})"))
            .unwrap_or_default();
        Some(Error::model(format!(
            "the model needs the {} {name:?}; open it with a build that has that plugin{advice}",
            T::NAME
        )))
    }
    let names: PluginNames = NATIVE.decode(file).ok()?;
    absent::<dyn SavedObjective>(&names.metadata.objective)
        .or_else(|| absent::<dyn SavedBooster>(&names.booster))
}

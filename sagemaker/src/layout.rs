//! Where a job's files are. The layout under the base folder comes first, and then an `SM_*` variable.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::failure::{Failure, Outcome};

/// The format of saved models and checkpoints, which XGBoost must be able to load.
pub(crate) const MODEL_FORMAT: &str = "ubj";

pub(crate) struct Layout {
    pub(crate) base: PathBuf,
}

#[derive(Deserialize)]
pub(crate) struct Resources {
    pub(crate) current_host: String,
    pub(crate) hosts: Vec<String>,
}

#[derive(Deserialize)]
struct LocalPath {
    #[serde(rename = "LocalPath")]
    path: Option<PathBuf>,
}

impl Layout {
    pub(crate) fn from_env() -> Self {
        Self { base: variable("SAGEMAKER_BASE_DIR").unwrap_or_else(|| "/opt/ml".into()).into() }
    }

    pub(crate) fn hyperparameters<T: DeserializeOwned>(&self) -> Outcome<T> {
        read_json(&self.find("input/config/hyperparameters.json", "SM_INPUT_TRAINING_CONFIG_FILE"))
    }

    pub(crate) fn channels<T: DeserializeOwned>(&self) -> Outcome<T> {
        read_json(&self.find("input/config/inputdataconfig.json", "SM_INPUT_DATA_CONFIG_FILE"))
    }

    pub(crate) fn resources(&self) -> Outcome<Resources> {
        let path = self.base.join("input/config/resourceconfig.json");
        let (false, Some(hosts), Some(current_host)) =
            (path.exists(), variable("SM_HOSTS"), variable("SM_CURRENT_HOST"))
        else {
            return read_json(&path);
        };
        let malformed =
            |cause| Failure::platform(format!("SM_HOSTS is not a list of names: {cause}"));
        Ok(Resources { current_host, hosts: serde_json::from_str(&hosts).map_err(malformed)? })
    }

    pub(crate) fn checkpoint_folder(&self) -> Outcome<Option<PathBuf>> {
        local_path(&self.find("input/config/checkpointconfig.json", "SM_CHECKPOINT_CONFIG_FILE"))
    }

    pub(crate) fn debug_folder(&self) -> Outcome<Option<PathBuf>> {
        local_path(&self.base.join("input/config/debughookconfig.json"))
    }

    pub(crate) fn channel_folder(&self, channel: &str) -> PathBuf {
        self.find(
            &format!("input/data/{channel}"),
            &format!("SM_CHANNEL_{}", channel.to_uppercase()),
        )
    }

    pub(crate) fn pipe(&self, channel: &str) -> PathBuf {
        self.base.join(format!("input/data/{channel}_0"))
    }

    pub(crate) fn model_folder(&self) -> PathBuf {
        self.find("model", "SM_MODEL_DIR")
    }

    pub(crate) fn output_folder(&self) -> PathBuf {
        self.find("output/data", "SM_OUTPUT_DATA_DIR")
    }

    /// The failure is in the log too, so one that cannot be written is not lost.
    pub(crate) fn write_failure(&self, failure: &Failure) {
        let folder = self.base.join("output");
        let write = |()| fs::write(folder.join("failure"), format!("{failure}\n"));
        let _ = fs::create_dir_all(&folder).and_then(write);
    }

    fn find(&self, usual: &str, fallback: &str) -> PathBuf {
        let usual = self.base.join(usual);
        variable(fallback).filter(|_| !usual.exists()).map_or(usual, PathBuf::from)
    }
}

/// An environment variable, unless it is unset or empty.
pub(crate) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub(crate) fn make_folder(path: &Path) -> Outcome {
    fs::create_dir_all(path)
        .map_err(|cause| Failure::platform(format!("{}: {cause}", path.display())))
}

/// The names in a folder, of those that are text.
pub(crate) fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().into_string().ok())
}

fn local_path(config: &Path) -> Outcome<Option<PathBuf>> {
    Ok(config
        .exists()
        .then(|| read_json::<LocalPath>(config))
        .transpose()?
        .and_then(|its| its.path))
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Outcome<T> {
    let bytes = fs::read(path).map_err(serde_json::Error::io);
    let parsed = bytes.and_then(|bytes| serde_json::from_slice(&bytes));
    parsed.map_err(|cause| Failure::platform(format!("{}: {cause}", path.display())))
}

//! The folder that a job's models go to.
//!
//! Serving takes all the models there for one ensemble, so those of two jobs must never lie side by
//! side. An earlier job's move to a subfolder when this job first saves, and are removed only once
//! it has finished. No other file is touched.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use hedgerow::threads::lock;
use hedgerow::{Error, Model, Result, Warnings, files};

use crate::layout::{MODEL_FORMAT, names_in};

const MODEL: &str = "xgboost-model";

pub(crate) struct ModelFolder {
    path: PathBuf,
    /// Where an earlier job's models have been moved to. `None` until this job first saves.
    earlier: Mutex<Option<Vec<PathBuf>>>,
}

impl ModelFolder {
    /// Fails if no model could be saved in `path`.
    pub(crate) fn new(path: PathBuf) -> Result<Self> {
        files::check_writable(&path.join(MODEL))?;
        Ok(Self { path, earlier: Mutex::default() })
    }

    /// Saves the job's model, or that of one fold.
    pub(crate) fn save(&self, model: &Model, fold_idx: Option<usize>) -> Result<()> {
        let bytes = model.to_bytes_as(MODEL_FORMAT)?;
        let mut earlier = lock(&self.earlier);
        if earlier.is_none() {
            *earlier = Some(self.move_earlier().map_err(|error| error.in_file(&self.path))?);
        }
        let name = fold_idx.map_or(MODEL.to_owned(), |idx| format!("{MODEL}-{idx}"));
        files::write_atomically(&self.path.join(name), |out| Ok(out.write_all(&bytes)?))
    }

    fn move_earlier(&self) -> Result<Vec<PathBuf>> {
        let subfolder = files::first_free_path("earlier", |name| self.path.join(name));
        let names: Vec<String> = names_in(&self.path).filter(|name| is_model_name(name)).collect();
        let move_one = |name: &String| {
            fs::create_dir_all(&subfolder)?;
            fs::rename(self.path.join(name), subfolder.join(name))?;
            Ok::<_, Error>(subfolder.join(name))
        };
        names.iter().map(move_one).collect()
    }

    /// Removes the earlier job's models if this job `is_finished`, and otherwise says where they are.
    pub(crate) fn close(&self, is_finished: bool, warnings: &Warnings) {
        let earlier = lock(&self.earlier).take().unwrap_or_default();
        let Some(subfolder) = earlier.first().map(|path| files::folder_of(path)) else { return };
        if !is_finished {
            return warnings
                .warn(format!("an earlier job's models are in {}", subfolder.display()));
        }
        // Serving never looks in a subfolder, so a file that is left behind does no harm.
        earlier.iter().for_each(|path| drop(fs::remove_file(path)));
        let _ = fs::remove_dir(subfolder);
    }
}

/// Whether a job could have given its model this name.
fn is_model_name(name: &str) -> bool {
    let is_fold = |rest: &str| rest.strip_prefix('-').is_some_and(|idx| idx.parse::<u32>().is_ok());
    name.strip_prefix(MODEL).is_some_and(|rest| rest.is_empty() || is_fold(rest))
}

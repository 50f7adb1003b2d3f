//! A folder that the platform mirrors to S3 as it changes, with a model for each of the last rounds.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use hedgerow::{Error, Model, Result, Warnings};

use crate::failure::Outcome;
use crate::fit::FORMAT;
use crate::layout::{make_folder, names_in};

const STEM: &str = "xgboost-checkpoint";
const N_KEPT: usize = 5;

pub(crate) struct Checkpoints {
    folder: PathBuf,
    /// Those of this run that still exist, oldest first. An earlier run's are left alone.
    written: VecDeque<PathBuf>,
}

impl Checkpoints {
    pub(crate) fn open(folder: PathBuf) -> Outcome<Self> {
        make_folder(&folder).map(|()| Self { folder, written: VecDeque::new() })
    }

    /// The newest that loads, of the newest few.
    pub(crate) fn newest(&self, warnings: &Warnings) -> Option<Model> {
        let mut found: Vec<_> =
            names_in(&self.folder).filter_map(|name| Some((round_of(&name)?, name))).collect();
        found.sort_unstable();
        found.iter().rev().take(N_KEPT).find_map(|(_, name)| {
            let path = self.folder.join(name);
            let loaded =
                Model::load(&path).inspect_err(|cause| warnings.warn(format!("skipping {cause}")));
            loaded.inspect(|_| warnings.warn(format!("resuming from {}", path.display()))).ok()
        })
    }

    pub(crate) fn add(&mut self, model: &Model) -> Result<()> {
        let path = self.folder.join(format!("{STEM}.{}", model.n_rounds().saturating_sub(1)));
        // The platform never uploads a file with this ending.
        let partial = self.folder.join(format!("{STEM}.sagemaker-ignore"));
        let bytes = model.to_bytes_as(FORMAT)?;
        let write = |mut file: File| file.write_all(&bytes).and_then(|()| file.sync_all());
        let written =
            File::create(&partial).and_then(write).and_then(|()| fs::rename(&partial, &path));
        written.map_err(|cause| Error::from(cause).in_file(&path))?;
        self.written.push_back(path);
        self.remove_old(|path| !is_uploading(path));
        Ok(())
    }

    pub(crate) fn close(mut self) {
        self.remove_old(|_| true);
    }

    fn remove_old(&mut self, may_go: impl Fn(&Path) -> bool) {
        for idx in (0..self.written.len().saturating_sub(N_KEPT)).rev() {
            if may_go(&self.written[idx]) {
                // One that is left behind does no harm.
                let _ = self.written.remove(idx).map(fs::remove_file);
            }
        }
    }
}

fn is_uploading(path: &Path) -> bool {
    let has = |marker| path.with_added_extension(marker).exists();
    has("sagemaker-uploading") && !has("sagemaker-uploaded")
}

/// The round in a checkpoint's name, which some of AWS's releases write with an underscore.
fn round_of(name: &str) -> Option<u64> {
    let digits = match name.strip_prefix(STEM)?.split_at_checked(1)? {
        (".", digits) => digits,
        ("_", rest) => rest.strip_suffix(".ubj").or_else(|| rest.strip_suffix(".json"))?,
        _ => return None,
    };
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_checkpoints_have_a_round() {
        let ends =
            [".10", "_7.ubj", "_8.json", ".3.sagemaker-uploading", ".sagemaker-ignore", "_9", ""];
        let rounds = ends.map(|end| round_of(&format!("{STEM}{end}")));
        assert_eq!(rounds, [Some(10), Some(7), Some(8), None, None, None, None]);
    }
}

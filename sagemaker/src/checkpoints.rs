//! The checkpoint store: a folder that the platform mirrors to S3, with the newest few checkpoints
//! as XGBoost models.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use hedgerow::{CheckpointStore, Error, Result};

use crate::layout::{MODEL_FORMAT, names_in};

const STEM: &str = "xgboost-checkpoint";
const N_KEPT: usize = 5;

#[derive(Debug)]
pub(crate) struct CheckpointFolder {
    path: PathBuf,
    /// The files of this run that still exist, oldest first. An earlier run's are left alone.
    written: VecDeque<PathBuf>,
}

impl CheckpointFolder {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, written: VecDeque::new() }
    }

    fn remove_old(&mut self, may_go: impl Fn(&Path) -> bool) {
        for idx in (0..self.written.len().saturating_sub(N_KEPT)).rev() {
            if may_go(&self.written[idx]) {
                // A file that is left behind does no harm.
                let _ = self.written.remove(idx).map(fs::remove_file);
            }
        }
    }
}

impl CheckpointStore for CheckpointFolder {
    fn path(&self) -> &Path {
        &self.path
    }

    fn model_format(&self) -> Option<&'static str> {
        Some(MODEL_FORMAT)
    }

    fn open(&mut self, _: usize) -> Result<bool> {
        fs::create_dir_all(&self.path).map_err(|cause| Error::from(cause).in_file(&self.path))?;
        Ok(true)
    }

    fn list(&self) -> Result<Vec<(usize, PathBuf)>> {
        let describe =
            |name: String| Some((round_of(&name)?.saturating_add(1), self.path.join(name)));
        let mut files: Vec<_> = names_in(&self.path).filter_map(describe).collect();
        files.sort_unstable_by(|a, b| b.cmp(a));
        files.truncate(N_KEPT);
        Ok(files)
    }

    fn add(&mut self, n_rounds: usize, bytes: &[u8], _: Option<usize>) -> Result<()> {
        let path = self.path.join(format!("{STEM}.{}", n_rounds.saturating_sub(1)));
        // The platform never uploads a file with this ending.
        let partial = self.path.join(format!("{STEM}.sagemaker-ignore"));
        let write = |mut file: File| file.write_all(bytes).and_then(|()| file.sync_all());
        let written =
            File::create(&partial).and_then(write).and_then(|()| fs::rename(&partial, &path));
        written.map_err(|cause| Error::from(cause).in_file(&path))?;
        self.written.push_back(path);
        self.remove_old(|path| !is_uploading(path));
        Ok(())
    }

    fn close(&mut self) {
        self.remove_old(|_| true);
    }
}

fn is_uploading(path: &Path) -> bool {
    let has = |marker| path.with_added_extension(marker).exists();
    has("sagemaker-uploading") && !has("sagemaker-uploaded")
}

/// The round in a checkpoint's name, which some of AWS's releases write with an underscore.
fn round_of(name: &str) -> Option<usize> {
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

//! What all the workers of one host share.

use std::path::PathBuf;

use hedgerow::Warnings;

use crate::hosts::Hosts;
use crate::hyper::Hyperparameters;
use crate::model_folder::ModelFolder;
use crate::sigterm::Sigterm;

pub(crate) struct SageMakerJob {
    pub(crate) hyper: Hyperparameters,
    pub(crate) hosts: Hosts,
    pub(crate) model_folder: ModelFolder,
    pub(crate) output_folder: PathBuf,
    pub(crate) checkpoint_folder: Option<PathBuf>,
    pub(crate) log_folder: Option<PathBuf>,
    pub(crate) sigterm: Sigterm,
    pub(crate) warnings: Warnings,
}

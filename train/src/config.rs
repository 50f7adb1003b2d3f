//! What a session is set up from, besides its training data.

use hedgerow_core::data::Schema;
use hedgerow_core::plugin::SavedObjective;
use hedgerow_core::{Dataset, Model, Params, Warnings};

use crate::params::UnknownParams;

#[derive(Clone)]
pub(crate) struct SessionConfig<'a> {
    pub(crate) params: Params,
    /// The name under which the training rows are scored, if they are.
    pub(crate) training_rows_name: Option<String>,
    pub(crate) validation: Vec<(String, Dataset<'a>)>,
    /// The model to add rounds to.
    pub(crate) start: Option<Model>,
    /// Whether `start` is a checkpoint, whose best round early stopping goes on from.
    pub(crate) resumes: bool,
    /// Whether the caller scores sets of its own, and so needs metrics even without `validation`.
    pub(crate) is_stepped: bool,
    pub(crate) has_metric_fn: bool,
    pub(crate) warnings: Warnings,
    pub(crate) unknown_params: UnknownParams,
    /// The fold as messages name it, in cross-validation.
    pub(crate) fold_name: Option<String>,
    /// The objective and schema of a model of all the rows. Folds share them, so that a fold which
    /// lacks a class still has an output for it.
    pub(crate) shared: Option<(Box<dyn SavedObjective>, Schema)>,
}

impl SessionConfig<'_> {
    pub(crate) fn new(params: Params) -> Self {
        Self {
            params,
            training_rows_name: None,
            validation: Vec::new(),
            start: None,
            resumes: false,
            is_stepped: false,
            has_metric_fn: false,
            warnings: Warnings::default(),
            unknown_params: UnknownParams::Refuse,
            fold_name: None,
            shared: None,
        }
    }

    /// A validation set as messages name it.
    pub(crate) fn describe_set(&self, name: &str) -> String {
        let of_fold = self.fold_name.as_ref().map(|fold| format!(" of {fold}"));
        format!("the validation set {name:?}{}", of_fold.unwrap_or_default())
    }
}

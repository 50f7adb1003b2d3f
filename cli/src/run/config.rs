//! Interprets the settings of an XGBoost config file. Any name that is not one of the old program's
//! settings is a training parameter.

use std::path::{Path, PathBuf};

use hedgerow::Params;
use hedgerow::formats::DataUri;
use hedgerow::formats::dump::Format;

use super::settings::Setting;
use crate::error::{CliError, CliResult};
use crate::outputs::{self, Kind};
use crate::{console, options};

/// The value that means no path.
const NULL: &str = "NULL";

#[derive(Clone, Copy, Default)]
pub(super) enum Task {
    #[default]
    Train,
    Predict,
    Dump,
}

/// The settings of a config file, under XGBoost's names for them.
#[derive(Default)]
pub(super) struct LegacyConfig {
    path: PathBuf,
    pub(super) task: Task,
    pub(super) params: Params,
    pub(super) n_threads: usize,
    pub(super) model_in: Option<PathBuf>,

    pub(super) data: Option<DataUri>,
    pub(super) evals: Vec<(String, DataUri)>,
    pub(super) eval_train: bool,
    pub(super) num_round: usize,
    pub(super) model_out: Option<PathBuf>,
    pub(super) model_dir: PathBuf,
    pub(super) save_period: usize,

    pub(super) test_data: Option<DataUri>,
    pub(super) name_pred: PathBuf,
    pub(super) pred_margin: bool,
    pub(super) iteration_begin: usize,
    pub(super) iteration_end: usize,
    pub(super) ntree_limit: usize,

    pub(super) fmap: Option<PathBuf>,
    pub(super) name_dump: PathBuf,
    pub(super) dump_format: Format,
    pub(super) dump_stats: bool,
}

impl LegacyConfig {
    pub(super) fn new(path: &Path, settings: Vec<Setting>) -> CliResult<Self> {
        let mut config = Self {
            path: path.to_owned(),
            num_round: 10,
            name_pred: "pred.txt".into(),
            name_dump: "dump.txt".into(),
            ..Self::default()
        };
        settings.iter().try_for_each(|setting| config.apply(setting))?;
        config.n_threads = options::n_threads(&hedgerow::with_current_spellings(&config.params)?)?;
        Ok(config)
    }

    fn apply(&mut self, setting: &Setting) -> CliResult {
        let Setting { name, value, .. } = setting;
        let path = || (value != NULL).then(|| PathBuf::from(value));
        let source = || {
            (value != NULL)
                .then(|| DataUri::parse(value).map_err(|error| setting.error(error)))
                .transpose()
        };
        match (name.as_str(), value.as_str()) {
            ("task", "train") => self.task = Task::Train,
            ("task", "pred") => self.task = Task::Predict,
            ("task", "dump") => self.task = Task::Dump,
            ("task", _) => return Err(setting.unexpected("train, pred or dump")),
            ("model_in", _) => self.model_in = path(),
            ("data" | "train_path", _) => self.data = source()?,
            ("eval_train", _) => self.eval_train = setting.parse()?,
            ("num_round", _) => {
                self.num_round = setting.parse()?;
                if self.num_round == 0 {
                    return Err(setting.unexpected("at least 1"));
                }
            }
            ("model_out", _) => self.model_out = path(),
            ("model_dir", _) => self.model_dir = path().unwrap_or_default(),
            ("save_period", _) => self.save_period = setting.parse()?,
            ("test:data" | "test_path", _) => self.test_data = source()?,
            ("name_pred", _) => self.name_pred = value.into(),
            ("pred_margin", _) => self.pred_margin = setting.parse()?,
            ("iteration_begin", _) => self.iteration_begin = setting.parse()?,
            ("iteration_end", _) => self.iteration_end = setting.parse()?,
            ("ntree_limit", _) => self.ntree_limit = setting.parse()?,
            ("fmap" | "name_fmap", _) => self.fmap = path(),
            ("name_dump", _) => self.name_dump = value.into(),
            ("dump_format", _) => self.dump_format = setting.parse()?,
            ("dump_stats", _) => self.dump_stats = setting.parse()?,
            ("dsplit", "row" | "col" | "auto") => {
                console::warn("parameter dsplit: unused, since one process has all the data");
            }
            ("dsplit", _) => return Err(setting.unexpected("row or col")),
            _ => match name.strip_prefix("eval[").and_then(|rest| rest.strip_suffix(']')) {
                Some(set) => {
                    self.evals.retain(|(other, _)| other != set);
                    self.evals.extend(source()?.map(|source| (set.to_owned(), source)));
                }
                None => {
                    let alone = Params::new().set(name, value);
                    hedgerow::check_param_names(&alone).map_err(|error| setting.error(error))?;
                    self.params.push(name, value);
                }
            },
        }
        Ok(())
    }

    /// Checks an output's `path` against the config file and the inputs that it names. A model may
    /// replace `model_in`: continuing one in place is common, and the write is atomic.
    pub(super) fn check_output(&self, path: &Path, kind: Kind) -> CliResult {
        let model = self.model_in.as_ref().filter(|_| !matches!(kind, Kind::Model));
        let evals = self.evals.iter().map(|(_, source)| source);
        let tables = evals.chain(&self.data).chain(&self.test_data).map(|source| &source.path);
        let inputs = tables.chain([&self.path]).chain(&self.fmap).chain(model);
        outputs::check(path, kind, inputs)
    }
}

pub(super) fn required<T>(setting: Option<T>, problem: &str) -> CliResult<T> {
    setting.ok_or_else(|| CliError::Usage(problem.to_owned()))
}

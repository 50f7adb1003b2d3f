//! The parameters that belong to no plugin, and the report of any that nothing read.

use std::sync::LazyLock;

use hedgerow_core::params::{Names, ParamDoc, ParamReader, ParamSet, ParamValue, Settings};
use hedgerow_core::plugin::all_plugins;
use hedgerow_core::{Dataset, Error, Params, Result, Warnings};
use hedgerow_support::closest_name;

/// Parameters of every training job.
#[derive(ParamSet)]
pub struct GeneralParams {
    /// The loss to minimise. By default, squared error for numeric labels and a classifier for
    /// text labels.
    pub(crate) objective: Option<String>,
    /// The kind of model. By default, boosted trees.
    pub(crate) booster: Option<String>,
    /// What to report on each validation set; repeat it for several. By default, the objective's
    /// own. Early stopping watches the last.
    pub(crate) eval_metric: Names,
    /// Report nothing when no `eval_metric` is given.
    pub(crate) disable_default_eval_metric: bool,
    /// The prediction from which every row starts: one number, or one for each output. By default,
    /// the best constant.
    pub(crate) base_score: Option<Vec<f32>>,
    /// The seed of all sampling.
    #[param(alias = "random_state")]
    pub(crate) seed: i64,
    /// The number of threads; 0 or less means every core. The model does not depend on it.
    #[param(alias = "n_jobs", incidental)]
    pub(crate) nthread: i32,
    /// What each of several workers holds: some rows (row), or some columns of all the rows (col).
    /// By default, rows, or whichever the data was joined by. The model does not depend on it.
    #[param(incidental)]
    pub(crate) dsplit: DataSplit,
    /// 0 silences warnings. Higher values give them.
    #[param(default = 1, max = 3, incidental)]
    pub(crate) verbosity: u32,
    /// Whether to warn of parameters that nothing uses.
    #[param(default = true, incidental)]
    pub(crate) validate_parameters: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
pub(crate) enum DataSplit {
    #[default]
    Auto,
    Row,
    Col,
}

/// Whether `params` ask for a column split, so that workers are to [join their
/// columns](Dataset::join_columns) and not [their rows](Dataset::join). Training reports any that
/// cannot be read.
pub fn splits_columns(params: &Params) -> bool {
    GeneralParams::of(params).is_ok_and(|general| general.dsplit == DataSplit::Col)
}

impl GeneralParams {
    /// Reads them before a job is set up, in silence: the job gives the warnings.
    pub fn of(params: &Params) -> Result<Self> {
        ParamReader::new(ParamRewriter::apply(params)?.0, Warnings::silent()).read()
    }

    /// The names of the objective and the booster.
    pub(crate) fn plugin_names(&self) -> Result<(&str, &str)> {
        let unnamed = |param| Error::param(param, "name one, since this build has no default");
        let objective = self.objective.as_deref().ok_or_else(|| unnamed("objective"))?;
        Ok((objective, self.booster.as_deref().ok_or_else(|| unnamed("booster"))?))
    }

    /// Refuses `changes` to those of these parameters that are fixed once training has begun.
    /// `plugins` are the names of the model's objective and booster.
    pub(crate) fn check_changes(&self, changes: &Params, plugins: [&str; 2]) -> Result<()> {
        let new: Self = ParamReader::new(changes.clone(), Warnings::silent()).read()?;
        let is_same = [
            ("objective", new.objective.as_deref() == Some(plugins[0])),
            ("booster", new.booster == self.booster || new.booster.as_deref() == Some(plugins[1])),
            ("eval_metric", *new.eval_metric == *self.eval_metric),
            (
                "disable_default_eval_metric",
                new.disable_default_eval_metric == self.disable_default_eval_metric,
            ),
            ("base_score", new.base_score == self.base_score),
            ("dsplit", new.dsplit == self.dsplit),
            ("verbosity", new.verbosity == self.verbosity),
            ("validate_parameters", new.validate_parameters == self.validate_parameters),
        ];
        match is_same.into_iter().find(|&(name, is_same)| !is_same && changes.get(name).is_some()) {
            Some((name, _)) => Err(Error::param(name, "it cannot change between rounds")),
            None => Ok(()),
        }
    }

    /// Takes the `new` values of those of these parameters that may change between rounds.
    pub(crate) fn take_changes(&mut self, new: Self) {
        (self.seed, self.nthread) = (new.seed, new.nthread);
    }

    /// The number of threads, or 0 for every core.
    pub fn n_threads(&self) -> usize {
        self.nthread.max(0) as usize
    }

    /// The seed of all sampling.
    pub fn seed(&self) -> u64 {
        self.seed.cast_unsigned()
    }

    /// The names of the metrics that were asked for.
    pub fn metrics(&self) -> &[String] {
        &self.eval_metric
    }

    /// Where warnings go, if they would otherwise go to `warnings`.
    pub fn warnings(&self, warnings: &Warnings) -> Warnings {
        if self.verbosity == 0 { Warnings::silent() } else { warnings.clone() }
    }
}

/// The help for the parameters that belong to no plugin.
pub fn general_params() -> Vec<ParamDoc> {
    GeneralParams::docs()
}

/// What a parameter that no plugin in the build knows leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum UnknownParams {
    /// An error.
    Refuse,
    /// A warning, as in XGBoost.
    Warn,
}

/// Chooses values for the parameters that a user left out, given the rest and the data.
///
/// This is how the crate that assembles a build names its default plugins.
#[doc(hidden)]
pub struct DefaultParams(pub fn(&Params, &Dataset<'_>) -> Params);

inventory::collect!(DefaultParams);

impl DefaultParams {
    pub(crate) fn choose(given: &Params, data: &Dataset<'_>) -> Params {
        let mut defaults = Params::new();
        for Self(choose) in inventory::iter::<Self> {
            defaults.extend(choose(given, data).iter());
        }
        defaults
    }
}

/// Rewrites old spellings of parameters as today's, and adds a note of each for the user.
///
/// This is how the crate that assembles a build accepts spellings that involve plugins' names.
#[doc(hidden)]
pub struct ParamRewriter(pub fn(&Params, &mut Vec<String>) -> Result<Params>);

inventory::collect!(ParamRewriter);

impl ParamRewriter {
    pub(crate) fn apply(given: &Params) -> Result<(Params, Vec<String>)> {
        let (mut params, mut notes) = (given.clone(), Vec::new());
        for Self(rewrite) in inventory::iter::<Self> {
            params = rewrite(&params, &mut notes)?;
        }
        Ok((params, notes))
    }
}

/// What becomes of a parameter that nothing reads.
#[derive(Clone, Copy)]
pub(crate) struct Strictness {
    pub(crate) unknown: UnknownParams,
    pub(crate) warns: bool,
}

/// Refuses a name that nothing in this build knows. Training does too, but this needs no data.
pub fn check_param_names(params: &Params) -> Result<()> {
    ParamRewriter::apply(params)?.0.iter().try_for_each(|(name, _)| check_known(name))
}

/// Reports parameters that were given and that no active plugin read.
pub(crate) fn report_unread<'a>(
    unread: impl IntoIterator<Item = &'a str>,
    params: &ParamReader,
    strictness: Strictness,
) -> Result<()> {
    for name in unread {
        let complaint = match check_known(name) {
            Ok(()) => Error::param(name, "unused, since none of the chosen plugins reads it"),
            Err(unknown) if strictness.unknown == UnknownParams::Refuse => return Err(unknown),
            Err(unknown) => unknown,
        };
        if strictness.warns {
            params.warn(complaint);
        }
    }
    Ok(())
}

/// `params` with the values of `changes`. Other spellings of a changed parameter are dropped, since
/// one of them could outrank the change.
pub fn overridden(params: &Params, changes: &Params) -> Params {
    let is_changed = |doc: &&ParamDoc| doc.spellings().any(|name| changes.get(name).is_some());
    let replaced: Vec<_> =
        known_params().filter(is_changed).flat_map(|doc| doc.spellings()).collect();
    params.iter().filter(|(name, _)| !replaced.contains(name)).chain(changes.iter()).collect()
}

/// For each parameter that this build knows, all the names that it goes by.
pub fn param_spellings() -> Vec<Vec<&'static str>> {
    known_params().map(|doc| doc.spellings().collect()).collect()
}

/// The parameters that shape a model, each under one name and with numbers written one way.
pub(crate) fn as_settings(params: &Params) -> Settings {
    let mut settings = Settings::new();
    for (spelling, text) in params.iter().map(|(spelling, text)| (spelling, text.trim())) {
        let doc = known_params().find(|doc| doc.spellings().any(|other| other == spelling));
        // An unknown name is reported later, and shapes nothing.
        let Some(doc) = doc.filter(|doc| !doc.is_incidental) else { continue };
        let is_whole = text.parse::<i64>().is_ok();
        let number = text.parse::<f64>().ok().filter(|_| !is_whole).map(|x| x.to_string());
        let value = number.unwrap_or_else(|| text.replace(' ', ""));
        match settings.get_mut(doc.name).filter(|_| doc.name == "eval_metric") {
            Some(earlier) => *earlier += &format!(",{value}"),
            None => drop(settings.insert(doc.name.to_owned(), value)),
        }
    }
    settings
}

/// The first name for which `a` and `b` differ, and the value that each has for it.
pub(crate) fn first_difference<'s>(
    a: &'s Settings,
    b: &'s Settings,
) -> Option<(&'s str, [Option<&'s str>; 2])> {
    let name = a.keys().chain(b.keys()).find(|&name| a.get(name) != b.get(name))?;
    Some((name, [a, b].map(|settings| settings.get(name).map(String::as_str))))
}

fn known_params() -> impl Iterator<Item = &'static ParamDoc> + Clone {
    // Listing them costs as much as a small round, and a schedule asks before every round.
    static KNOWN: LazyLock<Vec<ParamDoc>> = LazyLock::new(|| {
        all_plugins().into_iter().flat_map(|plugin| plugin.params).chain(general_params()).collect()
    });
    KNOWN.iter()
}

fn check_known(name: &str) -> Result<()> {
    let known = || known_params().flat_map(|doc| doc.spellings());
    if known().any(|other| other == name) {
        return Ok(());
    }
    let hint = closest_name(name, known()).map(|closest| format!("; the closest is {closest}"));
    Err(Error::param(name, format!("not known to this build{}", hint.unwrap_or_default())))
}

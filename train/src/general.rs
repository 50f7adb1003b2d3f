//! The parameters that belong to no plugin, and the check that none was given in vain.

use std::cell::LazyCell;

use hedgerow_core::params::{Names, ParamDoc, ParamReader, ParamSet, ParamValue, Settings};
use hedgerow_core::plugin::all_plugins;
use hedgerow_core::{Dataset, Error, Params, Result, Warnings};
use hedgerow_support::closest_name;

/// Parameters of every training job.
#[derive(ParamSet)]
pub(super) struct General {
    /// The loss to minimise. By default, squared error for numeric labels and a classifier for
    /// text labels.
    pub(super) objective: Option<String>,
    /// The kind of model. By default, boosted trees.
    pub(super) booster: Option<String>,
    /// What to report on each validation set; repeat it for several. By default, the objective's
    /// own. Early stopping watches the last.
    pub(super) eval_metric: Names,
    /// Report nothing when no `eval_metric` is given.
    pub(super) disable_default_eval_metric: bool,
    /// The prediction from which every row starts: one number, or one for each output. By default,
    /// the best constant.
    pub(super) base_score: Option<Vec<f32>>,
    /// The seed of all sampling.
    #[param(alias = "random_state")]
    pub(super) seed: i64,
    /// The number of threads; 0 or less means every core. The model does not depend on it.
    #[param(alias = "n_jobs", incidental)]
    pub(super) nthread: i32,
    /// What each of several workers holds: some rows (row), or some columns of all the rows (col).
    /// By default, rows, or whichever the data was joined by. The model does not depend on it.
    #[param(incidental)]
    pub(super) dsplit: DataSplit,
    /// 0 silences warnings. Higher values give them.
    #[param(default = 1, max = 3, incidental)]
    pub(super) verbosity: u32,
    /// Whether to warn of parameters that nothing uses.
    #[param(default = true, incidental)]
    pub(super) validate_parameters: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ParamValue)]
pub(super) enum DataSplit {
    #[default]
    Auto,
    Row,
    Col,
}

/// Whether `params` ask for a column split, so that workers are to [join their
/// columns](Dataset::join_columns) and not [their rows](Dataset::join). Training reports any that
/// cannot be read.
pub fn splits_columns(params: &Params) -> bool {
    General::of(params).is_ok_and(|general| general.dsplit == DataSplit::Col)
}

impl General {
    /// Those of `params`, for use before a job is set up. The job gives the warnings.
    pub(super) fn of(params: &Params) -> Result<Self> {
        ParamReader::new(Respell::apply(params)?.0, Warnings::silent()).read()
    }

    /// Those of the objective and the booster.
    pub(super) fn plugin_names(&self) -> Result<(&str, &str)> {
        let unnamed = |param| Error::param(param, "name one, since this build has no default");
        let objective = self.objective.as_deref().ok_or_else(|| unnamed("objective"))?;
        Ok((objective, self.booster.as_deref().ok_or_else(|| unnamed("booster"))?))
    }

    pub(super) fn n_threads(&self) -> usize {
        self.nthread.max(0) as usize
    }
}

/// The help for the parameters that belong to no plugin.
pub fn general_params() -> Vec<ParamDoc> {
    General::docs()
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
    pub(super) fn choose(given: &Params, data: &Dataset<'_>) -> Params {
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
pub struct Respell(pub fn(&Params, &mut Vec<String>) -> Result<Params>);

inventory::collect!(Respell);

impl Respell {
    pub(super) fn apply(given: &Params) -> Result<(Params, Vec<String>)> {
        let (mut params, mut notes) = (given.clone(), Vec::new());
        for Self(respell) in inventory::iter::<Self> {
            params = respell(&params, &mut notes)?;
        }
        Ok((params, notes))
    }
}

/// What becomes of a parameter that nothing reads.
#[derive(Clone, Copy)]
pub(super) struct Strictness {
    pub(super) unknown: UnknownParams,
    pub(super) warns: bool,
}

/// Refuses a name that nothing in this build knows. Training does too, but this needs no data.
pub fn check_param_names(params: &Params) -> Result<()> {
    let known = known_names();
    Respell::apply(params)?.0.iter().try_for_each(|(name, _)| check_known(name, &known))
}

/// Reports parameters that were given and that no active plugin read.
pub(super) fn report_unread<'a>(
    unread: impl IntoIterator<Item = &'a str>,
    params: &ParamReader,
    strictness: Strictness,
) -> Result<()> {
    let known = LazyCell::new(known_names);
    for name in unread {
        let complaint = match check_known(name, &known) {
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

/// Every spelling of each known parameter that `params` gives a value.
pub(super) fn spellings_of(params: &Params) -> Vec<&'static str> {
    let is_given = |doc: &ParamDoc| doc.spellings().any(|name| params.get(name).is_some());
    known_params().filter(is_given).flat_map(|doc| doc.spellings()).collect()
}

/// For each parameter that this build knows, all the names that it goes by.
pub fn param_spellings() -> Vec<Vec<&'static str>> {
    known_params().map(|doc| doc.spellings().collect()).collect()
}

/// The parameters that shape a model, each under one name and with numbers written one way.
pub(super) fn comparable(params: &Params) -> Settings {
    let (known, mut settings) = (known_params().collect::<Vec<_>>(), Settings::new());
    for (spelling, text) in params.iter().map(|(spelling, text)| (spelling, text.trim())) {
        let doc = known.iter().find(|doc| doc.spellings().any(|other| other == spelling));
        // One that nothing knows is reported later, and shapes nothing.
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

fn known_params() -> impl Iterator<Item = ParamDoc> {
    all_plugins().into_iter().flat_map(|plugin| plugin.params).chain(general_params())
}

fn known_names() -> Vec<&'static str> {
    known_params().flat_map(|doc| doc.spellings()).collect()
}

fn check_known(name: &str, known: &[&str]) -> Result<()> {
    if known.contains(&name) {
        return Ok(());
    }
    let hint = closest_name(name, known.iter().copied())
        .map(|closest| format!("; the closest is {closest}"));
    Err(Error::param(name, format!("not known to this build{}", hint.unwrap_or_default())))
}

//! From `hyperparameters.json` to the library's parameters, and to the container's own settings.

mod rules;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use hedgerow::{Folds, Params, Warnings};
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::Value;

use crate::failure::{Failure, Outcome};
use crate::layout::variable;
use crate::scores::{Metrics, TRAIN, VALIDATION};

const ALIASES: [(&str, &str); 6] = [
    ("learning_rate", "eta"),
    ("min_split_loss", "gamma"),
    ("reg_lambda", "lambda"),
    ("reg_alpha", "alpha"),
    ("n_jobs", "nthread"),
    ("random_state", "seed"),
];
const OBSOLETE: [&str; 6] = [
    "sketch_eps",
    "lambda_bias",
    "dsplit",
    "predictor",
    "deterministic_histogram",
    "prob_buffer_row",
];

/// The file's names and values, in its order.
pub(crate) struct Given(Vec<(String, Value)>);

pub(crate) struct Hyperparameters {
    pub(crate) params: Params,
    pub(crate) metrics: Metrics,
    pub(crate) is_tuned_on_validation: bool,
    pub(crate) n_rounds: usize,
    pub(crate) patience: Option<usize>,
    pub(crate) n_threads: usize,
    /// The folds, and how many there are in each repeat.
    pub(crate) folds: Option<(Folds, usize)>,
    pub(crate) has_csv_weights: bool,
    pub(crate) saves_on_termination: bool,
    pub(crate) uses_every_gpu: bool,
}

impl Hyperparameters {
    pub(crate) fn new(given: Given, warnings: &Warnings) -> Outcome<Self> {
        let mut values = given.checked(warnings)?;
        for name in OBSOLETE.into_iter().filter(|&name| values.remove(name).is_some()) {
            warnings.warn(format!("hyperparameter {name} is obsolete, and is ignored"));
        }
        let mut count = |name| values.remove(name).and_then(|text| text.parse::<usize>().ok());
        let (n_rounds, patience) =
            (count("num_round").unwrap_or(0), count("early_stopping_rounds"));
        let (n_folds, n_repeats, csv_weights) =
            (count("_kfold"), count("_num_cv_round"), count("csv_weights"));
        if n_folds.is_none() && n_repeats.is_some() {
            warnings.warn("hyperparameter _num_cv_round is unused without _kfold");
        }
        let mut is_true = |name| values.remove(name).is_some_and(|text| text == "true");
        let saves_on_termination = is_true("save_model_on_termination");
        let uses_every_gpu = is_true("use_dask_gpu_training");
        let tuned = values.remove("_tuning_objective_metric").map(tuned_metric).transpose()?;
        let (tuned_channel, tuned) = tuned.unzip();
        let listed = values.remove("eval_metric").unwrap_or_default();
        let listed: Vec<&str> = listed.split(',').filter(|name| !name.is_empty()).collect();
        check_together(&values, listed.iter().copied().chain(tuned.as_deref()))?;

        let number = |name| values.get(name).and_then(|text| text.parse::<i64>().ok()).unwrap_or(0);
        let n_threads = number("nthread") as usize;
        // Hosts always share rows, even under `updater=distcol`.
        let mut params = values.into_iter().collect::<Params>().set("dsplit", "row");
        let objective = hedgerow::check_params(&params).map_err(Failure::user)?;
        let default = (objective.default_metric(), objective.default_metric_in_full());
        let metrics = Metrics::choose(&listed, tuned.as_deref(), default);
        params.push("eval_metric", metrics.to_compute().join(","));
        hedgerow::check_params(&params).map_err(Failure::user)?;
        Ok(Self {
            params,
            metrics,
            is_tuned_on_validation: tuned_channel == Some(VALIDATION),
            n_rounds,
            patience,
            n_threads,
            folds: n_folds.map(|n| (Folds::new(n).repeats(n_repeats.unwrap_or(1)), n)),
            has_csv_weights: csv_weights == Some(1),
            saves_on_termination,
            uses_every_gpu,
        })
    }
}

impl Given {
    /// Each value under its usual name, as the library spells it.
    fn checked(self, warnings: &Warnings) -> Outcome<BTreeMap<String, String>> {
        let is_script = self.0.iter().any(|(name, _)| name == "sagemaker_program");
        if is_script || variable("SAGEMAKER_PROGRAM").is_some() {
            return Err(Failure::user(
                "script mode is not supported; leave out the entry point, and give hyperparameters",
            ));
        }
        let mut values = BTreeMap::new();
        for (spelled, value) in
            self.0.into_iter().filter(|(name, _)| !name.starts_with("sagemaker_"))
        {
            let alias = ALIASES.iter().find(|(alias, _)| *alias == spelled);
            let name = alias.map_or(spelled.as_str(), |(_, name)| name);
            if values.insert(name.to_owned(), as_text(value)).is_some() {
                warnings.warn(format!(
                    "hyperparameter {name} is given twice; the later, {spelled}, is used"
                ));
            }
        }
        if !values.contains_key("num_round") {
            return Err(refusal("num_round", "it is required"));
        }
        for (name, text) in &mut values {
            let Some(rule) = rules::rule_of(name) else { continue };
            let wrong = || refusal(name, format!("got {text:?}; expected {}", rule.expected()));
            *text = rule.respell(text).ok_or_else(wrong)?;
        }
        Ok(values)
    }
}

/// A framework's estimator wraps each value in a second layer of JSON.
fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => serde_json::from_str(&text).unwrap_or(text).trim().to_owned(),
        other => other.to_string(),
    }
}

/// The channel and the metric of a tuner's objective, such as `train:auc`.
fn tuned_metric(text: String) -> Outcome<(&'static str, String)> {
    let on_channel = |channel: &'static str| {
        let name = text.strip_prefix(channel)?.strip_prefix([':', '-'])?;
        (!name.is_empty()).then(|| (channel, name.to_owned()))
    };
    [TRAIN, VALIDATION].into_iter().find_map(on_channel).ok_or_else(|| {
        let problem = format!("got {text:?}; expected train:NAME or validation:NAME");
        refusal("_tuning_objective_metric", problem)
    })
}

/// The container's rules for hyperparameters together, where the library has none as strict.
fn check_together<'a>(
    values: &BTreeMap<String, String>,
    mut metrics: impl Iterator<Item = &'a str>,
) -> Outcome {
    let objective = values.get("objective").map(String::as_str);
    let is_of = |family: &str| objective.is_some_and(|name| name.starts_with(family));
    match (objective, values.contains_key("num_class")) {
        (Some(name), false) if is_of("multi:") => {
            return Err(refusal("num_class", format!("{name} needs it")));
        }
        (Some(name), true) if !is_of("multi:") => {
            return Err(refusal(
                "num_class",
                format!("it is for multi: objectives, and not for {name}"),
            ));
        }
        _ => {}
    }
    let is_logistic = is_of("binary:logistic") || is_of("reg:logistic");
    let base_score = values.get("base_score").and_then(|text| text.parse::<f64>().ok());
    if is_logistic && base_score.is_some_and(|score| score <= 0.0 || score >= 1.0) {
        return Err(refusal("base_score", "a logistic objective needs it above 0 and below 1"));
    }
    let is_unsuited = |metric: &&str| match *metric {
        "auc" => objective.is_some() && !["binary:", "multi:", "rank:"].into_iter().any(is_of),
        "aft-nloglik" => !is_of("survival:aft"),
        _ => false,
    };
    if let Some(metric) = metrics.find(is_unsuited) {
        return Err(refusal("eval_metric", format!("{metric} does not suit the objective")));
    }
    let updaters = values.get("updater").into_iter().flat_map(|list| list.split(','));
    if updaters.filter(|name| name.starts_with("grow_") || *name == "distcol").count() > 1 {
        return Err(refusal("updater", "it can have only one that grows trees"));
    }
    Ok(())
}

fn refusal(name: &str, problem: impl Display) -> Failure {
    Failure::user(format!("parameter {name}: {problem}"))
}

impl<'de> Deserialize<'de> for Given {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Given {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object of hyperparameters")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

//! XGBoost's old and inert spellings of parameters, and what each stands for today.
//!
//! Every entry of [`TABLE`] is accepted, and draws one warning that says what became of it. A
//! parameter that an old spelling implies gives way to the same one given outright.

use hedgerow_core::math::MinMax;
use hedgerow_core::{Error, Params, Result};
use hedgerow_train::ParamRewriter;

use Meaning::{Implies, Item, Renamed, Unused, UnusedItem};

hedgerow_core::__private::inventory::submit!(ParamRewriter(rewrite));

/// A prefix that XGBoost once allowed before the name of any booster's parameter.
const OLD_PREFIX: &str = "bst:";

enum Meaning {
    /// Another parameter, with the same value.
    Renamed(&'static str),
    /// No parameter, for this reason.
    Unused(&'static str),
    /// The `name=value` pairs that a number stands for, or nothing if it is out of range.
    Implies(fn(f64) -> Option<String>),
    /// One item of its value, the item that takes its place if any, and the pairs that it implies.
    Item(&'static str, &'static str, &'static str),
    /// One item of its value that stands for nothing, and the reason.
    UnusedItem(&'static str, &'static str),
}

const BY_ROUND: Meaning = Unused("every round has random numbers of its own");
const FROM_DATA: Meaning = Unused("it comes from the data");
const CACHED: Meaning = Unused("training caches its margins by itself");
const FOR_SPEED: Meaning = Unused("it only tuned XGBoost's speed or memory");
const BY_DEVICE: Meaning = Unused("device says where to train");
const FREE_BIAS: Meaning = Unused("the bias has no penalty");

const TABLE: &[(&str, Meaning)] = &[
    // General
    ("objective", Item("reg:linear", "reg:squarederror", "")),
    ("eval_metric", Item("auto", "", "")),
    ("silent", Implies(verbosity_of_silence)),
    ("debug_verbose", Renamed("verbosity")),
    ("num_output_group", Renamed("num_class")),
    ("seed_per_iter", BY_ROUND),
    ("seed_per_iteration", BY_ROUND),
    ("boost_from_average", Unused("the intercept is estimated unless base_score is given")),
    ("num_target", FROM_DATA),
    ("num_feature", FROM_DATA),
    ("num_pbuffer", CACHED),
    ("save_pbuffer", CACHED),
    ("save_base64", Unused("a model file's name chooses its format")),
    ("ntree_limit", Unused("it is prediction that takes a range of rounds")),
    ("use_buffer", FOR_SPEED),
    // Devices
    ("tree_method", Item("gpu_hist", "hist", "device=cuda")),
    ("updater", Item("grow_gpu_hist", "grow_quantile_histmaker", "device=cuda")),
    ("updater", Item("grow_gpu_approx", "grow_histmaker", "device=cuda")),
    ("gpu_id", Implies(device_of_ordinal)),
    ("n_gpus", BY_DEVICE),
    ("predictor", BY_DEVICE),
    ("fail_on_invalid_gpu_id", BY_DEVICE),
    ("use_rmm", FOR_SPEED),
    ("use_cuda_async_pool", FOR_SPEED),
    // Workers
    ("updater", Item("distcol", "grow_quantile_histmaker", "dsplit=col")),
    ("updater", UnusedItem("sync", "every worker already has the same trees")),
    // Trees
    ("updater", Item("grow_local_histmaker", "grow_histmaker", "")),
    ("updater", Item("grow_skmaker", "grow_histmaker", "")),
    ("updater_seq", Unused("updater lists the updaters")),
    ("prob_buffer_row", Implies(grow_on_a_sample)),
    ("sketch_eps", Implies(bins_of_accuracy)),
    ("sketch_ratio", Unused("max_bin sets the number of bins")),
    ("single_precision_histogram", Unused("gradient_precision sets how sums are rounded")),
    ("deterministic_histogram", Unused("histograms are always exact")),
    ("debug_synchronize", Unused("exact sums give every worker the same tree")),
    ("num_trees", Unused("it is XGBoost's own count of a model's trees")),
    ("sparse_threshold", FOR_SPEED),
    ("updater_mode", FOR_SPEED),
    ("cache_opt", FOR_SPEED),
    ("enable_feature_grouping", FOR_SPEED),
    ("extmem_single_page", FOR_SPEED),
    // Linear models
    ("lambda_bias", FREE_BIAS),
    ("reg_lambda_bias", FREE_BIAS),
    ("max_row_perbatch", FOR_SPEED),
    // Ranking
    ("num_pairsample", Implies(sampled_pairs)),
    ("fix_list_weight", Unused("a query's weight comes from the data")),
];

fn verbosity_of_silence(silent: f64) -> Option<String> {
    Some(format!("verbosity={}", u8::from(silent == 0.0)))
}

fn device_of_ordinal(ordinal: f64) -> Option<String> {
    let device = if ordinal < 0.0 { "cpu".to_owned() } else { format!("cuda:{ordinal}") };
    (ordinal.fract() == 0.0).then(|| format!("device={device}"))
}

/// The structure of a tree comes from a fixed sample, and its leaves from all rows.
fn grow_on_a_sample(share: f64) -> Option<String> {
    let chain = format!("prob_buffer_row={share} updater=grow_colmaker,refresh,prune");
    (share > 0.0 && share <= 1.0).then(|| if share < 1.0 { chain } else { String::new() })
}

fn bins_of_accuracy(eps: f64) -> Option<String> {
    (eps > 0.0 && eps < 1.0).then(|| format!("max_bin={}", (1.0 / eps).round().larger(2.0)))
}

fn sampled_pairs(n_pairs: f64) -> Option<String> {
    let pairs = format!("lambdarank_pair_method=mean lambdarank_num_pair_per_sample={n_pairs}");
    (n_pairs >= 1.0).then_some(pairs)
}

/// The parameters that `given` stands for, as training reads them: `bst:eta` becomes `eta`, and
/// `silent=1` becomes `verbosity=0`.
pub fn with_current_spellings(given: &Params) -> Result<Params> {
    rewrite(given, &mut Vec::new())
}

fn rewrite(given: &Params, notes: &mut Vec<String>) -> Result<Params> {
    let (mut implied, mut kept) = (Params::new(), Params::new());
    for (spelled, value) in given.iter() {
        let name = spelled.strip_prefix(OLD_PREFIX).unwrap_or(spelled);
        let mut note = |outcome: String| notes.push(format!("parameter {spelled}: {outcome}"));
        if name != spelled {
            note(format!("an old spelling, taken as {name}"));
        }
        let mut value = Some(value.to_owned());
        for (_, meaning) in TABLE.iter().filter(|(old, _)| *old == name) {
            let Some(text) = value.take() else { break };
            value = meaning.apply(name, &text, &mut implied, &mut note)?;
        }
        kept.extend(value.map(|value| (name, value)));
    }
    // The last value of a name wins.
    implied.extend(kept.iter());
    Ok(implied)
}

impl Meaning {
    /// Adds what `name=value` implies, and returns what is left of the value.
    fn apply(
        &self,
        name: &str,
        value: &str,
        implied: &mut Params,
        note: &mut impl FnMut(String),
    ) -> Result<Option<String>> {
        let mut imply = |pairs: &str| {
            implied.extend(pairs.split_whitespace().filter_map(|pair| pair.split_once('=')));
        };
        match *self {
            Unused(reason) => note(format!("unused, since {reason}")),
            Renamed(new) => {
                note(format!("an old spelling, taken as {new}"));
                implied.push(new, value);
            }
            Implies(pairs_of) => {
                let refusal =
                    || Error::param(name, format!("got {value:?}, which is out of range"));
                let pairs = pairs_of(number(name, value)?).ok_or_else(refusal)?;
                imply(&pairs);
                note(match pairs.as_str() {
                    "" => format!("unused, since {value} changes nothing"),
                    _ => format!("an old parameter, taken as {pairs}"),
                });
            }
            Item(old, new, pairs) => {
                let Some(rest) = replace_item(value, old, new) else {
                    return Ok(Some(value.into()));
                };
                imply(pairs);
                let today = if new.is_empty() { "the default" } else { new };
                let with = if pairs.is_empty() { String::new() } else { format!(" with {pairs}") };
                note(format!("{old} is an old spelling, taken as {today}{with}"));
                return Ok(Some(rest));
            }
            UnusedItem(old, reason) => {
                let Some(rest) = replace_item(value, old, "") else {
                    return Ok(Some(value.into()));
                };
                note(format!("{old} is unused, since {reason}"));
                return Ok(Some(rest));
            }
        }
        Ok(None)
    }
}

/// A `list` with `new` in place of its item `old`, or nothing if it has no such item.
fn replace_item(list: &str, old: &str, new: &str) -> Option<String> {
    let items = || list.split(|letter: char| !is_in_name(letter));
    let replaced = items().map(|item| if item == old { new } else { item });
    let kept: Vec<&str> = replaced.filter(|item| !item.is_empty()).collect();
    items().any(|item| item == old).then(|| kept.join(","))
}

fn is_in_name(letter: char) -> bool {
    !letter.is_whitespace() && !",[]()'\"".contains(letter)
}

/// A number, or 1 or 0 for true or false.
fn number(name: &str, value: &str) -> Result<f64> {
    let text = value.trim().to_lowercase();
    let number = text.parse::<bool>().map(f64::from).or_else(|_| text.parse::<f64>());
    let refusal = || Error::param(name, format!("got {value:?}; expected a number"));
    number.ok().filter(|number| number.is_finite()).ok_or_else(refusal)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The pairs that `given` stands for, and the number of notes.
    fn rewritten(given: &str) -> Result<(String, usize)> {
        let params = given.split(' ').filter_map(|pair| pair.split_once('=')).collect();
        let mut notes = Vec::new();
        let params = rewrite(&params, &mut notes)?;
        let pairs: Vec<_> = params.iter().map(|(name, value)| format!("{name}={value}")).collect();
        Ok((pairs.join(" "), notes.len()))
    }

    #[test]
    fn each_old_spelling_is_mapped_and_noted_once() {
        for (old, new) in [
            ("bst:eta=0.1", "eta=0.1"),
            ("silent=True", "verbosity=0"),
            ("debug_verbose=2", "verbosity=2"),
            ("objective=reg:linear", "objective=reg:squarederror"),
            ("eval_metric=[auto,error@0.7]", "eval_metric=error@0.7"),
            ("device=cpu tree_method=gpu_hist", "device=cuda device=cpu tree_method=hist"),
            ("updater=grow_skmaker,prune", "updater=grow_histmaker,prune"),
            ("updater=distcol", "dsplit=col updater=grow_quantile_histmaker"),
            ("updater=grow_histmaker,sync", "updater=grow_histmaker"),
            ("gpu_id=-1", "device=cpu"),
            ("gpu_id=2", "device=cuda:2"),
            ("sketch_eps=0.03", "max_bin=33"),
            ("prob_buffer_row=0.5", "prob_buffer_row=0.5 updater=grow_colmaker,refresh,prune"),
            ("prob_buffer_row=1", ""),
            ("lambda_bias=3", ""),
        ] {
            assert_eq!(rewritten(old).unwrap(), (new.to_owned(), 1), "{old}");
        }
    }

    #[test]
    fn present_spellings_pass_unchanged() {
        let given = "updater=[prune] tree_method=auto eta=1";
        assert_eq!(rewritten(given).unwrap(), (given.to_owned(), 0));
    }

    #[test]
    fn a_value_that_stands_for_nothing_is_refused() {
        for given in ["sketch_eps=0", "silent=loud", "gpu_id=0.5", "prob_buffer_row=nan"] {
            assert!(rewritten(given).is_err(), "{given}");
        }
    }

    #[test]
    fn no_plugin_reads_a_parameter_that_is_declared_unused() {
        let plugins = crate::all_plugins().into_iter().flat_map(|plugin| plugin.params);
        for name in plugins.chain(crate::general_params()).flat_map(|doc| doc.spellings()) {
            let hides_it =
                |(old, meaning): &(&str, _)| *old == name && matches!(meaning, Unused(_));
            assert!(!TABLE.iter().any(hides_it), "{name}");
        }
    }
}

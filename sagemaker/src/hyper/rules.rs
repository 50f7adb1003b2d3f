//! What the container asks of each hyperparameter's text, where that is more than the library does.

use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use Rule::{Choice, Float, Int, List, Nested, Tuple};

type Range = (Bound<f64>, Bound<f64>);

pub(super) enum Rule {
    Int(Range),
    Float(Range),
    Choice(&'static [&'static str]),
    List,
    Tuple,
    Nested,
}

const fn from(least: f64) -> Range {
    (Included(least), Unbounded)
}

const UNIT: Range = (Included(0.0), Included(1.0));
const BOOLEAN: Rule = Choice(&["true", "false"]);

/// A hyperparameter's rule, or `None` if only the library checks its value.
pub(super) fn rule_of(name: &str) -> Option<Rule> {
    Some(match name {
        "num_round"
        | "early_stopping_rounds"
        | "num_parallel_tree"
        | "nthread"
        | "_num_cv_round" => Int(from(1.0)),
        "num_class" | "max_bin" | "_kfold" | "prob_buffer_row" => Int(from(2.0)),
        "max_depth" | "max_leaves" => Int(from(0.0)),
        "refresh_leaf" | "one_drop" | "csv_weights" => Int(UNIT),
        "verbosity" => Int((Included(0.0), Included(3.0))),
        "seed" => Int((Excluded(i32::MIN.into()), Excluded(i32::MAX.into()))),
        "eta" | "rate_drop" | "skip_drop" | "lambda_bias" => Float(UNIT),
        "gamma"
        | "alpha"
        | "lambda"
        | "max_delta_step"
        | "min_child_weight"
        | "base_score"
        | "aft_loss_distribution_scale" => Float(from(0.0)),
        "subsample" | "colsample_bytree" | "colsample_bylevel" | "colsample_bynode" => {
            Float((Excluded(0.0), Included(1.0)))
        }
        "scale_pos_weight" => Float((Excluded(0.0), Unbounded)),
        "tweedie_variance_power" => Float((Excluded(1.0), Excluded(2.0))),
        "sketch_eps" => Float((Excluded(0.0), Excluded(1.0))),
        "save_model_on_termination" | "use_dask_gpu_training" | "deterministic_histogram" => {
            BOOLEAN
        }
        "dsplit" => Choice(&["row", "col"]),
        "predictor" => Choice(&["auto", "cpu_predictor", "gpu_predictor"]),
        "eval_metric" | "updater" => List,
        "monotone_constraints" => Tuple,
        "interaction_constraints" => Nested,
        _ => return None,
    })
}

impl Rule {
    /// `text` as the library spells it, if it keeps the rule.
    pub(super) fn respell(&self, text: &str) -> Option<String> {
        let number =
            |range: &Range| text.parse().ok().filter(|x: &f64| x.is_finite() && range.contains(x));
        match self {
            Int(range) => {
                number(range).filter(|x| x.fract() == 0.0).map(|x| (x as i64).to_string())
            }
            Float(range) => number(range).map(|_| text.to_owned()),
            Choice(words) => words.contains(&text).then(|| text.to_owned()),
            List => {
                let items =
                    text.split(',').map(|item| item.trim_matches([' ', '\t', '[', ']', '"', '\'']));
                Some(items.filter(|item| !item.is_empty()).collect::<Vec<_>>().join(","))
            }
            Tuple => {
                let list = as_json(text);
                let list = if list.starts_with('[') { list } else { as_json(&format!("[{text}]")) };
                let signs: Vec<i8> = serde_json::from_str(&list).ok()?;
                signs.iter().all(|sign| (-1..=1).contains(sign)).then_some(list)
            }
            Nested => Some(as_json(text))
                .filter(|list| serde_json::from_str::<Vec<Vec<u32>>>(list).is_ok()),
        }
    }

    /// What the rule allows, worded to follow "expected".
    pub(super) fn expected(&self) -> String {
        let within = |noun: &str, (low, high): &Range| {
            let end = |bound: &Bound<f64>, closed: &str, open: &str| match bound {
                Included(end) => format!(", {closed} {end}"),
                Excluded(end) => format!(", {open} {end}"),
                Unbounded => String::new(),
            };
            format!("{noun}{}{}", end(low, "at least", "above"), end(high, "at most", "below"))
        };
        match self {
            Int(range) => within("a whole number", range),
            Float(range) => within("a number", range),
            Choice(words) => format!("one of {}", words.join(", ")),
            List => "names with commas between them".to_owned(),
            Tuple => "-1, 0 or 1 for each feature, such as (1,0,-1)".to_owned(),
            Nested => "lists of features' positions, such as [[0,1],[2,3,4]]".to_owned(),
        }
    }
}

/// Python's tuples and lists of whole numbers, written as JSON.
fn as_json(text: &str) -> String {
    let squared = text.replace('(', "[").replace(')', "]").replace('+', "");
    let items: Vec<&str> = squared.split(',').map(str::trim).collect();
    items.join(",").replace(",]", "]")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_read_as_the_container_reads_them() {
        for (name, text, expected) in [
            ("num_round", "+5", Some("5")),
            ("num_round", "5.0", Some("5")),
            ("num_round", "1e3", Some("1000")),
            ("num_round", "5.5", None),
            ("num_round", "0", None),
            ("eta", "1e-1", Some("1e-1")),
            ("eta", "1.01", None),
            ("gamma", "nan", None),
            ("subsample", "0", None),
            ("seed", "2147483647", None),
            ("seed", "-2147483647", Some("-2147483647")),
            ("save_model_on_termination", "True", None),
            ("eval_metric", "auc , f1", Some("auc,f1")),
            ("eval_metric", "['auc', 'f1']", Some("auc,f1")),
            ("monotone_constraints", "(1)", Some("[1]")),
            ("monotone_constraints", "1, 0, -1,", Some("[1,0,-1]")),
            ("monotone_constraints", "(1, 0, )", Some("[1,0]")),
            ("monotone_constraints", "(1 0)", None),
            ("monotone_constraints", "(2,)", None),
            ("interaction_constraints", "((0, 1), [2,],)", Some("[[0,1],[2]]")),
            ("interaction_constraints", "[1, 2]", None),
        ] {
            assert_eq!(rule_of(name).unwrap().respell(text).as_deref(), expected, "{name}={text}");
        }
    }
}

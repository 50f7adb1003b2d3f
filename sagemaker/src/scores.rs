//! Which metrics a job reports, and the lines from which the platform scrapes them.

use std::io::{self, Write};

use hedgerow::{Dataset, Error, Flow, History, PredictOptions, Result, Trained};

pub(crate) const TRAIN: &str = "train";
pub(crate) const VALIDATION: &str = "validation";

/// The container computes these itself, and prints them after XGBoost's.
const CONTAINERS_OWN: [&str; 15] = [
    "accuracy",
    "balanced_accuracy",
    "f1",
    "f1_binary",
    "f1_macro",
    "mae",
    "mse",
    "precision",
    "precision_macro",
    "precision_micro",
    "r2",
    "recall",
    "recall_macro",
    "recall_micro",
    "rmse",
];

pub(crate) struct Metrics {
    /// In the order of a line: each one's name there, and in the library.
    printed: Vec<(String, String)>,
    /// The one that early stopping watches.
    watched_idx: usize,
}

impl Metrics {
    pub(crate) fn choose(listed: &[&str], tuned: Option<&str>, default: (String, String)) -> Self {
        let mut names: Vec<&str> = Vec::new();
        for name in listed.iter().copied().chain(tuned) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        if tuned.is_some() {
            names.sort_unstable();
        }
        // The tuning service's pattern runs on to the end of the line, so its metric is last.
        names.sort_by_key(|&name| (Some(name) == tuned, CONTAINERS_OWN.contains(&name)));
        let wants_default =
            names.iter().all(|name| CONTAINERS_OWN.contains(name) && *name != default.0);
        let named = names.into_iter().map(|name| (name.to_owned(), name.to_owned()));
        let printed: Vec<_> = wants_default.then_some(default).into_iter().chain(named).collect();
        let watched = tuned.or(listed.last().copied());
        let watched_idx = printed.iter().position(|(name, _)| Some(name.as_str()) == watched);
        Self { printed, watched_idx: watched_idx.unwrap_or(0) }
    }

    /// In the order for the library, which watches the last.
    pub(crate) fn to_compute(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.printed.iter().map(|(_, name)| name.as_str()).collect();
        names[self.watched_idx..].rotate_left(1);
        names
    }

    /// Prints the latest round's line, if `is_master`.
    pub(crate) fn report_round(&self, history: &History, is_master: bool) -> Result<Flow> {
        let mut fields = Vec::new();
        for set in [TRAIN, VALIDATION] {
            for (shown, name) in &self.printed {
                let Some(&value) = history.values(set, name).and_then(<[_]>::last) else {
                    continue;
                };
                if name == "auc" && value.is_nan() {
                    return Err(Error::data(format!("auc needs every class among the {set} rows")));
                }
                fields.push((set, shown, value));
            }
        }
        if is_master {
            print_line(history.rounds().end - 1, fields);
        }
        Ok(Flow::Continue)
    }

    /// Each metric on the two `sets`, as of the round that was kept.
    pub(crate) fn of_fold(
        &self,
        trained: &Trained,
        sets: [&Dataset<'_>; 2],
        options: &PredictOptions,
    ) -> Result<Vec<f64>> {
        let score = |(name, set, rows): (&String, &str, &Dataset<'_>)| match trained
            .final_score(set, name)
        {
            Some(score) => Ok(score),
            // That round was trained before the job was resumed.
            None => Ok(trained.model.evaluate(rows, &[name], options)?[0].1),
        };
        let pairs = self
            .printed
            .iter()
            .flat_map(|(_, name)| [(name, TRAIN, sets[0]), (name, VALIDATION, sets[1])]);
        pairs.map(score).collect()
    }

    /// Prints the means of some folds' scores, each as [`of_fold`](Self::of_fold) gave them.
    pub(crate) fn report_means(&self, index: usize, folds: &[Vec<f64>]) {
        let names =
            self.printed.iter().flat_map(|(shown, _)| [(TRAIN, shown), (VALIDATION, shown)]);
        let mean = |idx: usize| {
            hedgerow::Spread::of(&folds.iter().map(|fold| fold[idx]).collect::<Vec<_>>()).mean
        };
        print_line(index, names.enumerate().map(|(idx, (set, name))| (set, name, mean(idx))));
    }
}

/// A closed log is no reason to stop training.
fn print_line<'a>(index: usize, fields: impl IntoIterator<Item = (&'a str, &'a String, f64)>) {
    let field =
        |(set, name, value)| format!("\t{set}-{name}:{}", format!("{value:.5}").to_lowercase());
    let _ =
        writeln!(io::stdout(), "[{index}]{}", fields.into_iter().map(field).collect::<String>());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn metrics_are_ordered_as_the_container_orders_them() {
        for (listed, tuned, printed, watched) in [
            (&[][..], None, "logloss", "logloss"),
            (&["f1"], None, "logloss f1", "f1"),
            (&["f1", "error", "auc"], None, "error auc f1", "auc"),
            (&["recall", "error", "auc", "f1"], Some("auc"), "error f1 recall auc", "auc"),
            (&[], Some("accuracy"), "logloss accuracy", "accuracy"),
        ] {
            let metrics = Metrics::choose(listed, tuned, ("logloss".into(), "logloss".into()));
            let shown: Vec<&str> = metrics.printed.iter().map(|(name, _)| name.as_str()).collect();
            assert_eq!((&*shown.join(" "), metrics.to_compute().pop()), (printed, Some(watched)));
        }
    }
}

//! What a job gives: the model, and an account of it.

use std::fmt;

use hedgerow_core::{Model, Params};
use hedgerow_support::format_score;

/// The model, its out-of-fold score, and what it is made of. It prints as a few lines for people.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The model.
    pub model: Model,
    /// The name of the metric by which everything was chosen.
    pub metric: String,
    /// That metric on rows that were held out of the folds which predicted them.
    pub score: f64,
    /// The same for the model of no trees.
    pub constant_score: f64,
    /// How many rows those scores are of.
    pub n_scored_rows: usize,
    /// Each candidate that was trained.
    pub choices: Vec<Choice>,
    /// The features of which each alone all but gives the label.
    pub suspicious_features: Vec<usize>,
    /// Whether the time limit or the caller ended the job early.
    pub is_cut_short: bool,
    /// How the rows were scored, such as "5 folds".
    pub(crate) folds: String,
}

/// One candidate.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Choice {
    /// What its margins are multiplied by in the model. It may be 0.
    pub weight: f32,
    /// Its own out-of-fold score.
    pub score: f64,
    /// The rounds that each of its folds kept.
    pub n_rounds: usize,
    /// The parameters that its trees were grown with.
    pub params: Params,
    /// Whether those trees started from a linear model.
    pub has_linear_start: bool,
}

impl Outcome {
    /// The chosen candidates, in one line.
    pub(crate) fn describe_choices(&self) -> String {
        let chosen = self.choices.iter().filter(|choice| choice.weight > 0.0);
        let all: Vec<String> = chosen.map(Choice::to_string).collect();
        if all.is_empty() {
            "a constant, since nothing did better".to_owned()
        } else {
            all.join(" + ")
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:.2} × ", self.weight)?;
        if self.has_linear_start {
            out.write_str("a linear model and ")?;
        }
        write!(out, "{} rounds of ", self.n_rounds)?;
        match self.params.get("max_leaves").filter(|n_leaves| *n_leaves != "0") {
            Some(n_leaves) => write!(out, "{n_leaves} leaves")?,
            None => write!(out, "depth {}", self.params.get("max_depth").unwrap_or_default())?,
        }
        if self.params.get("extra_trees") == Some("true") {
            out.write_str(" with random thresholds")?;
        }
        Ok(())
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { metric, n_scored_rows, folds, .. } = self;
        let [score, constant] = [self.score, self.constant_score].map(format_score);
        writeln!(
            out,
            "out of fold ({n_scored_rows} rows, {folds}): {metric} {score}, where a constant has {constant}"
        )?;
        write!(out, "chose {}", self.describe_choices())?;
        if self.is_cut_short {
            out.write_str("; it was stopped early, and is the best so far")?;
        }
        Ok(())
    }
}

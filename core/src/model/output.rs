//! The kinds of prediction, and the names by which the command line, HTTP and Python ask for them.

use crate::params::ParamValue;

/// What to predict for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Output {
    /// What XGBoost's `predict` gives: for most objectives, each margin through the link.
    #[default]
    Value,
    /// The margins, before the link.
    Margin,
    /// The index of the likeliest class; for several binary labels, 0 or 1 for each.
    Class,
    /// The probability of each class; for several binary labels, the probability that each is 1.
    Probability,
    /// The node number of the leaf that the row reaches in each tree, in the order of the trees.
    Leaf,
    /// For each output in turn, each feature's Shapley value and then the bias. They add up to the
    /// margin.
    Contributions,
    /// As `Contributions`, but crediting each split on the row's own path with what it changed.
    ApproximateContributions,
    /// For each output in turn, a square matrix of Shapley interaction values in row-major order.
    /// Its last row and column are for the bias.
    Interactions,
    /// For each label in turn, its prediction and the lower and upper ends of its interval. The
    /// model must have been [calibrated](crate::Model::calibrate_intervals).
    Interval,
    /// For each class, 1 if it is in the row's conformal set and otherwise 0. The classifier must
    /// have been [calibrated](crate::Model::calibrate_intervals).
    ClassSet,
    /// The probability of surviving past each of the [times](crate::PredictOptions::times).
    Survival,
    /// The time at which the survival curve first falls to one half. For a Cox model it is infinite
    /// if that is after the last event of the training data.
    MedianTime,
}

impl Output {
    /// Every kind, in the order in which help and errors list them.
    pub const ALL: &[Self] = &[
        Self::Value,
        Self::Margin,
        Self::Class,
        Self::Probability,
        Self::Leaf,
        Self::Contributions,
        Self::ApproximateContributions,
        Self::Interactions,
        Self::Interval,
        Self::ClassSet,
        Self::Survival,
        Self::MedianTime,
    ];

    /// The name that [`ParamValue::parse`] takes and help shows.
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Margin => "margin",
            Self::Class => "class",
            Self::Probability => "probability",
            Self::Leaf => "leaf",
            Self::Contributions => "contributions",
            Self::ApproximateContributions => "approximate_contributions",
            Self::Interactions => "interactions",
            Self::Interval => "interval",
            Self::ClassSet => "class_set",
            Self::Survival => "survival",
            Self::MedianTime => "median_time",
        }
    }

    /// The other names that [`ParamValue::parse`] takes.
    pub fn aliases(self) -> &'static [&'static str] {
        match self {
            Self::ApproximateContributions => &["approximate-contributions"],
            Self::ClassSet => &["class-set"],
            Self::MedianTime => &["median"],
            _ => &[],
        }
    }

    /// One line of help.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Value => "The numbers that XGBoost's predict gives",
            Self::Margin => "The margins, before the objective's link",
            Self::Class => "The likeliest class",
            Self::Probability => "The probability of each class",
            Self::Leaf => "The number of the leaf that the row reaches in each tree",
            Self::Contributions => {
                "Each feature's SHAP value and the bias, which sum to the margin"
            }
            Self::ApproximateContributions => "Contributions from the splits on the row's own path",
            Self::Interactions => "The SHAP interaction value of each pair of features",
            Self::Interval => "The prediction and its interval, for a model that has intervals",
            Self::ClassSet => "1 for each class in the row's set, for a model that has such sets",
            Self::Survival => "The probability of surviving past each of the given times",
            Self::MedianTime => "The median survival time; inf if a Cox curve stays above one half",
        }
    }

    /// Whether this output needs the baseline hazard or a calibration.
    pub(super) fn needs_fitted_state(self) -> bool {
        matches!(self, Self::Interval | Self::ClassSet | Self::Survival | Self::MedianTime)
    }

    /// Whether this output can be computed from a row's margins alone.
    pub(super) fn follows_from_margins(self) -> bool {
        use Output::{ApproximateContributions, Contributions, Interactions, Leaf};
        !matches!(self, Leaf | Contributions | ApproximateContributions | Interactions)
    }
}

impl ParamValue for Output {
    fn parse(text: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.name() == text || kind.aliases().contains(&text))
    }

    fn expected() -> String {
        let names: Vec<_> = Self::ALL.iter().map(|kind| kind.name()).collect();
        format!("one of {}", names.join(", "))
    }

    fn show(&self) -> String {
        self.name().to_owned()
    }
}

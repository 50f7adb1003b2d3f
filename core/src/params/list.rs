//! Parameters as users give them: names and values, in text.

use std::fmt::Display;

/// Parameters by XGBoost's names, as text, not yet checked.
///
/// The last value of a name wins, except that `eval_metric` accumulates.
///
/// ```
/// # use hedgerow_core::Params;
/// let params = Params::new().set("max_depth", 4).set("eta", 0.1).set("max_depth", 5);
/// assert_eq!(params.get("max_depth"), Some("5"));
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Params {
    pairs: Vec<(String, String)>,
}

impl Params {
    /// No parameters: every default applies.
    pub fn new() -> Self {
        Self::default()
    }

    /// These parameters and one more.
    #[must_use]
    pub fn set(mut self, name: impl Into<String>, value: impl Display) -> Self {
        self.push(name, value);
        self
    }

    /// Adds a parameter.
    pub fn push(&mut self, name: impl Into<String>, value: impl Display) {
        self.pairs.push((name.into(), value.to_string()));
    }

    /// The last value given under exactly this name.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.iter().rev().find_map(|(given, value)| (given == name).then_some(value))
    }

    /// Every name and value, in the order given.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&str, &str)> {
        self.pairs.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}

impl<N: Into<String>, V: Display> Extend<(N, V)> for Params {
    fn extend<I: IntoIterator<Item = (N, V)>>(&mut self, pairs: I) {
        pairs.into_iter().for_each(|(name, value)| self.push(name, value));
    }
}

impl<N: Into<String>, V: Display> FromIterator<(N, V)> for Params {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(pairs: I) -> Self {
        let mut params = Self::new();
        params.extend(pairs);
        params
    }
}

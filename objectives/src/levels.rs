//! The levels `α` at which quantiles or expectiles of one label are fitted, an output for each.

use std::ops::Deref;

use hedgerow_core::params::ParamValue;
use hedgerow_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// The levels, which are empty until the user gives some.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Levels(Vec<f32>);

impl Levels {
    /// Fails if no levels were given for the parameter `name`, which has no sensible default.
    pub(crate) fn require(&self, name: &str) -> Result<()> {
        if self.is_empty() {
            return Err(Error::param(name, "give a level from 0 to 1, or a list like [0.1,0.9]"));
        }
        Ok(())
    }

    /// Fails unless the levels ascend, for an objective whose predictions always do.
    pub(crate) fn check_order(&self, name: &str) -> Result<()> {
        if !self.is_sorted() {
            let problem = format!("got {}; expected {}", self.show(), Self::expected());
            return Err(Error::param(name, problem));
        }
        Ok(())
    }
}

impl Deref for Levels {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.0
    }
}

impl ParamValue for Levels {
    fn parse(text: &str) -> Option<Self> {
        Vec::parse(text).map(Self)
    }

    fn expected() -> String {
        "a number or an ascending list like [a,b]".to_owned()
    }

    fn show(&self) -> String {
        self.0.show()
    }

    fn numbers(&self) -> Vec<f64> {
        self.0.numbers()
    }
}
